"""Makes smaller programs out of a program's ops. Each starts at `@main`, with its `arguments`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import count

from ..ir import FUNCTIONS, Attribute, Block, Module, Op, Region, Value
from ..ir.nodes import free_values
from ..ir.syntax import STRING
from ..ir.types import signature_text
from ..mlir.reading.naming import UniqueNames
from .copying import Copier, with_blocks
from .values import ValuesSeen

_REFERENCE = re.compile(rf"@([\w$.-]+|{STRING})")
# Calls that nest deeper, as those of a recursion do, stay calls.
_DEEPEST_CALL = 16
_MOST_INLINED_OPS = 100_000


def body_of(module: Module) -> Block:
    return module.functions["main"].regions[0].block


def starting_at(module: Module, name: str) -> Module:
    """The function as `@main`, with only what it refers to."""
    function = module.functions[name]
    attributes = {key: each for key, each in function.attributes.items() if key != "sym_visibility"}
    return _with_main(module, replace(function, attributes=attributes | {"sym_name": Attribute.of("main")}))


def cut(module: Module, block: Block, kept: Collection[int], seen: ValuesSeen | None) -> Module:
    """A program of some ops of a block, by id.

    What they take from outside becomes arguments, with the values `seen`. The results are those that the
    block gave, and whatever none of the ops uses.
    """
    ops = [op for op in block.ops[:-1] if op.id in kept]
    used = {value for op in ops for value in free_values([op])}
    handed_on = set(block.terminator.operands)
    handed_on.update(
        v for op in block.ops if op.id not in kept for v in free_values([op]) if v.type.kind == "memref"
    )
    results = tuple(value for op in ops for value in op.results if value in handed_on or value not in used)
    ids, arguments = count(module.next_id), tuple(free_values(ops))
    body = Block(next(ids), arguments, (*ops, Op(next(ids), "func.return", results)))
    signature = signature_text((v.type for v in arguments), (v.type for v in results))
    attributes = {"function_type": Attribute(signature), "sym_name": Attribute.of("main")}
    main = Op(next(ids), "func.func", (), (), attributes, (Region((body,)),), (), frozenset(attributes))
    arrays = () if seen is None else seen.arguments(ops, arguments)
    return replace(_with_main(module, main), next_id=next(ids), arguments=arrays)


def without(module: Module, gone: Collection[int]) -> Module | None:
    """The program less some ops at any depth, by id. Their users take a value of the same type from above."""
    stand_ins: dict[Value, Value] = {}

    def shorter(block: Block) -> Block:
        above = {value.type: value for value in block.arguments}
        for op in block.ops:
            if op.id in gone:
                near = above | {value.type: stand_ins.get(value, value) for value in reversed(op.operands)}
                stand_ins.update((value, near[value.type]) for value in op.results if value.type in near)
            else:
                above.update((value.type, value) for value in op.results)
        return replace(block, ops=tuple(op for op in block.ops if op.id not in gone))

    root = with_blocks(module.op, shorter).substitute(stand_ins)
    smaller = replace(module, op=root)
    return None if free_values([root]) else _with_main(smaller, smaller.functions["main"])


def inlined(module: Module) -> Module:
    """The program with each function's body in place of its calls. The first copy of an op keeps its id."""
    ids, taken, names = count(module.next_id), set[int](), UniqueNames()
    results: dict[Value, Value] = {}

    def copy_of(callee: Op, call: Op) -> Iterator[Op]:
        block, numbers = callee.regions[0].block, defaultdict[int, int](ids.__next__)
        if callee.id not in taken:
            taken.add(callee.id)
            numbers.update((op.id, op.id) for op in callee.walk())
        copier = Copier(numbers.__getitem__, dict(zip(block.arguments, call.operands, strict=True)))
        *ops, end = map(copier.copy, block.ops)
        results.update(zip(call.results, end.operands, strict=True))
        return iter(ops)

    def spliced(block: Block) -> Block:
        ops: list[Op] = []
        for op in block.ops:
            callee = module.functions.get(op.attr("callee")) if op.name == "func.call" else None
            is_plain = callee and len(callee.regions[0].blocks) == 1 and op.attr("callee") != "main"
            if callee and is_plain:
                ops += copy_of(callee, op)
            else:
                ops.append(op)
        return replace(block, ops=tuple(ops))

    main = module.functions["main"]
    for _ in range(_DEEPEST_CALL):
        ops = list(main.walk())
        if len(ops) > _MOST_INLINED_OPS or not any(op.name == "func.call" for op in ops):
            break
        main = with_blocks(main, spliced)
        main = main.substitute({value: _final_value(results, value) for value in results})
    renamed = Copier(lambda id: id, rename=lambda name: names.unique(name.partition("#")[0])).copy(main)
    return replace(_with_main(module, renamed), next_id=next(ids))


def neighbourhoods(block: Block, centre: Collection[int]) -> Iterator[set[int]]:
    """Ever larger sets of the block's ops around some, by id. Each has the constants that its ops take."""
    definers = {value: op for op in block.ops for value in op.results}
    inputs = {op.id: [definers[v] for v in free_values([op]) if v in definers] for op in block.ops[:-1]}
    near, fixed = defaultdict[int, set[int]](set), dict[int, set[int]]()
    for op in block.ops[:-1]:
        takes_no_argument = not op.regions and len(inputs[op.id]) == len(op.operands)
        if (
            takes_no_argument
            and op.info.effects == "none"
            and all(each.id in fixed for each in inputs[op.id])
        ):
            fixed[op.id] = {op.id}.union(*(fixed[each.id] for each in inputs[op.id]))
        for each in inputs[op.id]:
            near[op.id].add(each.id)
            if each.id not in fixed:
                near[each.id].add(op.id)
    kept, offered = set(centre) & inputs.keys(), 0
    while kept:
        wider = kept.union(*(near[id] for id in kept))
        if len(kept) >= 2 * offered or wider == kept:
            offered = len(kept)
            yield kept.union(*(fixed.get(each.id, ()) for id in kept for each in inputs[id]))
        if wider == kept:
            return
        kept = wider


def _final_value(results: dict[Value, Value], value: Value) -> Value:
    while value in results:
        value = results[value]
    return value


def _with_main(module: Module, main: Op) -> Module:
    """The module with this function as `@main`. Other functions and globals stay if it refers to them."""
    top = module.op.regions[0].block
    others = [op for op in top.ops if _name(op) != "main"]
    named = {_name(op): op for op in others if op.name in FUNCTIONS or op.name.endswith("global")}
    needed: set[str] = set()
    pending = [main]
    while pending:
        for name in _references(pending.pop()) & named.keys() - needed:
            needed.add(name)
            pending.append(named[name])
    members = [op for op in others if _name(op) in needed or _name(op) not in named]
    root = replace(module.op, regions=(Region((replace(top, ops=(*members, main)),)),))
    return replace(module, op=root, argument_paths=(), result_paths=())


def _name(member: Op) -> str:
    return str(member.attr("sym_name", ""))


def _references(outer: Op) -> set[str]:
    texts: Sequence[str] = [attribute.text for op in outer.walk() for attribute in op.attributes.values()]
    return {name.strip('"') for text in texts if "@" in text for name in _REFERENCE.findall(text)}
