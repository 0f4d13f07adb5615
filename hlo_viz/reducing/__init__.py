"""Cuts a step that goes wrong down to a few ops and small inputs."""

from .reducer import reduce

__all__ = ["reduce"]
