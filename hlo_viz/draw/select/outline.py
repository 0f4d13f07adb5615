"""A block's ops as their author thinks of them: by JAX's scopes, else by source lines, else in runs."""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from math import ceil

from ...ir import Block, Op, Value
from ...ir.nodes import free_values
from ...rewrite.changes import name_of

# What JAX wraps a scope in, and how a reader would say that.
_TRANSFORMS = {"jit": "{}", "pjit": "{}", "jvp": "{}", "vmap": "{}", "transpose": "{} (backward)"}
_UNNAMED = {"jvp": "forward", "transpose": "backward"}
_WRAPPED = re.compile(r"(\w+)\((.*)\)")
_SLASH = re.compile(r"/(?![^()]*\))")


@dataclass(eq=False)
class Group:
    """Ops of one block, or some whole `blocks`, that share a box. `id` is negative, unlike an op's.

    `parts` are the groups that it joins, if it only stands for a run of them. `level` is how many names of
    their ops' scopes or stacks it has used up.
    """

    id: int
    title: str
    ops: Sequence[Op]
    level: int = 0
    parts: Sequence[Item] = ()
    blocks: Sequence[Block] = ()
    python_lines: Mapping[tuple[str, int], str] = field(default_factory=dict, repr=False)
    outlines: dict[int, list[Item]] = field(default_factory=dict, repr=False)

    @cached_property
    def ids(self) -> frozenset[int]:
        return frozenset(op.id for op in self.ops)

    @cached_property
    def names(self) -> Counter[str]:
        """Of its ops at any depth. A run adds up its parts, since many runs are tried."""
        names = Counter(
            name_of(inner) for op in self._own_ops for inner in (op.walk() if op.regions else (op,))
        )
        for group in self._joined:
            names.update(group.names)
        return names

    @cached_property
    def inputs(self) -> list[Value]:
        if not self._joined:
            return free_values(self.ops)
        defined = {value for op in self.ops for value in op.results}
        taken = chain(free_values(self._own_ops), *(group.inputs for group in self._joined))
        return [value for value in dict.fromkeys(taken) if value not in defined]

    @property
    def _joined(self) -> list[Group]:
        return [part for part in self.parts if isinstance(part, Group)]

    @property
    def _own_ops(self) -> Sequence[Op]:
        return [part for part in self.parts if isinstance(part, Op)] if self.parts else self.ops

    def outline(self, most: int) -> list[Item]:
        """What it opens into: at most so many ops and groups."""
        if most not in self.outlines:
            self.outlines[most] = in_runs(
                self._named_parts if len(self.ops) > most or self.level < 1 else self.ops, most
            )
        return self.outlines[most]

    @cached_property
    def _named_parts(self) -> Sequence[Item]:
        return self.parts or _split(self, _scopes) or _split(self, _lines) or self.ops


Item = Op | Group


def group_id(*identity: object) -> int:
    """The same for the same group in every step, so that a reader's folds last."""
    return -1 - zlib.crc32(repr(identity).encode())


def ops_of(item: Item) -> Sequence[Op]:
    return item.ops if isinstance(item, Group) else (item,)


def in_runs(items: Sequence[Item], most: int) -> list[Item]:
    """Joins neighbours until no more than `most` are left. Lone ops and small groups give way first."""
    if len(items) <= most:
        return list(items)
    runs = list(_runs_of_ops(items)) if any(isinstance(item, Group) for item in items) else items
    if len(runs) > 3 * most:
        size = ceil(len(runs) / most)
        return [joined(runs[start : start + size]) for start in range(0, len(runs), size)]
    chunks = [[item] for item in runs]
    while len(chunks) > most:
        sizes = [sum(len(ops_of(item)) for item in (*a, *b)) for a, b in pairwise(chunks)]
        smallest = sizes.index(min(sizes))
        chunks[smallest] += chunks.pop(smallest + 1)
    return list(map(joined, chunks))


def joined(items: Sequence[Item]) -> Item:
    if len(items) == 1:
        return items[0]
    groups = [item for item in items if isinstance(item, Group)]
    titles = [group.title for group in groups if group.title]
    title = (
        " … ".join(dict.fromkeys([titles[0].split(" … ")[0], titles[-1].split(" … ")[-1]])) if titles else ""
    )
    ops, blocks = [op for item in items for op in ops_of(item)], [b for group in groups for b in group.blocks]
    return Group(group_id(items[0].id, items[-1].id), title, ops, parts=items, blocks=blocks)


