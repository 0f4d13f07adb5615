"""The checker: did each step keep the program's meaning? `stages/` says how it finds out.

The user's arrays and the seeded inputs are called standing inputs, since every step tries them. A tester's
values are made for one step. Values on which a step's ops differ by themselves are a suspect, until a run of
the whole function shows the difference at an output.
"""

from .checker import Checker, check
from .counterexamples import Counterexample
from .report import Report
from .verdicts import Verdict

__all__ = ["Checker", "Counterexample", "Report", "Verdict", "check"]
