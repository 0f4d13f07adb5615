"""A module's text as a tree of its symbols, so that a dump of one of them can take its place.

It goes by the printer's indentation, and so holds for every dialect, in custom and generic syntax.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from ..ir.syntax import STRING

Key = tuple[str, str]
EMPTY_MODULE = "module {\n}\n"

_KIND = re.compile(r'\s*"?(?:builtin\.)?([\w.]*)')
_NAME = rf"[\w$.-]+|{STRING}"
_CUSTOM_NAME = re.compile(rf"\s*\w[^@({{\n]*@({_NAME})")
_GENERIC_NAME = re.compile(rf"\bsym_name = ({STRING})")
_REFERENCE = re.compile(rf"@({_NAME})")


class Outline:
    """One op. Only one that may hold symbols has `members`, which stand between its `head` and `tail`."""

    def __init__(self, text: str) -> None:
        self._text = text
        first, last = text[: text.find("\n")], text[text.rfind("\n", 0, -1) + 1 :]
        kind = _KIND.match(first)
        name = _CUSTOM_NAME.match(first) or _GENERIC_NAME.search(f"{first}\n{last}")
        self.kind = kind[1] if kind else ""
        self.name = name[1].strip('"') if name else ""
        self.is_function = self.kind.endswith(("func", "initializer"))
        self._indent = len(first) - len(first.lstrip(" "))
        has_members = first.endswith("{") and len(text) > len(first) + 1 and not self.is_function
        self.head, self.tail = (f"{first}\n", last) if has_members else (text, "")

    @property
    def key(self) -> Key:
        return self.kind, self.name

    @cached_property
    def members(self) -> list[Outline]:
        body = self._text[len(self.head) : len(self._text) - len(self.tail)]
        starts = [
            0,
            *(found.start() + 1 for found in re.finditer(rf"\n {{{self._indent + 2}}}[^ }}^]", body)),
        ]
        self._text = ""
        return [Outline(body[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True) if body]

    def text(self) -> str:
        return self._text or "".join([self.head, *(member.text() for member in self.members), self.tail])

    def references(self) -> set[str]:
        return {name.strip('"') for name in _REFERENCE.findall(self.text())}

    def walk(self) -> Iterator[Outline]:
        yield self
        for member in self.members:
            yield from member.walk()

    def places(self) -> Iterator[tuple[Outline, int]]:
        """Each op inside, at any depth, as its holder and its number there."""
        for number, member in enumerate(self.members):
            yield self, number
            yield from member.places()


class ModuleSoFar:
    """The module as the dumps so far have it."""

    def __init__(self, root: Outline) -> None:
        self.root = root

    @cached_property
    def _places(self) -> dict[Key, list[tuple[Outline, int]]]:
        places: dict[Key, list[tuple[Outline, int]]] = {}
        for holder, number in self.root.places():
            places.setdefault(holder.members[number].key, []).append((holder, number))
        return places

    def place_for(self, dumped: Outline) -> int | None:
        """Which of the ops of its name the dump is of, or None if it is of the whole module.

        A module inside the module is dumped just as the outer one is.
        """
        inner = [holder.members[number] for holder, number in self._places.get(dumped.key, ())]
        may_be_root = dumped.kind == "module" and (self.root.key == dumped.key or not inner)
        candidates = [self.root, *inner] if may_be_root else inner
        if not candidates:
            return 0
        found = _most_alike(dumped, candidates)
        return None if found is self.root else inner.index(found)

    def put(self, dumped: Outline, place: int | None) -> None:
        """Puts a dumped op in the place of its older self, or at the end if there is none of its name."""
        if place is None:
            self.root = dumped
        elif places := self._places.get(dumped.key):
            holder, number = places[min(place, len(places) - 1)]
            # Only in a module may the dialect of a module go unsaid.
            is_bare = dumped.head.startswith("module") and holder.kind != "module"
            holder.members[number] = Outline(f"builtin.{dumped.text()}") if is_bare else dumped
        else:
            self._places[dumped.key] = [(self.root, len(self.root.members))]
            self.root.members.append(dumped)
        if not dumped.is_function:
            vars(self).pop("_places", None)


def _most_alike(dumped: Outline, candidates: list[Outline]) -> Outline:
    if len(candidates) == 1:
        return candidates[0]
    symbols, lines = _traits(dumped)

    def likeness(candidate: Outline) -> list[float]:
        pairs = zip((symbols, lines), _traits(candidate), strict=True)
        return [len(a & b) / (len(a | b) or 1) for a, b in pairs]

    return max(candidates, key=likeness)


def _traits(op: Outline) -> tuple[set[str], set[str]]:
    symbols = {holder.members[number].name for holder, number in op.places()}
    return symbols, {re.sub(r"%\w+", "", line).strip() for line in op.text().split("\n")}
