"""What a student is told about an answer."""

from dataclasses import dataclass
from html import escape
from typing import Literal

from ..errors import HloVizError

# Each colour has enough contrast on white and on JupyterLab's dark background.
_HEADINGS = {
    "solved": ("✓ Solved.", "#238636"),
    "wrong": ("✗ Not yet.", "#e5383b"),
    "unsolved": ("○ Your turn.", "#808080"),
}


@dataclass(frozen=True, repr=False)
class Feedback:
    """What `grade` says of an answer. It is true only if the status is "solved".

    `evidence` is a counterexample or an error, laid out for a fixed-width font.
    """

    status: Literal["solved", "wrong", "unsolved"]
    message: str
    evidence: str = ""
    hint: str = ""

    def __bool__(self) -> bool:
        return self.status == "solved"

    def __repr__(self) -> str:
        heading, _ = _HEADINGS[self.status]
        lines = [f"{heading} {self.message}"]
        if self.evidence:
            lines.append(self.evidence)
        if self.hint:
            lines.append(f"Hint: {self.hint}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        heading, colour = _HEADINGS[self.status]
        body = f"<div><b>{heading}</b> {escape(self.message)}</div>"
        if self.evidence:
            body += f'<pre style="margin:6px 0;background:none">{escape(self.evidence)}</pre>'
        if self.hint:
            body += f'<details><summary style="cursor:pointer">Hint</summary>{escape(self.hint)}</details>'
        style = f"border-left:4px solid {colour};padding:4px 12px;margin:4px 0"
        # The classes keep MathJax from reading a $ in the student's text.
        classes = "hv-feedback tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}" data-status="{self.status}" style="{style}">{body}</div>'


class Mistake(Exception):
    """Ends the grading of an answer that is wrong. `evidence` is shown in a fixed-width font."""

    def __init__(self, message: str, evidence: object = "") -> None:
        super().__init__(message)
        self.message, self.evidence = message, str(evidence)


class Blank(Exception):
    """Ends the grading of an answer that has not been written yet."""

    def __init__(self, advice: str = "Replace each ... with your answer, and run the cell again.") -> None:
        super().__init__(advice)


class BrokenExercise(HloVizError):
    """A fault of the exercise itself, which must not be held against the answer."""
