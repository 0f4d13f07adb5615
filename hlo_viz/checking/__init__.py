"""The checker: did each step keep the program's meaning? `stages/` says how it finds out."""

from .checker import Checker, check
from .counterexamples import Counterexample
from .report import Report
from .verdicts import Verdict

__all__ = ["Checker", "Counterexample", "Report", "Verdict", "check"]
