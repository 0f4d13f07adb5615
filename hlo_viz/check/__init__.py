"""The checker: did each step keep the program's meaning? `checker.py` says how it finds out.

`hlo_viz.check` is the function, so reach this package with `from hlo_viz.check import ...`.
"""

from .checker import Checker, check
from .report import Report
from .verdicts import Counterexample, Verdict

__all__ = ["Checker", "Counterexample", "Report", "Verdict", "check"]
