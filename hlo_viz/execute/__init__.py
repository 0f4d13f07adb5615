"""Runs programs, and checks by running them that each step of a trace kept the meaning."""

from .checking.checker import Checker, check
from .checking.report import Report
from .checking.verdicts import Counterexample, Verdict
from .dialects.handlers import runs
from .recording import Event, Recording, record
from .running import Results, run

__all__ = [
    "Checker",
    "Counterexample",
    "Event",
    "Recording",
    "Report",
    "Results",
    "Verdict",
    "check",
    "record",
    "run",
    "runs",
]
