"""The lines of Python that made a traced program's ops. No other Python may be drawn or exported."""

import linecache
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from .module import Module
from .nodes import Op
from .source import SourceLocation


def with_python_lines(module: Module) -> Module:
    """The module with the text of its lines. Call it only on a program that this process has just traced."""
    places = {frame[:2] for function in module.functions.values() for frame in _making_frames(function)}
    for file in {file for file, _ in places}:
        linecache.checkcache(file)
    texts = {place: linecache.getline(*place).strip() for place in places}
    return replace(module, python_lines={place: text for place, text in texts.items() if text})


def _making_frames(function: Op) -> Iterator[SourceLocation]:
    """Each op's own frame, and the calls that lead only to some of the ops.

    The calls that lead to them all started the tracing, and may spell out its arguments.
    JAX also places constants and returns there.
    """
    makers = (op for op in function.walk() if op.results and not op.info.constant)
    sources = {(s.file, s.line, id(s.callers)): s for op in makers if (s := op.source) and s.function}
    stacks = [source.stack[::-1] for source in sources.values()]
    levels = zip(*stacks, strict=False)
    shared = len(list(takewhile(lambda frames: len(set(frames)) == 1, levels)))
    for stack in stacks:
        yield from stack[min(shared, len(stack) - 1) :]
