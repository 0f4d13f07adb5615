"""Tiling and interchange of a nest of `affine.for` loops. Both change only the order of its rounds."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from ..errors import HloVizError
from ..ir import INDEX, Attribute, Op, Value
from ..ir.affine_maps import map_of
from ..ir.memory_accesses import constant_range
from ..options import as_typed, in_python
from ..rewrite import Builder, OpenRegion, Pass
from .common import Values, listed, pattern, require_room
from .dependences import counter, dependences
from .tiling import Sizes, as_tile, by

# Each loop triples the directions that a dependence may have.
_DEEPEST = 8
_REORDERED = "The work is the same, but in another order."


@pattern("affine.for", title="Tile the loops", picture="cache")
def tile_loops(op: Op, b: Builder, tile: Sizes) -> Values:
    loops = read_nest(op, b)
    sizes = sizes_for(b, loops, tile)
    for dependence in dependences(b, loops):
        if min(dependence.signs) < 0:
            b.decline(f"tiles could swap two rounds: {dependence}")
    narrate_tiling(b, loops, sizes)

    with ExitStack() as nest:
        b.stage("tiles")
        corners = []
        for loop, size in zip(loops, sizes, strict=True):
            corners.append(nest.enter_context(over_tiles(b, loop, size)))
        b.stage("points")
        for loop, size, corner in zip(loops, sizes, corners, strict=True):
            nest.enter_context(within_a_tile(b, loop, size, corner))
        move_body(b, loops)
    return ()


@pattern("affine.for", title="Interchange the loops", picture="cache")
def interchange_loops(op: Op, b: Builder, order: Sequence[str]) -> Values:
    loops = read_nest(op, b)
    places = places_for(b, loops, order)
    for dependence in dependences(b, loops):
        # The outermost counter that differs decides which round is first.
        signs = [dependence.signs[place] for place in places]
        if next(sign for sign in signs if sign) < 0:
            b.decline(f"that order could swap two rounds: {dependence}")
    narrate_interchange(b, loops, places)

    b.stage("loops")
    with ExitStack() as nest:
        for depth, place in enumerate(places):
            nest.enter_context(same_loop(b, loops[place], depth != place))
        move_body(b, loops)
    return ()


def tiling_pass(tile: Sequence[int] | int) -> Pass:
    return Pass("tile_loops", [tile_loops.using(tile=as_tile(tile))])


def interchange_pass(order: Sequence[str]) -> Pass:
    is_names = all(isinstance(name, str) for name in order)
    names = tuple(name.removeprefix("%") for name in order) if is_names else ()
    if len(names) == 1 and names[0].isalpha():  # As in "ikj".
        names = tuple(names[0])
    if len(names) < 2 or len(set(names)) < len(names):
        example = in_python('viz.passes.interchange_loops("j", "i")', f"{as_typed('order')} j,i")
        raise HloVizError(f"name two or more counters, each once, from the outermost in, as in {example}")
    return Pass("interchange_loops", [interchange_loops.using(order=names)])


def read_nest(op: Op, b: Builder) -> list[Op]:
    """The loop, and each loop that is all that the one around it holds."""
    if b.parent.name == "affine.for" and len(b.parent.regions[0].block.ops) == 2 and not op.results:
        b.skip("it is part of a nest")
    if op.results:
        b.decline("the loop carries a value from round to round, which fixes their order")
    loops = [op]
    while inner := inner_loop(loops[-1]):
        loops.append(inner)
    if any(map(is_in_a_tile, loops)):
        b.skip("it is tiled already")
    if len(loops) == 1:
        b.decline("it holds more than just another loop, and one loop alone has only one order")
    if len(loops) > _DEEPEST:
        b.decline(f"the nest is {len(loops)} loops deep, past the limit of {_DEEPEST}")
    for loop in loops:
        if constant_range(loop) is None:
            b.decline(f"the bounds of the loop over {counter(loop)} are not constants")
    return loops


def inner_loop(loop: Op) -> Op | None:
    first, *rest = loop.regions[0].block.ops
    return first if first.name == "affine.for" and len(rest) == 1 and not first.results else None


def is_in_a_tile(loop: Op) -> bool:
    """Whether a loop goes from some value to that value plus a size."""
    lower, upper = map_of(loop, "lowerBoundMap"), map_of(loop, "upperBoundMap")
    has_one_source = len(loop.operands) == 2 and loop.operands[0] is loop.operands[1]
    return has_one_source and lower.results == ("d0",) and upper.results[0].startswith("d0 + ")


def sizes_for(b: Builder, loops: Sequence[Op], tile: Sizes) -> Sizes:
    if len(tile) not in (1, len(loops)):
        b.decline(f"the tile {by(tile)} has {len(tile)} sizes, but the nest has {len(loops)} loops")
    require_room(b, 2 * len(loops), "tiling")
    return tile * len(loops) if len(tile) == 1 else tile


def places_for(b: Builder, loops: Sequence[Op], order: Sequence[str]) -> list[int]:
    """For each loop of the new nest, its place in the old. Loops that `order` leaves out stay put."""
    names = [counter(loop).name for loop in loops]
    if missing := [f"%{name}" for name in order if name not in names]:
        b.decline(f"its counters are {listed([counter(loop) for loop in loops])}, so it has no {missing[0]}")
    wanted = iter(order)
    places = [names.index(next(wanted)) if name in order else place for place, name in enumerate(names)]
    if places == sorted(places):
        b.skip("it has that order already")
    return places


@contextmanager
def over_tiles(b: Builder, loop: Op, size: int) -> Iterator[Value]:
    """A new loop that goes from one tile's corner to the next."""
    with b.region(**{f"{counter(loop).name}_tile": INDEX}) as region:
        yield region.arguments[0]
        b.op("affine.yield", [])
    attributes = {**loop.attributes, "step": Attribute(f"{size * loop.attr('step')} : index")}
    b.op("affine.for", [], regions=[region], attributes=attributes, origin=loop, role="tile loop")


