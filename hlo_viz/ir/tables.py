"""The short tables in which a cost and a peak of memory print."""

from collections.abc import Sequence

from .nodes import Op
from .syntax import shorten

MOST_ROWS = 8
_WIDEST_CELL = 48


def amount(count: float, unit: str = "B") -> str:
    """A count in three digits and a prefix, such as `4.19 MB`."""
    prefix = ""
    for larger in "kMGTPE":
        if count >= 999.5:
            count, prefix = count / 1000, larger
    return f"{count:.3g} {prefix}{unit}"


def op_title(op: Op) -> str:
    name = op.attr("xla.name") or op.attr("call_target_name")
    return str(name or op.short_name)


def line_of(op: Op, text: str = "") -> str:
    """The op's file and line before `text`, as in `model.py:12  y = x @ w`."""
    return f"{op.location.rpartition(':')[0]}  {text}".strip()


def table(head: Sequence[str], rows: Sequence[Sequence[str]], figures: int = 1) -> list[str]:
    """The lines of a table.

    The first columns hold `figures`, and end flush right. A column that is all empty is left out.
    """
    cells = [[shorten(" ".join(cell.split()), _WIDEST_CELL) for cell in row] for row in (head, *rows)]
    columns = []
    for number, column in enumerate(zip(*cells, strict=True)):
        if any(column[1:]):
            width = max(map(len, column))
            columns.append([cell.rjust(width) if number < figures else cell.ljust(width) for cell in column])
    return [("  " + "  ".join(row)).rstrip() for row in zip(*columns, strict=True)]
