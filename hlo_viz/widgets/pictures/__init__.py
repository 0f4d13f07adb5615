"""The picture that explains a kind of rewrite. Each has a module here, and one in widgets/src/pictures.

A module's `make(context, step, options)` gives the JSON that the browser draws. `options` is empty at
first, and then holds what the picture's own controls send.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ...rewrite import Step, Trace
from ..judging import Judge

Json = dict[str, Any]

_PATTERNS = {
    "einsum": ("einsum_to_dot_general",),
    "map": ("collapse_elementwise_map",),
    "case": ("peel_case",),
    "loop": ("while_to_scf",),
    "sort": ("sort_to_loops",),
    "unroll": (
        *("unroll", "cancel_fork_of_join", "fork_to_slices", "join_to_inserts"),
        *("erase_dead_fork", "erase_dead_join"),
    ),
    "fft": ("bufferize_fft", "streamify_fft", "lower_fft"),
}
_KINDS = {pattern: kind for kind, patterns in _PATTERNS.items() for pattern in patterns}


@dataclass(frozen=True)
class Context:
    """`settings` are a lab's controls. Without `is_live` the picture is for a file, and holds no timings."""

    trace: Trace
    judge: Judge
    settings: Mapping[str, Any]
    is_live: bool


def kind_for(step: Step) -> str | None:
    """None for a user's pattern that only shares a name with one of ours."""
    is_ours = step.rule is not None and step.rule.is_builtin
    return _KINDS.get(step.pattern) if is_ours and not step.error else None


def make(context: Context, step: Step, options: Json) -> Json:
    data: Json = import_module(f".{kind_for(step)}", __name__).make(context, step, options)
    return data