@contextmanager
def within_a_tile(b: Builder, loop: Op, size: int, corner: Value) -> Iterator[None]:
    """The old counter, from the corner to the tile's end. The last tile may be cut short."""
    rounds = constant_range(loop) or range(0)
    ends = f"d0 + {size * rounds.step}, {rounds.stop}" if len(rounds) % size else f"d0 + {size * rounds.step}"
    bounds = {
        "lowerBoundMap": Attribute("affine_map<(d0) -> (d0)>"),
        "upperBoundMap": Attribute(f"affine_map<(d0) -> ({ends})>"),
        "operandSegmentSizes": Attribute("array<i32: 1, 1, 0>"),
    }
    with emptied(b, loop) as region:
        yield
    attributes = {**loop.attributes, **bounds}
    b.op(
        "affine.for",
        [corner, corner],
        regions=[region],
        attributes=attributes,
        origin=loop,
        role="point loop",
    )


@contextmanager
def same_loop(b: Builder, loop: Op, is_moved: bool) -> Iterator[None]:
    with emptied(b, loop) as region:
        yield
    if is_moved:
        b.op("affine.for", [], regions=[region], attributes=loop.attributes, origin=loop, role="moved loop")
    else:
        b.keep(loop, [region])


@contextmanager
def emptied(b: Builder, loop: Op) -> Iterator[OpenRegion]:
    """The loop's region, with its counter, to be filled anew."""
    with b.reopen(loop.regions[0]) as region:
        region.ops.clear()
        yield region
        b.keep(loop.regions[0].block.terminator)


def move_body(b: Builder, loops: Sequence[Op]) -> None:
    for op in loops[-1].regions[0].block.ops[:-1]:
        b.keep(op)


def keeps_the_order(loops: Sequence[Op], sizes: Sizes) -> bool:
    """Whether tiling leaves the rounds in their order.

    It does unless a tile has several rounds of one loop, and only some of those of a loop inside it.
    """
    trips = [len(constant_range(loop) or ()) for loop in loops]
    several = next((depth for depth, size in enumerate(sizes) if min(size, trips[depth]) > 1), len(loops))
    return all(size >= count for size, count in zip(sizes[several + 1 :], trips[several + 1 :], strict=True))


def narrate_tiling(b: Builder, loops: Sequence[Op], sizes: Sizes) -> None:
    counters = listed([counter(loop) for loop in loops])
    b.explain(
        f"The loops over {counters} now finish one tile of {by(sizes)} before they start the next. "
        + ("With these sizes, the order is as it was." if keeps_the_order(loops, sizes) else _REORDERED)
    )
    b.caption("tiles", f"New outer loops go from tile to tile, in steps of {by(sizes)}.")
    b.caption("points", f"Inside them, {counters} go through one tile.")


def narrate_interchange(b: Builder, loops: Sequence[Op], places: Sequence[int]) -> None:
    old, new = [counter(loop) for loop in loops], [counter(loops[place]) for place in places]
    b.explain(
        f"From the outermost in, the loops went over {listed(old)}, and now go over {listed(new)}. "
        f"The work is the same, but {new[-1]} changes fastest."
    )
    b.caption("loops", f"The loops change places, around the same body. Now {new[-1]} is the innermost.")
