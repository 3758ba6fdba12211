import os
import subprocess
import sys

import pytest

from gclviz.child import Child
from gclviz.errors import GclvizError
from gclviz.settings import checked


def test_a_child_answers_and_hands_back_a_message_without_ending():
    child = Child("Sums", os.getpid)
    assert not child.is_ready
    pid = child.call(os.getpid)
    assert pid != os.getpid() and child.is_ready
    assert child.call(print, "which must stay out of the pipe") is None
    with pytest.raises(GclvizError, match="tau"):
        child.call(checked, "tau", -1)
    assert child.call(os.getpid) == pid


def test_a_child_that_died_says_so_and_starts_again():
    child = Child("Sums", os.getpid)
    child.wait_until_ready()
    with pytest.raises(GclvizError, match="Sums stopped unexpectedly"):
        child.call(os._exit, 1)
    assert not child.is_ready
    assert child.call(max, 2, 3) == 3


def test_a_script_that_made_a_map_ends_without_a_word():
    code = "from gclviz.analysis.umap_process import UMAP_PROCESS; UMAP_PROCESS.wait_until_ready()"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
