"""The self-checking exercises of the course."""

from .feedback import Feedback
from .grading import grade

__all__ = ["Feedback", "grade"]