@lru_cache(maxsize=4096)
def scope_names(scope: str) -> tuple[str, ...]:
    """`jit(f)/transpose(jvp(layer))/dense/add` is `f`, `layer (backward)`, `dense`."""
    return tuple(filter(None, map(_unwrapped, _SLASH.split(scope)[:-1])))


def _unwrapped(name: str) -> str:
    found = _WRAPPED.fullmatch(name)
    if not found or found[1] not in _TRANSFORMS:
        return name
    inner = "" if found[2] == "jvp()" else _unwrapped(found[2])
    return _TRANSFORMS[found[1]].format(inner) if inner else _UNNAMED.get(found[1], "")


def _runs_of_ops(items: Sequence[Item]) -> Iterator[Item]:
    run: list[Item] = []
    for item in items:
        if isinstance(item, Group):
            yield from [joined(run)] if run else []
            yield item
            run = []
        else:
            run.append(item)
    yield from [joined(run)] if run else []


def _scopes(op: Op) -> Sequence[object]:
    return scope_names(op.source.scope) if op.source else ()


def _lines(op: Op) -> Sequence[object]:
    """The op's Python call stack, from the outside in."""
    return _stack_lines(op.source.stack) if op.source and op.source.function else ()


@lru_cache(maxsize=4096)
def _stack_lines(stack: tuple[tuple[str, int], ...]) -> tuple[object, ...]:
    return tuple(frame[:2] for frame in reversed(stack))


def _split(group: Group, path_of: Callable[[Op], Sequence[object]]) -> list[Item]:
    """By the first name in which the ops' paths differ, in the order of the parts' middles."""
    paths = list(map(path_of, group.ops))
    distinct = set(paths)
    longest = max(map(len, distinct), default=0)
    level = next(
        (at for at in range(longest) if len({path[at] for path in distinct if at < len(path)}) > 1),
        longest - 1,
    )
    parts: defaultdict[object, list[Op]] = defaultdict(list)
    for op, path in zip(group.ops, paths, strict=True):
        parts[path[level] if 0 <= level < len(path) else op].append(op)
    if len(parts) in (1, len(group.ops)) or (path_of is _scopes and level < 1):
        return []
    items: list[Item] = []
    nameless = [name for name in parts if isinstance(name, Op)]
    for name, ops in parts.items():
        if not isinstance(name, Op):
            title = name if isinstance(name, str) else group.python_lines.get(name, f"line {name[1]}")  # type: ignore[call-overload,index]
            is_lone = len(ops) == 1 and path_of is _lines
            items.append(
                ops[0]
                if is_lone
                else Group(group_id(group.id, name), title, ops, 1, python_lines=group.python_lines)
            )
    # What no scope holds, such as an optimizer's update, still has its lines.
    by_line = (
        _split(Group(group.id, "", nameless, python_lines=group.python_lines), _lines)
        if path_of is _scopes and len(nameless) > 8
        else []
    )
    places = {op.id: place for place, op in enumerate(group.ops)}
    return sorted(
        [*items, *(by_line or nameless)], key=lambda item: places[ops_of(item)[len(ops_of(item)) // 2].id]
    )


def blocks_by_loop(blocks: Sequence[Block]) -> list[Item]:
    """A group for each block, and one around each run of blocks that a branch goes back over."""
    places = {block.id: place for place, block in enumerate(blocks)}
    loop_ends = {
        places[target]: place
        for place, block in enumerate(blocks)
        for op in block.ops[-1:]
        for target in op.successors
        if places[target] < place
    }

    def parts(start: int, stop: int, is_loop: bool) -> list[Item]:
        items: list[Item] = []
        place = start
        while place < stop:
            block, end = blocks[place], min(loop_ends.get(place, place) + 1, stop)
            if end - place == 1 or (is_loop and place == start):
                end = place + 1
                items.append(Group(group_id(block.id), f"^bb{place}", block.ops, blocks=[block]))
            else:
                run, title = blocks[place:end], f"loop ^bb{place} … ^bb{end - 1}"
                ops = [op for each in run for op in each.ops]
                items.append(Group(group_id("loop", block.id), title, ops, 0, parts(place, end, True), run))
            place = end
        return items

    return parts(0, len(blocks), False)
