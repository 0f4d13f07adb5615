import subprocess
import sys

# Every way into the package comes before the first use of the function, and some come after it.
PROGRAM = """
import hlo_viz.check.seeds
from hlo_viz.check import Report
import importlib, pickle
import hlo_viz as viz

for name in ("hlo_viz.check", "hlo_viz.check.report", "hlo_viz.cli"):
    importlib.import_module(name)
    from hlo_viz import check

    assert check is viz.check and isinstance(check(viz.trace(viz.example("einsum"))), Report)
assert pickle.loads(pickle.dumps(viz.check)) is viz.check
"""


def test_viz_check_is_the_function_whatever_is_imported_first():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
