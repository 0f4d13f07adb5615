"""Runs lowered FFTs, op by op, on a GPU or on the CPU. Importing this registers the ops, and not CuPy."""

from . import ops  # noqa: F401
from .choice import validate_device
from .session import device_used

__all__ = ["device_used", "validate_device"]
