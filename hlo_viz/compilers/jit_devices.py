"""Notes on each program of a compilation for many devices what HLO leaves out: the mesh, and its names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..ir import Attribute, Module, Op, Region, Type, Value
from ..ir.collectives import AXES, CAUSE, device_groups, kind_of
from ..ir.devices import MESH, PARTITIONED, SHARDING, SHARDING_WORDS, Mesh, Sharding
from ..ir.sharding_text import REPLICATED
from ..mlir.machine_code import Shardings
from ..rewrite.snapshot import Snapshot

_PARTITIONER = "spmd-partitioning"


def on_mesh(mesh: Mesh, compiled: Shardings | None, snapshots: Iterator[Snapshot]) -> Iterator[Snapshot]:
    """The snapshots with their notes. `compiled` has the machine code's shardings, if there is any."""
    notes = _Notes(mesh, compiled)
    for snapshot in snapshots:
        if isinstance(snapshot.module, Module):
            snapshot = snapshot._replace(module=notes.on_module(snapshot.module, snapshot.title))
        yield snapshot


class _Notes:
    def __init__(self, mesh: Mesh, compiled: Shardings | None) -> None:
        self.mesh, self.compiled = mesh, compiled
        self.whole_signature: Attribute | None = None
        self.is_partitioned = False
        # The reader uses an op again if it did not change, and matching counts on that.
        self.earlier: dict[Op, Op] = {}
        self.noted: dict[Op, Op] = {}
        self.words: dict[tuple[str, str, bool], str] = {}

    def on_module(self, module: Module, title: str) -> Module:
        self.main = module.functions["main"]
        signature = self.main.attributes["function_type"]
        self.whole_signature = self.whole_signature or signature
        if not self.is_partitioned and (title == _PARTITIONER or signature != self.whole_signature):
            self.is_partitioned, self.noted = True, {}
        self.earlier, self.noted = self.noted, {}
        root = self.on_op(module.op)
        return replace(
            module, op=replace(root, attributes={**root.attributes, MESH: self.mesh.as_attribute()})
        )

    def on_op(self, op: Op) -> Op:
        if not (op.regions or SHARDING in op.attributes or kind_of(op)):
            return op
        self.noted[op] = self.earlier.get(op) or self.rebuilt(op)
        return self.noted[op]

    def rebuilt(self, op: Op) -> Op:
        notes = self.of_main(op) if op is self.main else self.of_op(op)
        regions = tuple(
            Region(tuple(replace(block, ops=tuple(map(self.on_op, block.ops))) for block in region.blocks))
            for region in op.regions
        )
        properties = op.properties | (notes.keys() & {"arg_attrs", "res_attrs"})
        return replace(op, attributes={**op.attributes, **notes}, regions=regions, properties=properties)

    def of_op(self, op: Op) -> dict[str, Attribute]:
        notes = {}
        # The partitioner leaves some shardings behind, on ops that now make only a part.
        if len(op.results) == 1 and not self.is_partitioned:
            notes[SHARDING_WORDS] = self.in_words(op.attr(SHARDING, ""), op.result.type)
        if kind_of(op):
            groups = device_groups(op) or [list(range(self.mesh.size))]
            notes[AXES] = " and ".join(self.mesh.axes_of_groups(groups))
            # XLA gives a collective the source of the op that it was partitioning.
            notes[CAUSE] = op.source.scope.rpartition("/")[2] if op.source else ""
        return {name: Attribute.of(text) for name, text in notes.items() if text}

    def of_main(self, main: Op) -> dict[str, Attribute]:
        block = main.regions[0].block
        given = [notes.get(SHARDING, "") for notes in main.attr("arg_attrs", [{}] * len(block.arguments))]
        if not (self.is_partitioned and self.compiled):
            return {"arg_attrs": self.listed(given, block.arguments)} if any(given) else {}
        notes = {
            "arg_attrs": self.listed(self.compiled.arguments, block.arguments),
            "res_attrs": self.listed(self.compiled.results, block.terminator.operands),
        }
        return {name: each for name, each in notes.items() if each.value} | {PARTITIONED: Attribute("unit")}

    def listed(self, shardings: Sequence[str], values: Sequence[Value]) -> Attribute:
        entries: list[Mapping[str, str]] = []
        for text, value in zip(shardings, values, strict=True):
            notes = {SHARDING_WORDS: self.in_words(text, value.type), SHARDING: text}
            entries.append({name: note for name, note in notes.items() if note})
        return Attribute.of(entries)

    def in_words(self, text: str, type: Type) -> str:
        """A sharding as in "8x8 f32, dimension 0 over rows", after "of" once `type` is that of a part."""
        key = text, type.text, self.is_partitioned
        if key not in self.words:
            sharding = Sharding.parse(text, self.mesh.size)
            self.words[key] = ""
            if sharding and not sharding.counts and text != REPLICATED:
                self.words[key] = "replicated"
            elif sharding and sharding.counts and type.is_static and len(sharding.counts) == type.rank:
                shape = sharding.whole_shape(type.static_dims) if self.is_partitioned else type.static_dims
                words = f"{'x'.join(map(str, shape))} {type.element}, {sharding.words(self.mesh)}"
                self.words[key] = f"of {words}" if self.is_partitioned else words
        return self.words[key]
