"""A module for each lesson. Importing one registers its exercises."""

from . import bugs, control_flow, einsum, fft, jax_functions, maps, patterns, reading, sort, tiles  # noqa: F401
from .registry import EXERCISES

__all__ = ["EXERCISES"]
