"""The rewrite engine: patterns, the builder that they write with, the driver and its record."""

from .builder import Builder, OpenRegion
from .pattern import ModulePass, Pass, Pattern, pattern
from .steps import Declined, Step, Trace

__all__ = [
    "Builder",
    "Declined",
    "ModulePass",
    "OpenRegion",
    "Pass",
    "Pattern",
    "Step",
    "Trace",
    "pattern",
]
