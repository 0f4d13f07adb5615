"""Measures a text before MLIR sees it: its parser and printer recurse, and crash when the stack runs out."""

import re

import numpy as np

from ...errors import LimitError
from ...ir import MAX_NESTING
from ...ir.syntax import STRING

MAX_INPUT_BYTES = 256_000_000
# Locations of call stacks are chains of aliases, so these get more room than brackets do.
MAX_ALIAS_CHAIN = 1_000
_NOT_CODE = rf"{STRING}|//[^\n]*|->|<=|>=(?= ?[-\d(ds])"
_STRINGS_AND_COMMENTS = re.compile(_NOT_CODE.encode())
_OTHER_BYTES = bytes(set(range(256)) - set(b"()[]{}<>"))
# A region opens with `{` or `({`, and its ops have such brackets too. The lifter counts regions exactly.
_ROOM = {"[]": MAX_NESTING, "<>": MAX_NESTING, "{}": 2 * MAX_NESTING, "()": 2 * MAX_NESTING}
_ALIAS_DEFINITION = re.compile(r"^([#!][\w$-]+) ?=(.*)", re.M)
_ALIAS = re.compile(r"[#!][\w$-]+")


def require_size(size: int, filename: str) -> None:
    if size > MAX_INPUT_BYTES:
        raise LimitError(
            f"{filename} is larger than the limit of {MAX_INPUT_BYTES // 10**6} MB. Leave its constants "
            "out: pass weights as arguments, or print it with --mlir-elide-elementsattrs-if-larger=16"
        )


def require_shallow(text: str, filename: str) -> None:
    _require_shallow_brackets(text, filename)
    _require_modest_aliases(text, filename)


def _require_shallow_brackets(text: str, filename: str) -> None:
    if all(text.count(pair[0]) <= room for pair, room in _ROOM.items()):
        return
    brackets = np.frombuffer(
        _STRINGS_AND_COMMENTS.sub(b"", text.encode()).translate(None, _OTHER_BYTES), "u1"
    )
    for pair, room in _ROOM.items():
        steps = (brackets == ord(pair[0])).view("i1") - (brackets == ord(pair[1])).view("i1")
        depths = np.cumsum(steps, dtype=np.int32)
        if depths.size and (depths - np.minimum.accumulate(depths).clip(max=0)).max() > room:
            place = _first_too_deep(text, pair, room)
            raise LimitError(
                f"{filename}:{place}: regions or brackets nest deeper than the limit of {MAX_NESTING}"
            )


def _first_too_deep(text: str, pair: str, room: int) -> str:
    depth = at = 0
    for found in re.finditer(f"{_NOT_CODE}|[{re.escape(pair)}]", text):
        if found[0] == pair[0]:
            depth += 1
        elif found[0] == pair[1]:
            depth = max(depth - 1, 0)
        if depth > room:
            at = found.start()
            break
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    return f"{line}:{column}"


def _require_modest_aliases(text: str, filename: str) -> None:
    """Refuses aliases that nest too deeply or grow too large.

    An alias is written out at each use, so a short text can stand for a deep or an enormous one.
    """
    aliases: dict[str, tuple[int, int]] = {}
    for name, body in _ALIAS_DEFINITION.findall(text):
        parts = [aliases[used] for used in _ALIAS.findall(body) if used in aliases]
        depth = 1 + max((depth for depth, _ in parts), default=0)
        size = len(body) + sum(size for _, size in parts)
        if depth > MAX_ALIAS_CHAIN:
            raise LimitError(
                f"{filename}: the alias {name} nests deeper than the limit of {MAX_ALIAS_CHAIN:,}"
            )
        require_size(size, f"{filename}: written out, the alias {name}")
        aliases[name] = depth, size
    if aliases:
        uses = _ALIAS.findall(_ALIAS_DEFINITION.sub("", text))
        total = sum(aliases[name][1] for name in uses if name in aliases)
        if total > MAX_INPUT_BYTES:
            raise LimitError(
                f"{filename}: written out at each use, its aliases pass the limit of "
                f"{MAX_INPUT_BYTES // 10**6} MB. If they are locations, print it without debug info"
            )
