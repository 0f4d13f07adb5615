"""Self-checking exercises: those of the course, and what a teacher needs to write more."""

from .answers import as_function, as_program
from .exercises import grade
from .feedback import Feedback, Mistake
from .grading import exercise
from .rewrites import require_rewrites
from .trials import require_same

__all__ = [
    "Feedback",
    "Mistake",
    "as_function",
    "as_program",
    "exercise",
    "grade",
    "require_rewrites",
    "require_same",
]
