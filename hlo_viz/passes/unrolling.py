"""Vector unrolling, by way of two scaffolding ops: a fork splits a vector into tiles, a join undoes that."""

import re
from collections.abc import Sequence

from ..errors import HloVizError, LimitError
from ..ir import Attribute, Op, Type, Value
from ..rewrite import Builder, Pass, pattern
from .common import counted, listed
from .tiling import (
    OffsetRule,
    Sizes,
    Tiling,
    as_tile,
    by,
    cut,
    fits_in_one_tile,
    offset_by_tile_size,
    offsets,
)

FORK, JOIN = "__fake_fork__", "__fake_join__"
_INTEGER = re.compile(r"[su]?i\d+|index")
_FLOAT = re.compile(r"[bt]?f\d\w*")


@pattern("arith.*", "math.*", benefit=5, title="Unroll into tiles")
def unroll(op: Op, b: Builder, tile: Sizes = (2, 2)) -> Sequence[Value]:
    tiling = tiling_of_op(op, b, tile)
    count, factors = tiling.count, tiling.factors
    b.explain(
        f"{by(tiling.shape)} in tiles of {by(tiling.tile)} gives factors {list(factors)}: {count} tiles."
    )
    vectors = listed([operand for operand in op.operands if operand.type.kind == "vector"])
    b.explain(f"Fork {vectors}, clone {op.name} for each tile, and join the clones' results.")

    b.stage("fork", f"Fork each vector operand into {count} tiles")
    forks = [
        b.op(FORK, [v], [v.type.with_shape(tiling.tile)] * count, __unroll__=factors, named=f"{v.name}_tiles")
        if v.type.kind == "vector"
        else (v,) * count  # A scalar serves every tile.
        for v in op.operands
    ]

    b.stage("clone", f"Clone {op.name} for each tile")
    tile_types = [type.with_shape(tiling.tile) for type in op.result_types]
    clones = [b.clone(op, [tiles[n] for tiles in forks], tile_types) for n in range(count)]

    b.stage("join", "Join the tiles into one vector")
    grid = {"__unroll__": factors, "__base_coord__": [0]}
    return [
        b.op(JOIN, [clone[n] for clone in clones], v.type, attributes=grid, named=f"{v.name}_joined")
        for n, v in enumerate(op.results)
    ]


@pattern(FORK, benefit=4, title="Cancel a fork of a join")
def cancel_fork_of_join(op: Op, b: Builder) -> Sequence[Value]:
    join = b.definer(op.operands[0]) if op.operands else None
    if join is None or join.name != JOIN:
        b.skip("its operand does not come from a join")
    if problem_with(op) or problem_with(join) or [tile.type for tile in join.operands] != [*op.result_types]:
        b.skip("the join's tiles are not the fork's tiles")
    b.explain(f"The fork would split {join.result} into the very tiles that it was joined from.")
    b.explain(f"Its users take {listed(join.operands)} directly.")
    return join.operands


@pattern(FORK, benefit=3, title="Erase a dead fork")
def erase_dead_fork(op: Op, b: Builder) -> Sequence[Value]:
    if any(b.is_used(tile) for tile in op.results):
        b.skip("its tiles are used")
    b.explain(f"Nothing uses the tiles of {listed(op.operands)}, so the fork is erased.")
    return []


@pattern(JOIN, benefit=3, title="Erase a dead join")
def erase_dead_join(op: Op, b: Builder) -> Sequence[Value]:
    if any(b.is_used(vector) for vector in op.results):
        b.skip("its vector is used")
    b.explain(f"Nothing uses {listed(op.results)}, so the join is erased and that vector is never built.")
    return []


@pattern(FORK, benefit=2, title="Fork to slices")
def fork_to_slices(op: Op, b: Builder, offset_of: OffsetRule = offset_by_tile_size) -> Sequence[Value]:
    tiling = tiling_of_scaffold(op, b)
    starts, vector, type = offsets(tiling, offset_of), op.operands[0], op.results[0].type
    b.explain(f"Each {by(tiling.tile)} tile of {vector} is cut out, at {places(starts)}.")

    b.stage("slice", "Cut out each tile, in row-major order")
    tiles = []
    for n, start in enumerate(starts):
        where = {"offsets": start, "sizes": tiling.tile, "strides": [1] * type.rank}
        name = f"{vector.name}_tile{n}"
        tiles.append(b.op("vector.extract_strided_slice", [vector], type, attributes=where, named=name))
    return tiles


