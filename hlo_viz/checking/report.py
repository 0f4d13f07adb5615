"""The verdicts of a whole trace, as text and as HTML."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from ..ir.phrases import counted
from .verdicts import Verdict

_MAX_LINES, _WIDTH = 40, 104
# So many lines are kept for the rows themselves, before any gets its details.
_LINES_FOR_ROWS = 16
_LINES_FOR_A_REASON = 8
# Each has enough contrast on white and on JupyterLab's dark background. All else inherits the theme.
_MARKS = {
    "same": ("✓", "#238636"),
    "different": ("✗", "#e5383b"),
    "invalid": ("✗", "#e5383b"),
    "unchecked": ("?", "#b07800"),
}
_EDGE_MARK = "≈", "#b07800"
_AT_AN_EDGE = "same except in an edge case"
_TALLIED = "same", _AT_AN_EDGE, "different", "invalid", "unchecked"
_EXECUTABLE = {
    "same": "The executable agrees with {}",
    "different": "The executable differs from {}",
    "unchecked": "The executable is unchecked",
}
_EAGER = {
    "different": "With no jit, the function differs from the first program.",
    "unchecked": "The function with no jit is unchecked.",
}
_CELL = "text-align:left;vertical-align:top;padding:2px 10px"


class _ReportRow(NamedTuple):
    """One row of a report. `reason` and `example` are as much of the verdict's as there is room for."""

    steps: str
    title: str
    verdict: Verdict
    reason: tuple[str, ...] = ()
    example: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A verdict for each step that was checked. `titles` names those steps, and `numbers` counts them from 1.

    It prints in at most 40 lines, and shows as a table in a notebook. Of a large array it shows the
    neighbours of the first element that differs. A JAX function's arguments and results go by their pytree
    paths, such as `params['w']`.

    For a trace from `trace_xla`, `eager` compares the function, run with no jit, with the first program, and
    `executable` compares the last program with the real machine code. A trace of shapes alone has no `eager`.
    `cures` are the passes without which that code gives what the first program does, and `advice` names them,
    with the line to paste. `preface` opens the summary if there was little to check.
    """

    verdicts: tuple[Verdict, ...]
    titles: tuple[str, ...]
    executable: Verdict | None = None
    eager: Verdict | None = None
    cures: tuple[str, ...] = ()
    advice: str = ""
    numbers: tuple[int, ...] = ()
    preface: str = ""

    @property
    def ok(self) -> bool:
        """Whether every step is "same", and both ends. An unchecked one is not."""
        every = (*self.verdicts, self.eager, self.executable)
        return all(verdict.status == "same" for verdict in every if verdict)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        said = [self.preface, *self._said_of_steps(), *self._said_of_ends()]
        return " ".join(filter(None, said)) or "No steps to check."

    def _said_of_steps(self) -> Iterator[str]:
        if not self.verdicts:
            return
        counts = Counter(_AT_AN_EDGE if verdict.edge else verdict.status for verdict in self.verdicts)
        tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in _TALLIED if kind in counts)
        yield f"{counted(len(self.verdicts), 'step')}: {tally}."
        numbered = zip(self._numbers, self.verdicts, strict=True)
        first = next((n for n, verdict in numbered if verdict.status in ("different", "invalid")), None)
        if first:
            yield f"The first to go wrong is step {first}."

    def _said_of_ends(self) -> Iterator[str]:
        if self.eager and self.eager.status in _EAGER:
            yield _EAGER[self.eager.status]
        elif self.eager and self.eager.edge:
            yield "With no jit, the function agrees with the first program, except in an edge case."
        if self.executable:
            said = _EXECUTABLE[self.executable.status].format(
                "the steps' result" if self.verdicts else "the program"
            )
            yield f"{said}, except in an edge case." if self.executable.edge else f"{said}."

    def __str__(self) -> str:
        rows, footnotes = self._shown()
        width = max((len(row.steps) for row in rows), default=0)
        lines = [self.summary]
        for steps, title, verdict, reason, example in rows:
            lines.append(f"{steps:>{width}}  {' '.join(title.split())}: {verdict.summary}{_drift(verdict)}")
            lines += [" " * (width + 4) + line for line in (*reason, *example)]
        return "\n".join([*lines, *footnotes])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        rows, footnotes = self._shown()
        head = "".join(f'<th style="{_CELL}">{name}</th>' for name in ("Step", "Rewrite", "Verdict"))
        body = "".join(map(_html_row, rows))
        table = f'<table style="margin:4px 0;table-layout:auto"><tr>{head}</tr>{body}</table>' if rows else ""
        notes = "".join(
            _pre(note) if note.startswith(" ") else f"<div>{escape(note)}</div>" for note in footnotes
        )
        # The class keeps MathJax from reading a $ in the program's text.
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(self.summary)}</b>{table}{notes}</div>'

    @property
    def _numbers(self) -> tuple[int, ...]:
        return self.numbers or tuple(range(1, len(self.verdicts) + 1))

    def _rows(self) -> list[_ReportRow]:
        """All the rows. Consecutive steps with the same title and verdict share one."""

        def likeness(place: int) -> object:
            verdict = self.verdicts[place]
            return numbers[place] - place, self.titles[place], verdict, verdict.drift > 0

        numbers = self._numbers
        rows = [_ReportRow("start", "with no jit", self.eager)] if self.eager else []
        for _, group in groupby(range(len(self.verdicts)), likeness):
            places = list(group)
            first, last = numbers[places[0]], numbers[places[-1]]
            span = f"{first}-{last}" if last > first else str(first)
            most_drifted = max((self.verdicts[place] for place in places), key=lambda each: each.drift)
            rows.append(_ReportRow(span, self.titles[places[0]], most_drifted))
        if self.executable:
            rows.append(_ReportRow("end", "the executable", self.executable))
        return rows

    def _shown(self) -> tuple[list[_ReportRow], list[str]]:
        """The rows that fit, and the lines below them. What went wrong, and first, has the first claim."""
        rows, footnotes = self._rows(), self.advice.splitlines()
        urgent = sorted(
            range(len(rows)), key=lambda n: (_urgency(rows[n].verdict), rows[n].steps[0].isdigit())
        )
        chosen = {number: rows[number] for number in urgent[:_LINES_FOR_ROWS]}
        room = _MAX_LINES - 2 - len(footnotes) - len(chosen)
        told: set[str] = set()
        for number in list(chosen):
            chosen[number] = row = _with_details(rows[number], room, told)
            room -= len(row.reason) + len(row.example)
        for number in urgent[len(chosen) : len(chosen) + room]:
            chosen[number] = rows[number]
        if len(chosen) < len(rows):
            footnotes.insert(
                0, f"{len(rows) - len(chosen):,} more rows are left out. All steps are in report.verdicts."
            )
        return [chosen[number] for number in sorted(chosen)], footnotes


def _with_details(row: _ReportRow, room: int, told: set[str]) -> _ReportRow:
    """The row with as much of its reason and counterexample as fits in `room` lines.

    `told` has the reasons that other rows have given at length, which get only one line here.
    """
    verdict = row.verdict
    lines = [line for part in verdict.reason.splitlines() for line in textwrap.wrap(part, _WIDTH)]
    reason = lines[: min(room, 1 if verdict.reason in told else _LINES_FOR_A_REASON)]
    if 0 < len(reason) < len(lines):
        reason[-1] += " …"
    told.add(verdict.reason)
    room -= len(reason)
    example = str(verdict.counterexample or verdict.edge or "").splitlines()
    if len(example) > room:
        example = example[: min(room, 1)]
    return row._replace(reason=tuple(reason), example=tuple(example))


def _drift(verdict: Verdict) -> str:
    place = f" in {verdict.drift_place}" if verdict.drift_place else ""
    return f" (drift {verdict.drift:.2g}{place})" if verdict.drift else ""


def _urgency(verdict: Verdict) -> int:
    """A lower number gets a line of the report sooner."""
    if verdict.status == "same":
        return 2 if verdict.edge else 3
    return 1 if verdict.status == "unchecked" else 0


def _pre(text: str) -> str:
    return f'<pre style="margin:4px 0;background:none">{escape(textwrap.dedent(text))}</pre>'


def _html_row(row: _ReportRow) -> str:
    verdict = row.verdict
    mark, colour = _EDGE_MARK if verdict.status == "same" and verdict.edge else _MARKS[verdict.status]
    said = f'<b style="color:{colour}">{mark} {escape(verdict.summary)}</b>{escape(_drift(verdict))}'
    if row.reason:
        said += f"<div>{escape(' '.join(row.reason))}</div>"
    if row.example:
        said += _pre("\n".join(row.example))
    cells = "".join(f'<td style="{_CELL}">{cell}</td>' for cell in (row.steps, escape(row.title), said))
    return f"<tr>{cells}</tr>"
