"""A pattern's code, and that of the helpers it calls, for showing beside its steps."""

import dis
import inspect
import textwrap
from collections.abc import Callable, Iterable, Iterator
from types import CodeType
from typing import Any


def source_of(function: Callable[..., Any]) -> str:
    """A function's code. Empty where Python does not keep it, as at the prompt."""
    try:
        return textwrap.dedent(inspect.getsource(function))
    except (OSError, TypeError):
        return ""


def helpers_of(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, str]:
    """The code of what a function uses in its own package or notebook, by name, the nearest first."""
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return {}
    package = function.__globals__.get("__package__") or function.__module__
    parameters = inspect.signature(function).parameters
    arguments = {name: parameter.default for name, parameter in parameters.items()} | options
    seen: set[object] = {function}
    sources: dict[str, str] = {}
    pending = [*_used_by(function), *arguments.values()]
    for used in pending:
        helper = inspect.unwrap(used) if callable(used) and not inspect.isclass(used) else used
        if not (inspect.isfunction(helper) or inspect.isclass(helper)) or helper in seen:
            continue
        seen.add(helper)
        if not f"{helper.__module__}.".startswith(f"{package}."):
            continue
        members = vars(helper).values() if inspect.isclass(helper) else [helper]
        functions = [getattr(member, "fget", None) or getattr(member, "func", member) for member in members]
        if source := source_of(helper):
            name = helper.__qualname__.rpartition("<locals>.")[2]
            sources[f"{helper.__module__}.{name}" if name in sources else name] = source
            pending += [each for member in functions for each in _used_by(member)]
        else:  # Python keeps the methods of a class in a cell, but not the class.
            pending += filter(inspect.isfunction, functions)
    return sources


def _used_by(function: Any) -> Iterator[Any]:
    if not inspect.isfunction(function):
        return
    known = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
    last = None
    for instruction in _instructions(function.__code__):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            last = known.get(instruction.argval)
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(last):
            last = vars(last).get(instruction.argval)
        else:
            last = None
        yield last


def _instructions(code: CodeType) -> Iterable[dis.Instruction]:
    """The instructions of some code, with those of the functions and comprehensions inside it."""
    for instruction in dis.get_instructions(code):
        yield instruction
        if isinstance(instruction.argval, CodeType):
            yield from _instructions(instruction.argval)
