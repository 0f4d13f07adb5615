"""Runs programs, and checks by running them that each step of a trace kept the meaning."""

from .recording import Event, Recording, record
from .running import Results, run

__all__ = ["Event", "Recording", "Results", "record", "run"]
