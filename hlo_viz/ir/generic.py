"""Writes the IR in MLIR's generic form, which every MLIR version and dialect reads."""

from .attributes import write_entries
from .module import Module
from .nodes import Block, Op, Value
from .resources import resource_name, write_blobs
from .syntax import quote
from .types import signature_text

# The key under which an op keeps properties that are not a dictionary.
OPAQUE_PROPERTIES = ""


def to_generic(module: Module, *, tag_ids: bool = False, resources: bool = True) -> str:
    """The module's text in generic form.

    With `tag_ids`, each op and argument gets `loc("__ID")`, which MLIR carries along. Without `resources`,
    the text lacks the numbers of each `dense_resource`, which may be a model's weights.
    """
    writer = _GenericWriter(tag_ids)
    writer.op(module.op)
    if resources:
        writer.parts.append(module.resources or write_blobs(writer.blobs))
    return "".join(writer.parts)


def _name(value: Value) -> str:
    return f"%v{value.id}"


class _GenericWriter:
    def __init__(self, tag_ids: bool) -> None:
        self.parts: list[str] = []
        self.tag_ids = tag_ids
        self.blobs: dict[str, bytes] = {}

    def tag(self, id: int) -> str:
        return f' loc("__{id}")' if self.tag_ids else ""

    def op(self, op: Op) -> None:
        write = self.parts.append
        if op.results:
            write(", ".join(map(_name, op.results)) + " = ")
        write(f"{quote(op.name)}({', '.join(map(_name, op.operands))})")
        if op.successors:
            write("[" + ", ".join(f"^bb{block}" for block in op.successors) + "]")
        for entry in op.attributes.values():
            if entry.blob is not None and (resource := resource_name(entry.text)):
                self.blobs[resource] = entry.blob
        properties = {name: entry for name, entry in op.attributes.items() if name in op.properties}
        if properties:
            write(f" <{properties.get(OPAQUE_PROPERTIES) or write_entries(properties)}>")
        for index, region in enumerate(op.regions):
            write(", {\n" if index else " ({\n")
            for block in region.blocks:
                self.block(block)
            write("})" if index == len(op.regions) - 1 else "}")
        if len(properties) < len(op.attributes):
            others = {name: entry for name, entry in op.attributes.items() if name not in properties}
            write(" " + write_entries(others))
        write(f" : {signature_text((v.type for v in op.operands), op.result_types)}{self.tag(op.id)}\n")

    def block(self, block: Block) -> None:
        arguments = ", ".join(f"{_name(v)}: {v.type}{self.tag(v.id)}" for v in block.arguments)
        self.parts.append(f"^bb{block.id}({arguments}):\n")
        for op in block.ops:
            self.op(op)
