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


@dataclass(frozen=True)
class Context:
    """`settings` are a lab's controls. Without `is_live` the picture is for a file, and holds no timings."""

    trace: Trace
    judge: Judge
    settings: Mapping[str, Any]
    is_live: bool


def kind_for(step: Step) -> str | None:
    picture = step.rule.picture if step.rule and not step.error else None
    return picture if isinstance(picture, str) else None


def make(context: Context, step: Step, options: Json) -> Json:
    data: Json = import_module(f".{kind_for(step)}", __name__).make(context, step, options)
    return data
