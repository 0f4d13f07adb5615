"""Ops as the NumPy code that a person would write: to run, to read beside a change, or to label a box."""

from . import spellings  # noqa: F401 - they fill the op table
from .excerpts import change_code, code_lines
from .formulas import Formula, formula
from .layout import CodeLine
from .names import name_of
from .programs import as_numpy
from .summaries import Summary, summarise, summarise_region

__all__ = [
    "CodeLine",
    "Formula",
    "Summary",
    "as_numpy",
    "change_code",
    "code_lines",
    "formula",
    "name_of",
    "summarise",
    "summarise_region",
]
