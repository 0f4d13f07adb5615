"""Whether a function can be given the same arguments, and its results compared, before and after a step."""

from collections.abc import Iterator, Sequence

from ...execute.arguments import tuple_elements
from ...ir import FUNCTIONS, Op, Type
from ...ir.devices import whole_signature
from ...ir.syntax import shorten


def signature_change(before: Op | None, after: Op | None) -> str | None:
    """Why two versions of a function can't be compared, if so.

    A tensor may become a memref, and a size may become known.
    """
    if before is None or after is None:
        return None
    name = before.attr("sym_name")
    if foreign := next((op.name for op in (before, after) if op.name not in FUNCTIONS), None):
        return f"@{name} is an op of the kind {foreign}, which can't be run"
    old, new = (op.attributes["function_type"].text for op in (before, after))
    (old_inputs, old_results), (new_inputs, new_results) = map(whole_signature, (before, after))
    if _alike(old_inputs, new_inputs) and _alike(list(_opened(old_results)), list(_opened(new_results))):
        return None
    change = f"from {shorten(old, 120)} to {shorten(new, 120)}"
    return f"it changes the signature of @{name}, {change}, so the two can't be compared"


def _opened(types: Sequence[Type]) -> Iterator[Type]:
    for type in types:
        elements = tuple_elements(type)
        yield from [type] if elements is None else _opened(elements)


def _alike(old: Sequence[Type], new: Sequence[Type]) -> bool:
    return len(old) == len(new) and all(map(_hold_the_same, old, new))


def _hold_the_same(a: Type, b: Type) -> bool:
    if not (a.has_dtype and b.has_dtype):
        return a.has_dtype == b.has_dtype
    if a.dtype != b.dtype or a.shape is None or b.shape is None:
        return a.dtype == b.dtype
    return a.rank == b.rank and all(
        None in pair or pair[0] == pair[1] for pair in zip(a.dims, b.dims, strict=True)
    )
