import os
import subprocess
import sys

SCRIPT = """
import os, sys, warnings, pandas, scipy.sparse, scipy.special, torch
before = dict(os.environ), list(warnings.filters)
import gclviz
with warnings.catch_warnings(action="error"):
    gclviz.train("karate", epochs=1).conflict()
    gclviz.train("karate", epochs=1).clusters().nmi
assert (dict(os.environ), warnings.filters) == before
assert not {"sympy", "sklearn"} & sys.modules.keys()  # each takes half a second to import
gclviz.tune_process()
assert "GOMP_SPINCOUNT" in os.environ
"""


def test_only_tune_process_changes_the_process():
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    subprocess.run([sys.executable, "-c", SCRIPT], env=plain, check=True)
