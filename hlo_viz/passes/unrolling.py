"""Vector unrolling, by way of two temporary ops: a fork splits a vector into tiles, a join undoes that."""

import re

from ..errors import HloVizError, LimitError
from ..ir import Attribute, Op, Type, Value
from ..ir.phrases import counted
from ..rewrite import Builder, Pass
from .common import Values, listed, pattern, types_of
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
ELEMENTWISE = ("arith.*", "math.*")
_INTEGER = re.compile(r"[su]?i\d+|index")
_FLOAT = re.compile(r"[bt]?f\d\w*")


@pattern(*ELEMENTWISE, benefit=5, title="Unroll into tiles", picture="unroll")
def unroll(op: Op, b: Builder, tile: Sizes = (2, 2)) -> Values:
    tiling = tiling_of_op(op, b, tile)
    narrate_unroll(op, b, tiling)

    b.stage("fork")
    forks = [fork(b, operand, tiling) for operand in op.operands]

    b.stage("clone")
    types = [type.with_shape(tiling.tile) for type in op.result_types]
    clones = []
    for tiles in zip(*forks, strict=True):
        clones.append(b.clone(op, tiles, types, role="clone"))

    b.stage("join")
    results = zip(op.results, *clones, strict=True)
    return [join(b, tiles, whole, tiling) for whole, *tiles in results]


@pattern(FORK, benefit=4, title="Cancel a fork of a join", picture="unroll")
def cancel_fork_of_join(op: Op, b: Builder) -> Values:
    source = b.definer(op.operands[0]) if op.operands else None
    if source is None or source.name != JOIN:
        b.skip("its operand does not come from a join")
    if not has_same_tiles(op, source):
        b.skip("the join's tiles are not the fork's tiles")
    b.role("fork", op)
    b.role("join", source)
    narrate_cancel(b, source)
    return source.operands


@pattern(FORK, benefit=3, title="Erase a dead fork", picture="unroll")
def erase_dead_fork(op: Op, b: Builder) -> Values:
    if any(b.is_used(tile) for tile in op.results):
        b.skip("its tiles are used")
    b.role("fork", op)
    narrate_erase(op, b)
    return []


@pattern(JOIN, benefit=3, title="Erase a dead join", picture="unroll")
def erase_dead_join(op: Op, b: Builder) -> Values:
    if any(b.is_used(vector) for vector in op.results):
        b.skip("its vector is used")
    b.role("join", op)
    narrate_erase(op, b)
    return []


@pattern(FORK, benefit=2, title="Fork to slices", picture="unroll")
def fork_to_slices(op: Op, b: Builder, offset_of: OffsetRule) -> Values:
    tiling = tiling_of_fork_or_join(op, b)
    starts = offsets(tiling, offset_of)
    b.role("fork", op)
    narrate_slices(op, b, tiling, starts)

    b.stage("slice")
    (vector,), tiles = op.operands, []
    for n, start in enumerate(starts):
        tiles.append(extract_slice(b, vector, start, tiling.tile, n))
    return tiles


@pattern(JOIN, benefit=1, title="Join to inserts", picture="unroll")
def join_to_inserts(op: Op, b: Builder, offset_of: OffsetRule) -> Value:
    starts = offsets(tiling_of_fork_or_join(op, b), offset_of)
    b.role("join", op)
    narrate_inserts(op, b, starts)

    b.stage("zero")
    vector = zeros(b, op.result.type)
    b.role("zeros", vector)

    b.stage("insert")
    for n, tile in enumerate(op.operands):
        vector = insert_slice(b, tile, vector, starts[n], n)
    return vector


def fork(b: Builder, whole: Value, tiling: Tiling) -> Values:
    if whole.type.kind != "vector":
        return [whole] * tiling.count  # A scalar serves every tile.
    types = [whole.type.with_shape(tiling.tile)] * tiling.count
    return b.op(FORK, [whole], types, __unroll__=tiling.factors, named=f"{whole.name}_tiles", role="fork")


def join(b: Builder, tiles: Values, whole: Value, tiling: Tiling) -> Value:
    grid = {"__unroll__": tiling.factors, "__base_coord__": [0]}
    return b.op(JOIN, tiles, whole.type, attributes=grid, named=f"{whole.name}_joined", role="join")


def extract_slice(b: Builder, vector: Value, start: Sizes, sizes: Sizes, n: int) -> Value:
    where = {"offsets": start, "sizes": sizes, "strides": [1] * len(sizes)}
    type, named = vector.type.with_shape(sizes), f"{vector.name}_tile{n}"
    return b.op("vector.extract_strided_slice", [vector], type, attributes=where, named=named, role="slice")


def insert_slice(b: Builder, tile: Value, vector: Value, start: Sizes, n: int) -> Value:
    name, where = "vector.insert_strided_slice", {"offsets": start, "strides": [1] * len(start)}
    return b.op(name, [tile, vector], vector.type, attributes=where, named=f"with{n}", role="insert")


