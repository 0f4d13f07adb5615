"""The rewrites. Each function here returns a pass for `viz.trace`."""

from ..rewrite import Pass

__all__: list[str] = []


def default_passes() -> list[Pass]:
    return []