@pattern(JOIN, benefit=1, title="Join to inserts")
def join_to_inserts(op: Op, b: Builder, offset_of: OffsetRule = offset_by_tile_size) -> Value:
    tiling = tiling_of_scaffold(op, b)
    starts, type = offsets(tiling, offset_of), op.result.type
    b.explain(f"{op.result} starts as zeros, and {listed(op.operands)} go in at {places(starts)}.")

    b.stage("zero", "Start from a vector of zeros")
    vector = zeros(b, type)

    b.stage("insert", "Put in each tile, in row-major order")
    for n, (tile, start) in enumerate(zip(op.operands, starts, strict=True)):
        where = {"offsets": start, "strides": [1] * type.rank}
        vector = b.op("vector.insert_strided_slice", [tile, vector], type, attributes=where, named=f"with{n}")
    return vector


def places(starts: list[Sizes]) -> str:
    return f"offset{'s' * (len(starts) > 1)} {listed([list(start) for start in starts], most=8)}"


def has_zero(type: Type) -> bool:
    return bool(_INTEGER.fullmatch(type.element) or _FLOAT.fullmatch(type.element))


def zeros(b: Builder, type: Type) -> Value:
    """Spelled as text, because NumPy lacks some of MLIR's types, such as i128 and f80."""
    if not has_zero(type):
        b.decline(f"there is no zero of {type.element} to insert the tiles into")
    if type.element.startswith(("ui", "si")):  # An arith.constant has to be signless.
        return b.op("vector.bitcast", [zeros(b, type.with_element(type.element[1:]))], type, named="zeros")
    zero = "0.0" if _FLOAT.fullmatch(type.element) else "0"
    return b.op("arith.constant", [], type, value=Attribute(f"dense<{zero}> : {type}"), named="zeros")


def tiling_of_op(op: Op, b: Builder, tile: Sizes) -> Tiling:
    """Every op of arith and math that has operands is elementwise."""
    if not op.operands or not op.results or op.results[0].type.kind != "vector":
        b.skip("it is not an elementwise op on vectors")
    type = op.results[0].type
    if not type.is_static:
        b.decline(f"{type} is scalable, so the number of tiles is not known")
    if fits_in_one_tile(type.static_dims, tile):
        b.skip(f"{type} is no larger than the tile {by(tile)}")
    if not has_zero(type):
        b.decline(f"there is no zero of {type.element} to insert the tiles into")
    try:
        return cut(type.static_dims, tile)
    except LimitError:
        raise
    except HloVizError as error:
        b.decline(str(error))


def tiling_of_scaffold(op: Op, b: Builder) -> Tiling:
    if problem := problem_with(op):
        b.decline(problem)
    (vector,), tiles = _vector_and_tiles(op)
    return cut(vector.type.static_dims, tiles[0].type.static_dims)


def problem_with(op: Op) -> str | None:
    """MLIR's verifier does not know forks and joins, so one that was written by hand may be anything."""
    vectors, tiles = _vector_and_tiles(op)
    if len(vectors) != 1 or not tiles:
        return f"{op.name} goes between one vector and its tiles, not {len(vectors)} and {len(tiles)}"
    whole = vectors[0].type
    if whole.kind != "vector" or not whole.is_static or whole.rank == 0:
        return f"{vectors[0]} is a {whole}, not a vector of fixed shape and of rank 1 or more"
    factors = op.attr("__unroll__", (1,) * whole.rank)
    if not isinstance(factors, tuple) or [type(n) is int and n > 0 for n in factors] != [True] * whole.rank:
        return f"__unroll__ must be a list of {counted(whole.rank, 'positive integer')} for {whole}"
    if any(size % factor for size, factor in zip(whole.static_dims, factors, strict=True)):
        return f"__unroll__ = {list(factors)} does not divide {whole}"
    tile = tuple(size // factor for size, factor in zip(whole.static_dims, factors, strict=True))
    count, wanted = Tiling(whole.static_dims, tile).count, whole.with_shape(tile)
    if len(tiles) != count or any(each.type != wanted for each in tiles):
        found = f"{len(tiles)} of {listed(list(dict.fromkeys(each.type for each in tiles)))}"
        return f"__unroll__ = {list(factors)} asks for {counted(count, 'tile')} of {wanted}, not {found}"
    return None


def _vector_and_tiles(op: Op) -> tuple[tuple[Value, ...], tuple[Value, ...]]:
    return (op.operands, op.results) if op.name == FORK else (op.results, op.operands)


def unroll_pass(tile: object, offset_of: OffsetRule = offset_by_tile_size) -> Pass:
    """The benefits put every unroll first, so that a chain never reassembles a vector in between."""
    lowerings = fork_to_slices.using(offset_of=offset_of), join_to_inserts.using(offset_of=offset_of)
    cleanups = cancel_fork_of_join, erase_dead_fork, erase_dead_join
    return Pass("unroll_vectors", [unroll.using(tile=as_tile(tile)), *cleanups, *lowerings])
