"""Where each dimension of an einsum's operands goes, read from the ops that the step made.

Only the operands' labels come from the equation, so a wrong pairing shows as two labels that meet.
"""

from dataclasses import asdict, dataclass, field

from ...ir import Op, Value
from ...passes.equation import ELLIPSIS, analyze, parse_equation, spelled
from ...rewrite import Step

Context = Json = dict
from .watching import ids


@dataclass
class _Tile:
    """A dimension. `sources` are the numbers of the tiles that it came from."""

    number: int
    label: str
    size: int | None
    role: str = "free"
    sources: list[int] = field(default_factory=list)
    clash: str = ""


def make(context: Context, step: Step, options: Json) -> Json:
    root = step.edit.root
    text, (lhs, rhs) = root.attr("einsum_config"), root.operands
    asked = analyze(text, lhs.type.dims, rhs.type.dims, root.result.type.dims)
    flow = _Flow()
    sides = [flow.start(lhs, asked.lhs), flow.start(rhs, asked.rhs)]
    givers = [step.graph_before.definer(operand) for operand in (lhs, rhs)]
    levels = [_Level("einsum", ids([root, *givers]), [], [(lhs, sides[0]), (rhs, sides[1])])]

    made = {role: ops[0] for role, ops in step.roles.items()}
    dot, sums = made["dot"], [made.get("lhs_sum"), made.get("rhs_sum")]
    if any(sums):
        levels.append(flow.reduce(dot.operands, sums, sides))
    levels.append(flow.dot(dot, *(tiles for _, tiles in levels[-1].values)))
    if transpose := made.get("transpose"):
        levels.append(flow.transpose(transpose, levels[-1].values[0][1]))
    flow.pass_roles_back()

    problems = [
        f"dot_general pairs {tile.label} with {tile.clash}, but only equal labels belong together."
        for tile in flow.tiles
        if tile.clash
    ]
    if (got := tuple(tile.label for tile in levels[-1].values[0][1])) != asked.result:
        problems.append(f"The result is {spelled(got)}, but the equation asks for {spelled(asked.result)}.")
    equation = parse_equation(text)
    roles = {tile.label: tile.role for tiles in sides for tile in tiles}
    written = (
        equation.lhs,
        equation.rhs,
        _implicit(asked.result) if equation.result is None else equation.result,
    )
    return {
        "terms": [[{"label": label, "role": roles.get(label, "")} for label in term] for term in written],
        "tiles": [asdict(tile) for tile in flow.tiles],
        "levels": [level.as_json() for level in levels],
        "problems": problems,
    }


def _implicit(result: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label if label.isalpha() else ELLIPSIS for label in result))


@dataclass
class _Level:
    """An op, the values that it yields, and the `sums` in which dimensions end."""

    name: str
    ops: list[int]
    attributes: list[Json]
    values: list[tuple[Value, list[_Tile]]]
    sums: list[_Tile] = field(default_factory=list)

    def as_json(self) -> Json:
        return {
            "name": self.name,
            "ops": self.ops,
            "attributes": self.attributes,
            "values": [
                {"name": str(v), "tiles": [tile.number for tile in tiles]} for v, tiles in self.values
            ],
            "sums": [tile.number for tile in self.sums],
        }


class _Flow:
    def __init__(self) -> None:
        self.tiles: list[_Tile] = []

    def start(self, operand: Value, labels: tuple[str, ...]) -> list[_Tile]:
        pairs = enumerate(zip(labels, operand.type.dims, strict=True), len(self.tiles))
        tiles = [_Tile(number, label, size) for number, (label, size) in pairs]
        self.tiles += tiles
        return tiles

    def follow(self, role: str, first: _Tile, *others: _Tile) -> _Tile:
        clash = next((other.label for other in others if other.label != first.label), "")
        sources = [tile.number for tile in (first, *others)]
        self.tiles.append(_Tile(len(self.tiles), first.label, first.size, role, sources, clash))
        return self.tiles[-1]

    def reduce(self, results: tuple[Value, ...], ops: list[Op | None], sides: list[list[_Tile]]) -> _Level:
        level = _Level("reduce", ids(ops), [], [])
        for name, result, op, tiles in zip(("lhs", "rhs"), results, ops, sides, strict=True):
            dims = op.ints("dimensions") if op else ()
            level.sums += [self.follow("summed", tiles[dim]) for dim in dims]
            level.values.append((result, [self.follow("free", tile) for tile in _without(tiles, dims)]))
            level.attributes += [_attribute(f"{name} dimensions", "summed", dims)] * bool(dims)
        return level

    def dot(self, op: Op, lhs: list[_Tile], rhs: list[_Tile]) -> _Level:
        numbers = op.attr("dot_dimension_numbers")
        batch, contracting = (
            [tuple(numbers.get(f"{side}_{kind}_dimensions", ())) for side in ("lhs", "rhs")]
            for kind in ("batching", "contracting")
        )
        kept, sums = (
            [self.follow(role, lhs[left], rhs[right]) for left, right in zip(*dims, strict=True)]
            for role, dims in (("batch", batch), ("contracting", contracting))
        )
        free = _without(lhs, batch[0] + contracting[0]) + _without(rhs, batch[1] + contracting[1])
        kept += [self.follow("free", tile) for tile in free]
        attributes = [
            _attribute("batching dims", "batch", *batch),
            _attribute("contracting dims", "contracting", *contracting),
        ]
        return _Level("dot_general", [op.id], attributes, [(op.result, kept)], sums)

    def transpose(self, op: Op, tiles: list[_Tile]) -> _Level:
        permutation = op.ints("permutation")
        moved = [self.follow(tiles[dim].role, tiles[dim]) for dim in permutation]
        attribute = _attribute("permutation", "", permutation)
        attribute["lists"] = [[{"dim": dim, "role": tiles[dim].role} for dim in permutation]]
        return _Level("transpose", [op.id], [attribute], [(op.result, moved)])

    def pass_roles_back(self) -> None:
        """A dimension has the role that it is given further down."""
        for tile in reversed(self.tiles):
            for source in tile.sources:
                self.tiles[source].role = tile.role


def _without(tiles: list[_Tile], dims: tuple[int, ...]) -> list[_Tile]:
    return [tile for dim, tile in enumerate(tiles) if dim not in dims]


def _attribute(name: str, role: str, *lists: tuple[int, ...]) -> Json:
    return {"name": name, "lists": [[{"dim": dim, "role": role} for dim in dims] for dims in lists]}
