"""The exercises of lesson 6, on unrolling with fork and join."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from ...passes import unroll_vectors
from ...passes.tracing import trace
from ...rewrite import Trace
from .. import answers, programs
from ..feedback import Blank, Mistake
from ..grading import exercise
from ..structure import live_ops, ops_named
from ..trials import require_checked, require_same

_SHAPE, _REGISTER = (6, 10), 16


@exercise("Along each dimension a tile starts where the one before it ends. The column changes fastest.")
def tile_offsets(answer: Any) -> str:
    def inserted_at(shape: Sequence[int], tile: Sequence[int]) -> list[tuple[int, ...]]:
        return [op.ints("offsets") for op in ops_named(_unrolled(shape, tile).result, "insert_strided_slice")]

    inputs = ((4, 4), (2, 2)), ((4, 6), (2, 3)), ((6, 4), (2, 4)), ((2, 8), (1, 2)), ((9, 10), (3, 5))
    return require_same(answers.as_function(answer), inserted_at, inputs, "shape", "tile")


@exercise("The tile's rows must divide 6 and its columns 10. Which such tile is the largest that fits?")
def best_tile(tile: Any) -> str:
    sizes = answers.whole_numbers("the tile", tile)
    lowering = _unrolled(_SHAPE, sizes)
    if lowering.declined:
        raise Mistake(f"The pass declines: {lowering.declined[0].reason}.")
    require_checked(lowering)
    additions = ops_named(lowering.result, "addf")
    width = additions[0].result.type.size
    if width > _REGISTER:
        raise Mistake(f"Each addition works on {width} numbers, and a register holds {_REGISTER}.")
    if any(width < rows * columns <= _REGISTER for rows, columns in product(*map(_divisors, _SHAPE))):
        raise Mistake(
            f"That works, with {len(additions)} additions of {width} numbers. Another tile needs fewer."
        )
    return f"That takes {len(additions)} additions of {width} numbers. No tile that fits takes fewer."


@exercise(
    "Unroll the addf, and turn its join into inserts before a fork can cancel it. Then let the driver finish."
)
def wasteful_order(lowering: Any) -> str:
    if not isinstance(lowering, Trace) or not all(ops_named(lowering.module, n) for n in ("addf", "absf")):
        raise Mistake("Hand in explorer.trace, from the explorer above.")
    if not lowering:
        raise Blank("Make your moves in the explorer above, and run this cell again.")
    require_checked(lowering)
    module = lowering.result
    large = {op.id for op in ops_named(lowering.module, "addf", "absf")}
    if any(op.id in large for op in module.walk()) or ops_named(module, "__fake_fork__", "__fake_join__"):
        raise Mistake("The lowering is not finished: a large op, a fork or a join is left.")
    assembled = {op.result for op in ops_named(module, "insert_strided_slice")}
    slices = [op for op in ops_named(module, "extract_strided_slice") if op.operands[0] in assembled]
    if not slices and assembled - {value for op in live_ops(module) for value in op.results}:
        raise Mistake(
            "That wastes work too: the sum is put together, and never used. But nothing slices it up again,"
            " because a fork cancelled its join first. Start over, and try another order."
        )
    if not slices:
        raise Mistake(
            "That is the thrifty order: the sum's tiles go straight on. Start over, and try another."
        )
    return f"Each step is right, yet the sum is put together only to be cut into {len(slices)} slices again."


def _divisors(size: int) -> list[int]:
    return [divisor for divisor in range(1, size + 1) if size % divisor == 0]


def _unrolled(shape: Sequence[int], tile: Sequence[int]) -> Trace:
    return trace(programs.vector_sum(shape), unroll_vectors(tile))
