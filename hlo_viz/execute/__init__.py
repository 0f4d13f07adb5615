"""Runs programs: the interpreter, what each op means, and the FFT devices."""

from .dialects.handlers import runs
from .recording import Event, Recording, record
from .running import Results, run

__all__ = ["Event", "Recording", "Results", "record", "run", "runs"]
