"""Where each dimension of an einsum's operands goes, read from the ops that the step made.

Only the operands' labels come from the equation, so a wrong pairing shows as two labels that meet.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ....ir import Op, Value
from ....passes.equation import ELLIPSIS, Dims, Labels, analyze, parse_equation, spelled
from ....rewrite import Step


@dataclass(eq=False)
class DimensionTile:
    """A dimension. `clash` is another label, which the op wrongly pairs with this one."""

    label: str
    size: int | None
    role: str = "free"
    sources: tuple[DimensionTile, ...] = ()
    clash: str = ""


# An attribute's name, and its lists of dimensions, each with its role.
Attribute = tuple[str, list[list[tuple[int, str]]]]


@dataclass
class Level:
    """An op, the values that it yields, and the `sums` in which dimensions end."""

    name: str
    ops: list[Op]
    attributes: list[Attribute]
    values: list[tuple[Value, list[DimensionTile]]]
    sums: list[DimensionTile] = field(default_factory=list)

    @property
    def tiles(self) -> list[DimensionTile]:
        return [*(tile for _, tiles in self.values for tile in tiles), *self.sums]


class Flow:
    """The levels that the dimensions go through. `terms` are the equation's operands and result."""

    def __init__(self, step: Step) -> None:
        root, made = step.edit.root, {role: ops[0] for role, ops in step.roles.items()}
        text, (lhs, rhs) = root.attr("einsum_config"), root.operands
        asked = analyze(text, lhs.type.dims, rhs.type.dims, root.result.type.dims)
        sides = [
            list(map(DimensionTile, asked.lhs, lhs.type.dims)),
            list(map(DimensionTile, asked.rhs, rhs.type.dims)),
        ]
        givers = filter(None, map(step.graph_before.definer, root.operands))
        self.levels = levels = [Level("operands", [root, *givers], [], [(lhs, sides[0]), (rhs, sides[1])])]
        dot, sums = made["dot"], [made.get("lhs_sum"), made.get("rhs_sum")]
        if any(sums):
            levels.append(_reduce(dot.operands, sums, sides))
        levels.append(_dot(dot, *(tiles for _, tiles in levels[-1].values)))
        if transpose := made.get("transpose"):
            levels.append(_transpose(transpose, levels[-1].values[0][1]))

        tiles = [tile for level in levels for tile in level.tiles]
        for tile in reversed(tiles):  # A dimension has the role that it is given further down.
            for source in tile.sources:
                source.role = tile.role
        self.roles = {tile.label: tile.role for tile in levels[0].tiles}
        self.problems = [
            f"dot_general pairs {tile.label} with {tile.clash}, but only equal labels belong together."
            for tile in tiles
            if tile.clash
        ]
        if (got := tuple(tile.label for tile in levels[-1].values[0][1])) != asked.result:
            wanted = spelled(asked.result)
            self.problems.append(f"The result is {spelled(got)}, but the equation asks for {wanted}.")
        equation = parse_equation(text)
        result = _implicit(asked.result) if equation.result is None else equation.result
        self.terms = (equation.lhs, equation.rhs, result)


def _implicit(result: Labels) -> Labels:
    return tuple(dict.fromkeys(label if label.isalpha() else ELLIPSIS for label in result))


def _follow(role: str, first: DimensionTile, *others: DimensionTile) -> DimensionTile:
    clash = next((other.label for other in others if other.label != first.label), "")
    return DimensionTile(first.label, first.size, role, (first, *others), clash)


def _reduce(results: tuple[Value, ...], ops: list[Op | None], sides: list[list[DimensionTile]]) -> Level:
    level = Level("reduce", [op for op in ops if op], [], [])
    for name, result, op, tiles in zip(("lhs", "rhs"), results, ops, sides, strict=True):
        dims = op.ints("dimensions") if op else ()
        level.sums += [_follow("summed", tiles[dim]) for dim in dims]
        level.values.append((result, [_follow("free", tile) for tile in _without(tiles, dims)]))
        if dims:
            level.attributes.append(_attribute(f"{name} dimensions", "summed", dims))
    return level


def _dot(op: Op, lhs: list[DimensionTile], rhs: list[DimensionTile]) -> Level:
    numbers = op.attr("dot_dimension_numbers")
    batch, contracting = (
        [tuple(numbers.get(f"{side}_{kind}_dimensions", ())) for side in ("lhs", "rhs")]
        for kind in ("batching", "contracting")
    )
    kept, sums = (
        [_follow(role, lhs[left], rhs[right]) for left, right in zip(*dims, strict=True)]
        for role, dims in (("batch", batch), ("contracting", contracting))
    )
    free = _without(lhs, batch[0] + contracting[0]) + _without(rhs, batch[1] + contracting[1])
    kept += [_follow("free", tile) for tile in free]
    attributes = [
        _attribute("batching dims", "batch", *batch),
        _attribute("contracting dims", "contracting", *contracting),
    ]
    return Level("dot_general", [op], attributes, [(op.result, kept)], sums)


def _transpose(op: Op, tiles: list[DimensionTile]) -> Level:
    permutation = op.ints("permutation")
    moved = [_follow(tiles[dim].role, tiles[dim]) for dim in permutation]
    attribute = ("permutation", [[(dim, tiles[dim].role) for dim in permutation]])
    return Level("transpose", [op], [attribute], [(op.result, moved)])


def _without(tiles: list[DimensionTile], dims: Dims) -> list[DimensionTile]:
    return [tile for dim, tile in enumerate(tiles) if dim not in dims]


def _attribute(name: str, role: str, *lists: Dims) -> Attribute:
    return name, [[(dim, role) for dim in dims] for dims in lists]
