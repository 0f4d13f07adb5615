"""The verdicts of a whole trace, as text and as HTML."""

from collections import Counter
from dataclasses import dataclass
from html import escape
from itertools import groupby
from typing import NamedTuple

from .verdicts import Verdict, counted

_MAX_ROWS = 40
# Each has enough contrast on white and on JupyterLab's dark background. All else inherits the theme.
_MARKS = {
    "same": ("✓", "#238636"),
    "different": ("✗", "#e5383b"),
    "invalid": ("✗", "#e5383b"),
    "unchecked": ("?", "#b07800"),
}
_EDGE_MARK = "≈", "#b07800"
_ENDINGS = {
    "same": " The executable agrees with the last program.",
    "different": " The executable differs from the last program.",
    "unchecked": " The executable is unchecked.",
}
_CELL = "text-align:left;vertical-align:top;padding:2px 10px"


class _Row(NamedTuple):
    steps: str
    title: str
    verdict: Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """A verdict for each step. `titles` names the steps.

    For a trace from `trace_xla`, `executable` compares the last program with the real machine code.
    """

    verdicts: tuple[Verdict, ...]
    titles: tuple[str, ...]
    executable: Verdict | None = None

    @property
    def ok(self) -> bool:
        """Whether every step is "same", and the executable. An unchecked step is not."""
        return all(verdict.status == "same" for verdict in (*self.verdicts, self.executable) if verdict)

    def __bool__(self) -> bool:
        return self.ok

    @property
    def summary(self) -> str:
        ending = _ENDINGS[self.executable.status] if self.executable else ""
        if not self.verdicts:
            return f"No steps to check.{ending}"
        counts = Counter(verdict.status for verdict in self.verdicts)
        tally = ", ".join(f"{counts[status]:,} {status}" for status in _MARKS if status in counts)  # type: ignore[index]
        wrong = (n for n, v in enumerate(self.verdicts, 1) if v.status in ("different", "invalid"))
        first = next(wrong, None)
        blame = f" The first to go wrong is step {first}." if first else ""
        edges = sum(verdict.status == "same" and verdict.edge is not None for verdict in self.verdicts)
        caveat = f" {edges:,} differ{'s' * (edges == 1)} at an edge." if edges else ""
        return f"{counted(len(self.verdicts), 'step')}: {tally}.{blame}{caveat}{ending}"

    def __str__(self) -> str:
        rows, footnote = self._rows()
        width = max((len(row.steps) for row in rows), default=0)
        lines = [self.summary]
        for steps, title, verdict in rows:
            lines.append(f"{steps:>{width}}  {title}: {verdict.summary}{_drift(verdict)}")
            details = f"{verdict.reason}\n{verdict.counterexample or verdict.edge or ''}".strip()
            lines += [" " * (width + 4) + line for line in details.splitlines()]
        return "\n".join([*lines, footnote]).rstrip()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        rows, footnote = self._rows()
        first = next((row for row in rows if row.verdict.counterexample), None)
        body = "".join(_html_row(row, is_open=row is first) for row in rows)
        head = "".join(f'<th style="{_CELL}">{name}</th>' for name in ("Step", "Rewrite", "Verdict"))
        table = f'<table style="margin:4px 0;table-layout:auto"><tr>{head}</tr>{body}</table>' if rows else ""
        # The class keeps MathJax from reading a $ in the program's text.
        return f'<div class="tex2jax_ignore mathjax_ignore"><b>{self.summary}</b>{table}{footnote}</div>'

    def _rows(self) -> tuple[list[_Row], str]:
        """Like steps in a row share a line. In a long report, those that went wrong come first in line."""
        rows: list[_Row] = []
        done = 0
        steps = zip(self.titles, self.verdicts, strict=True)
        for (title, *_), run in groupby(steps, lambda step: (*step, step[1].drift > 0)):
            verdicts = [verdict for _, verdict in run]
            verdict, length = max(verdicts, key=lambda each: each.drift), len(verdicts)
            rows.append(_Row(f"{done + 1}-{done + length}" if length > 1 else str(done + 1), title, verdict))
            done += length
        last = [_Row("end", "the executable", self.executable)] if self.executable else []
        if len(rows) <= _MAX_ROWS:
            return rows + last, ""
        chosen = sorted(range(len(rows)), key=lambda i: _urgency(rows[i].verdict))[:_MAX_ROWS]
        return [rows[i] for i in sorted(chosen)] + last, "The other steps are in report.verdicts."


def _drift(verdict: Verdict) -> str:
    return f" (drift {verdict.drift:.2g})" if verdict.drift else ""


def _urgency(verdict: Verdict) -> int:
    return {"unchecked": 1, "same": 2 if verdict.edge else 3}.get(verdict.status, 0)


def _html_row(row: _Row, *, is_open: bool) -> str:
    verdict = row.verdict
    mark, colour = _EDGE_MARK if verdict.status == "same" and verdict.edge else _MARKS[verdict.status]
    said = f'<b style="color:{colour}">{mark} {escape(verdict.summary)}</b>{_drift(verdict)}'
    if verdict.reason:
        said += f"<div>{escape(verdict.reason)}</div>"
    if example := verdict.counterexample or verdict.edge:
        block = f'<pre style="margin:4px 0;background:none">{escape(str(example))}</pre>'
        said += f"<details{' open' * is_open}><summary>Counterexample</summary>{block}</details>"
    cells = "".join(f'<td style="{_CELL}">{cell}</td>' for cell in (row.steps, escape(row.title), said))
    return f"<tr>{cells}</tr>"
