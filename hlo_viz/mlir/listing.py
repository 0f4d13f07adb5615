"""MLIR's own rendering of a module, but with the value names that the pictures use, and each line's op."""

import re
from typing import NamedTuple

from jax.extend.mlir import ir

from ..ir import Module, Op
from ..ir.generic import to_generic
from ..ir.syntax import STRING
from .context import context_for

_CLOSING_TAG = re.compile(r' loc\("__(\d+)"\)$')
# A tag, a value named after a tag, a value of our generic form, or a string to be left alone.
_REPLACED = re.compile(rf'( loc\("__\d+"\))|%__(\d+)(?:_\d+)?([#:]\d+)?|%v(\d+)|{STRING}')
_LARGEST_CONSTANT = 64


class ListedLine(NamedTuple):
    text: str
    op_id: int


def listing(module: Module) -> list[ListedLine]:
    """The module's text, line by line, each line with the id of its op."""
    ops = {op.id: op for op in module.walk()} | {module.op.id: module.op}
    names = {value.id: str(value) for op in ops.values() for value in op.results}
    names |= {v.id: str(v) for op in ops.values() for block in op.blocks for v in block.arguments}

    def renamed(found: re.Match[str]) -> str:
        if found[1]:
            return ""
        if found[4]:
            return names.get(int(found[4]), found[0])
        if not found[2]:
            return found[0]
        tag = int(found[2])
        return _results(ops[tag], found[3] or "") if tag in ops else names.get(tag, found[0])

    lines, owners = [], {0: module.op.id}
    # An op's tag ends its last line, so its earlier lines are found from below, by their indentation.
    for line in reversed(_tagged_text(module).partition("\n{-#")[0].rstrip().split("\n")):
        indent = len(line) - len(line.lstrip())
        owners = {level: op_id for level, op_id in owners.items() if level <= indent}
        if tag := _CLOSING_TAG.search(line):
            owners[indent] = int(tag[1])
        owner = ops[owners[max(owners)]]
        lines.append(ListedLine(_REPLACED.sub(renamed, line) + _remark(line, owner), owner.id))
    return lines[::-1]


def _remark(line: str, op: Op) -> str:
    """A comment that names a `while`'s condition's arguments, as MLIR prints only those of its body."""
    if line.strip() != "cond {" or op.short_name != "while":
        return ""
    return f"  // takes them as {', '.join(map(str, op.regions[0].block.arguments))}"


def _results(op: Op, suffix: str) -> str:
    """The op's results as a listing names them. The suffix `:N` defines them all, and `#N` uses one."""
    if not suffix.startswith(":"):
        return str(op.results[int(suffix[1:] or 0)])
    group, is_grouped, _ = str(op.results[0]).partition("#")
    return group + suffix if is_grouped else ", ".join(map(str, op.results))


def _tagged_text(module: Module) -> str:
    generic = to_generic(module, tag_ids=True, resources=False)
    with context_for(generic):
        try:
            parsed = ir.Module.parse(generic)
        except ir.MLIRError:
            return generic
        text = parsed.operation.get_asm(
            large_elements_limit=_LARGEST_CONSTANT,
            enable_debug_info=True,
            use_local_scope=True,
            use_name_loc_as_prefix=True,
        )
        return str(text)
