"""Finds the function to run, and holds the user's arrays against its signature."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Module, Op, Type, parse_type
from ..ir.devices import whole_signature
from ..ir.phrases import counted
from ..ir.syntax import shorten, split_items
from ..ir.types import element_name
from ..mlir.xla import without_key_type
from ..options import advice
from .dialects.indexing import fits
from .dialects.numbers import kind_of
from .dialects.odd_widths import stored


def public_functions(module: Module) -> list[str]:
    return [
        name
        for name, function in module.functions.items()
        if function.attr("sym_visibility", "public") == "public" and function.regions[0].blocks
    ]


def default_entry(module: Module) -> str | None:
    if "main" in module.functions:
        return "main"
    candidates = public_functions(module) or list(module.functions)
    return candidates[0] if len(candidates) == 1 else None


def find_entry(module: Module, entry: str | None) -> Op:
    name = default_entry(module) if entry is None else str(entry).removeprefix("@")
    if name in module.functions:
        return module.functions[name]
    if not module.functions:
        raise HloVizError("the module has no func.func to run")
    problem = "there is no @main" if name is None else f"there is no function @{name}"
    names = shorten(", ".join(module.functions))
    choose = advice(f"choose one of {names} with {{}}", f"the functions are {names}", entry=...)
    raise HloVizError(f"{problem}: {choose}")


def argument_types(function: Op) -> tuple[Type, ...]:
    return whole_signature(function)[0]


def tuple_elements(type: Type) -> list[Type] | None:
    if not type.text.startswith("tuple<"):
        return None
    return [parse_type(item) for item in split_items(type.text[len("tuple<") : -1])]


def accept_arguments(function: Op, given: Sequence[Any]) -> tuple[Any, ...]:
    """The given values as the function's arguments. Raises HloVizError for one that does not fit.

    Arrays must have the very type. Python numbers and lists take it, if they fit.
    """
    name, types = function.attr("sym_name"), argument_types(function)
    if len(given) != len(types):
        takes = counted(len(types), "argument")
        if types:
            takes += f" ({', '.join(type.text for type in types)})"
        raise HloVizError(f"@{name} takes {takes}, but was given {len(given)}")
    pairs = enumerate(zip(types, given, strict=True))
    return tuple(_accept(f"argument {index} of @{name}", type, value) for index, (type, value) in pairs)


def _accept(place: str, type: Type, given: Any) -> Any:
    def refuse(what: str, cure: str = "") -> HloVizError:
        return HloVizError(f"{place} must be a {type}, but was given {what}{cure}")

    if (elements := tuple_elements(type)) is not None:
        if not isinstance(given, tuple | list) or len(given) != len(elements):
            raise refuse(shorten(repr(given)))
        return tuple(_accept(place, *pair) for pair in zip(elements, given, strict=True))
    if not type.has_dtype:
        return given
    if type.kind == "memref" and not (isinstance(given, np.ndarray) and given.flags.writeable):
        raise refuse(
            f"a read-only {given.__class__.__name__}", ": it is written in place, so use np.array(...)"
        )
    if type.odd_width:
        numbers = np.asarray(given, object)
        is_whole = all(isinstance(x, int | np.integer) for x in numbers.flat)
        if not (is_whole and fits(numbers.shape, type) and (stored(numbers, type) == numbers).all()):
            raise refuse(shorten(repr(given)))
        if type.kind == "memref" and given.dtype != type.dtype:
            raise refuse(f"an array of {given.dtype}", f": its dtype must be {type.dtype}")
        return given if type.kind == "memref" else stored(numbers, type)
    try:
        array = np.asarray(without_key_type(given))
        element = element_name(array.dtype.newbyteorder("=") if not array.dtype.isnative else array.dtype)
    except (ValueError, TypeError, HloVizError):
        raise refuse(shorten(repr(given))) from None
    has_right_type = array.dtype == type.dtype if hasattr(given, "dtype") else _holds(type.dtype, array)
    if not (has_right_type and fits(array.shape, type)):
        found = type.with_shape(array.shape) if type.is_shaped or array.ndim else type
        cure = f": its dtype must be {type.dtype}, not {array.dtype}" if fits(array.shape, type) else ""
        raise refuse(f"a {found.with_element(element)}", cure)
    return array.astype(type.dtype, copy=False)


def _holds(dtype: np.dtype[Any], numbers: Any) -> bool:
    """Whether Python's numbers keep their meaning in `dtype`. Floats may be rounded."""
    if kind_of(dtype) in "fc":
        return kind_of(dtype) == "c" or numbers.dtype.kind != "c"
    return numbers.size == 0 or (numbers.dtype.kind in "biu" and (numbers.astype(dtype) == numbers).all())
