"""jit gives XLA only the arguments that a function uses, but a trace's `main` takes them all."""

from collections.abc import Iterator
from dataclasses import replace

from ..ir import Attribute, Module, Op, Region, Value, tensor
from ..ir.devices import PARTITIONED
from ..ir.syntax import quote, split_items
from ..ir.types import element_name, signature_text
from ..mlir.jit_call import JitCall
from ..mlir.reading.naming import ParsedText, UniqueNames
from ..rewrite.snapshot import Snapshot


def with_arguments_of(call: JitCall, snapshots: Iterator[Snapshot]) -> Iterator[Snapshot]:
    """The snapshots, each with a `main` that takes all of the call's arguments."""
    unused: dict[int, Value] | None = None
    for snapshot in snapshots:
        module = snapshot.module
        if not isinstance(module, Module):
            yield snapshot
            continue
        if unused is None:
            unused = _unused_arguments(call, module)
            module = replace(call.attached_to(module), next_id=module.next_id + len(unused))
        yield snapshot._replace(module=_taking(unused, module) if unused else module)


def _unused_arguments(call: JitCall, first: Module) -> dict[int, Value]:
    """A new value for each argument that XLA did not get, by its place among all the arguments."""
    used, unused, names = set(call.used_places), dict[int, Value](), UniqueNames()
    names.taken.update(value.name for value in first.functions["main"].regions[0].block.arguments)
    paths = call.argument_paths or [""] * len(call.argument_types)
    for place, (path, (shape, dtype)) in enumerate(zip(paths, call.argument_types, strict=True)):
        if place not in used:
            name = names.unique(ParsedText("", "").argument_name(f"loc({quote(path)})"), stem="unused")
            unused[place] = Value(first.next_id + len(unused), tensor(shape, element_name(dtype)), name)
    return unused


def _taking(unused: dict[int, Value], module: Module) -> Module:
    """The module with the `unused` arguments put into the signature of `main`."""
    main = module.functions["main"]
    block, attributes = main.regions[0].block, dict(main.attributes)
    arguments = list(block.arguments)
    if PARTITIONED in attributes:
        attributes.setdefault("arg_attrs", Attribute("[]"))
    notes = split_items(attributes["arg_attrs"].text[1:-1]) if "arg_attrs" in attributes else []
    for place, value in unused.items():
        arguments.insert(place, value)
        notes.insert(place, "{}")
    if "arg_attrs" in attributes:
        attributes["arg_attrs"] = Attribute(f"[{', '.join(notes)}]")
    types = ([value.type for value in values] for values in (arguments, block.terminator.operands))
    attributes["function_type"] = Attribute(signature_text(*types))
    body = Region((replace(block, arguments=tuple(arguments)),))
    properties = main.properties | (attributes.keys() & {"arg_attrs"})
    widened = replace(main, attributes=attributes, regions=(body,), properties=properties)
    return _replacing(main, widened, module)


def _replacing(old: Op, new: Op, module: Module) -> Module:
    top = module.op.regions[0].block
    members = replace(top, ops=tuple(new if op is old else op for op in top.ops))
    return replace(module, op=replace(module.op, regions=(Region((members,)),)))
