import subprocess
import sys


def test_a_script_that_made_a_map_ends_without_a_word():
    code = "from gclviz.analysis import umap_process; umap_process.wait_until_ready()"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
