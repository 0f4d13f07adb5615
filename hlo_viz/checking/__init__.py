"""The checker: did each step keep the program's meaning? `checker.py` says how it finds out."""

from .checker import Checker, check
from .report import Report
from .verdicts import Counterexample, Verdict

__all__ = ["Checker", "Counterexample", "Report", "Verdict", "check"]