def has_same_tiles(fork: Op, join: Op) -> bool:
    is_well_formed = not problem_with(fork) and not problem_with(join)
    return is_well_formed and types_of(join.operands) == types_of(fork.results)


def has_zero(type: Type) -> bool:
    return bool(_INTEGER.fullmatch(type.element) or _FLOAT.fullmatch(type.element))


def zeros(b: Builder, type: Type) -> Value:
    """A vector of zeros. It is spelled as text, as NumPy lacks some of MLIR's types, such as i128 and f80."""
    if not has_zero(type):
        b.decline(f"there is no zero of {type.element} to insert the tiles into")
    if type.element.startswith(("ui", "si")):  # An arith.constant has to be signless.
        return b.op("vector.bitcast", [zeros(b, type.with_element(type.element[1:]))], type, named="zeros")
    zero = "0.0" if _FLOAT.fullmatch(type.element) else "0"
    return b.op("arith.constant", [], type, value=Attribute(f"dense<{zero}> : {type}"), named="zeros")


def tiling_of_op(op: Op, b: Builder, tile: Sizes) -> Tiling:
    """How to cut up an op. Every op of arith and math that has operands is elementwise."""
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


def tiling_of_fork_or_join(op: Op, b: Builder) -> Tiling:
    if problem := problem_with(op):
        b.decline(problem)
    (vector,), tiles = _vector_and_tiles(op)
    return cut(vector.type.static_dims, tiles[0].type.static_dims)


def problem_with(op: Op) -> str | None:
    """What is wrong with a fork or a join, if anything. MLIR's verifier does not know them."""
    vectors, tiles = _vector_and_tiles(op)
    if len(vectors) != 1 or not tiles:
        return f"{op.name} goes between one vector and its tiles, not {len(vectors)} and {len(tiles)}"
    whole = vectors[0].type
    if whole.kind != "vector" or not whole.is_static or whole.rank == 0:
        return f"{vectors[0]} is a {whole}, not a vector of fixed shape and of rank 1 or more"
    factors = op.attr("__unroll__", (1,) * whole.rank)
    are_counts = isinstance(factors, tuple) and all(type(n) is int and n > 0 for n in factors)
    if not are_counts or len(factors) != whole.rank:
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


def narrate_unroll(op: Op, b: Builder, tiling: Tiling) -> None:
    b.caption("fork", f"Fork each vector operand into {tiling.count} tiles")
    b.caption("clone", f"Clone {op.name} for each tile")
    b.caption("join", "Join the tiles into one vector")
    cut_up = f"{by(tiling.shape)} in tiles of {by(tiling.tile)}"
    b.explain(f"{cut_up} gives factors {list(tiling.factors)}: {tiling.count} tiles.")
    vectors = listed([operand for operand in op.operands if operand.type.kind == "vector"])
    b.explain(f"Fork {vectors}, clone {op.name} for each tile, and join the clones' results.")


def narrate_cancel(b: Builder, join: Op) -> None:
    b.explain(f"The fork would split {join.result} into the very tiles that it was joined from.")
    b.explain(f"Its users take {listed(join.operands)} directly.")


def narrate_erase(op: Op, b: Builder) -> None:
    if op.name == FORK:
        b.explain(f"Nothing uses the tiles of {listed(op.operands)}, so the fork is erased.")
    else:
        b.explain(f"Nothing uses {listed(op.results)}, so the join is erased and that vector is never built.")


def narrate_slices(op: Op, b: Builder, tiling: Tiling, starts: list[Sizes]) -> None:
    b.caption("slice", "Cut out each tile, in row-major order")
    b.explain(f"Each {by(tiling.tile)} tile of {op.operands[0]} is cut out, at {places(starts)}.")


def narrate_inserts(op: Op, b: Builder, starts: list[Sizes]) -> None:
    b.caption("zero", "Start from a vector of zeros")
    b.caption("insert", "Put in each tile, in row-major order")
    b.explain(f"{op.result} starts as zeros, and {listed(op.operands)} go in at {places(starts)}.")


def places(starts: list[Sizes]) -> str:
    noun = "offsets" if len(starts) > 1 else "offset"
    return f"{noun} {listed([list(start) for start in starts], most=8)}"


def unroll_pass(tile: object, offset_of: OffsetRule = offset_by_tile_size) -> Pass:
    """The six patterns as one pass.

    The benefits put every unroll first, so that a chain never reassembles a vector in between.
    """
    lowerings = fork_to_slices.using(offset_of=offset_of), join_to_inserts.using(offset_of=offset_of)
    cleanups = cancel_fork_of_join, erase_dead_fork, erase_dead_join
    return Pass("unroll_vectors", [unroll.using(tile=as_tile(tile)), *cleanups, *lowerings])
