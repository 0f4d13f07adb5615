"""Ops that stand in a module only in the middle of a lowering."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Op, Type
from ..interpreter import Interpreter, Kernel, as_kernel, prepares
from .handlers import runs
from .indexing import cast


@runs("hlo_viz.case_from")
def case_from(interpreter: Interpreter, op: Op, index: Any) -> Sequence[Any]:
    choice = int(index) - op.attr("first")
    return interpreter.run_region(op.regions[choice if 0 <= choice < len(op.regions) else -1])


@prepares("__fake_fork__")
def fork(interpreter: Interpreter, op: Op) -> Kernel:
    tiles = _tiles(op, op.operands[0].type, op.result_types)
    return as_kernel(op, lambda whole: [whole[tile] for tile in tiles])


@prepares("__fake_join__")
def join(interpreter: Interpreter, op: Op) -> Kernel:
    type = op.result.type
    tiles = _tiles(op, type, [operand.type for operand in op.operands])

    def assemble(*parts: Any) -> Any:
        whole = np.empty(type.static_dims, type.dtype)
        for tile, part in zip(tiles, parts, strict=True):
            whole[tile] = part
        return whole

    return assemble


@runs("builtin.unrealized_conversion_cast")
def unrealized_cast(interpreter: Interpreter, op: Op, *operands: Any) -> Sequence[Any]:
    return [cast(x, type).view(type.dtype) for x, type in zip(operands, op.result_types, strict=True)]


def _tiles(op: Op, whole: Type, parts: Sequence[Type]) -> list[tuple[slice, ...]]:
    """Where each tile lies, in row-major order."""
    factors, sizes = op.ints("__unroll__", ()), parts[0].static_dims
    if tuple(np.multiply(factors, sizes)) != whole.static_dims or np.prod(factors) != len(parts):
        raise HloVizError(f"{len(parts)} tiles of {parts[0]} with factors {list(factors)} are not a {whole}")
    return [
        tuple(slice(i * size, (i + 1) * size) for i, size in zip(point, sizes, strict=True))
        for point in product(*map(range, factors))
    ]
