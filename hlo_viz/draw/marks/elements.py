"""SVG elements that change with time and with a reader's choices. Graphs and pictures are both made of them.

widgets/src/player.ts plays them in the browser, and a test holds its frames equal to `markup`'s.
"""

from __future__ import annotations

import html
import re
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NotRequired, Self, TypedDict

Value = float | str
Change = tuple[float, float, Value]
Chosen = Mapping[str, int | None]
# A constant, plus a factor for each of some choices.
Sum = tuple[float, dict[str, float]]

_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_POSE = {"x": 0, "y": 0, "scale": 1}
# What a "point" choice counts as while nothing is pointed at. None of its values is negative.
NO_VALUE = -1


class Track(TypedDict):
    """How one attribute changes with time. Each of `changes` is (start, end, value)."""

    first: Value
    changes: list[Change]


class ChosenText(TypedDict):
    """An attribute that follows the reader's choices.

    It is text with a number between each two `parts`. With a `table`, the one number picks the text.
    """

    parts: list[str]
    sums: list[Sum]
    table: NotRequired[list[str]]


class Behaviour(TypedDict, total=False):
    """All that makes a mark change or respond.

    `when` holds the lowest and highest value of each choice at which the mark is drawn.
    """

    tracks: dict[str, Track]
    formulas: dict[str, ChosenText]
    when: dict[str, tuple[int, int]]
    key: dict[str, int]
    ops: list[int]
    seek: float


class Animation(TypedDict):
    """Marks as the browser gets them, with a behaviour for each element that has `data-live`, in order."""

    markup: str
    behaviours: list[Behaviour]


class Mark:
    """An SVG element. Besides SVG's attributes, any mark has `text`, and a group has `x`, `y` and `scale`."""

    __slots__ = ("attributes", "behaviour", "children", "tag")

    def __init__(self, tag: str, attributes: dict[str, Value], children: Iterable[Mark] = ()) -> None:
        self.tag, self.attributes, self.children = tag, attributes, [*children]
        self.behaviour: Behaviour = {}

    def to(self, start: float, end: float, **values: Any) -> Self:
        """Eases to new values between two times. The numbers in a string, such as a path, blend too."""
        for name, value in self._named(values).items():
            first = self.attributes.setdefault(name, _unset(name, value))
            track = self.behaviour.setdefault("tracks", {}).setdefault(name, {"first": first, "changes": []})
            if isinstance(value, float):
                value = round(value, 3)
            insort(track["changes"], (round(start, 5), round(end, 5), value), key=itemgetter(0))
        return self

    def at(self, time: float, **values: Any) -> Self:
        """Takes new values as soon as `time` has passed."""
        return self.to(time, time, **values)

    def follow(self, name: str, template: str, *sums: Sum) -> Self:
        """Makes an attribute depend on choices.

        Each `{}` in `template` stands for one of `sums`, and a sum is `(constant, {choice: factor})`.
        """
        self.behaviour.setdefault("formulas", {})[name] = {"parts": template.split("{}"), "sums": list(sums)}
        return self

    def look_up(self, name: str, table: Sequence[str], place: Sum) -> Self:
        """Makes an attribute the entry of `table` that the choices pick, or empty past its end."""
        self.behaviour.setdefault("formulas", {})[name] = {"parts": [], "sums": [place], "table": list(table)}
        return self

    def walk(self) -> Iterator[Mark]:
        yield self
        for child in self.children:
            yield from child.walk()

    def values(self, time: float, chosen: Chosen) -> dict[str, Value]:
        """The mark's attributes at this time, under these choices."""
        values = dict(self.attributes)
        for name, track in self.behaviour.get("tracks", {}).items():
            values[name] = _value_at(track, time)
        for name, formula in self.behaviour.get("formulas", {}).items():
            totals = (_total(each, chosen) for each in formula["sums"])
            if "table" in formula:
                place, table = int(next(totals)), formula["table"]
                values[name] = table[place] if place < len(table) else ""
            else:
                values[name] = _filled(formula["parts"], totals)
        return values

    def is_chosen(self, chosen: Chosen) -> bool:
        for name, (low, high) in self.behaviour.get("when", {}).items():
            value = chosen[name]
            if not low <= (NO_VALUE if value is None else value) <= high:
                return False
        return True

    def _named(self, values: dict[str, Any]) -> dict[str, Value]:
        return values


def markup(marks: Iterable[Mark], time: float = 0, chosen: Chosen | None = None) -> str:
    """The SVG of these marks at one time."""
    parts = []
    for mark in marks:
        values = mark.values(time, chosen or {}) if mark.behaviour else mark.attributes
        if values.get("opacity") != 0 and ("when" not in mark.behaviour or mark.is_chosen(chosen or {})):
            inside = markup(mark.children, time, chosen) if mark.children else ""
            parts.append(element(mark.tag, values, inside))
    return "".join(parts)


def animation(marks: Sequence[Mark]) -> Animation:
    """All that the browser needs to draw any time, under any choices."""

    def live(mark: Mark) -> str:
        values = mark.attributes | {"data-live": ""} if mark.behaviour else mark.attributes
        return element(mark.tag, values, "".join(map(live, mark.children)))

    behaviours = [each.behaviour for mark in marks for each in mark.walk() if each.behaviour]
    return {"markup": "".join(map(live, marks)), "behaviours": behaviours}


def escape(text: str) -> str:
    return html.escape(text if text.isprintable() else _NOT_IN_XML.sub("\ufffd", text))


def number(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")


def eased(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)


def element(tag: str, values: Mapping[str, Value], inside: str) -> str:
    """Writes one SVG element. This is the one place where a user's text becomes markup."""
    if tag == "g" and not values.keys().isdisjoint(_POSE):
        values = dict(values)
        x, y, scale = [_spelt(values.pop(name, default)) for name, default in _POSE.items()]
        values["transform"] = f"translate({x} {y}) scale({scale})"
    attributes = text = ""
    for name, value in values.items():
        if name == "text" and tag == "title":
            # A tooltip is the one text that can have several lines.
            text = "&#10;".join(map(escape, str(value).splitlines()))
        elif name == "text":
            text = _spelt(value)
        else:
            attributes += f' {name}="{_spelt(value)}"'
    return f"<{tag}{attributes}>{text}{inside}</{tag}>"


@lru_cache(maxsize=8192)
def _spelt(value: Value) -> str:
    return escape(value) if isinstance(value, str) else number(value)


def _unset(name: str, like: Value) -> Value:
    """The value that an attribute has before it is first set."""
    if isinstance(like, str):
        return "" if name in ("text", "class") else "inherit"
    return 1 if name.endswith(("opacity", "scale", "stroke-width")) else 0


def _total(terms: Sum, chosen: Chosen) -> float:
    constant, factors = terms
    return constant + sum(factor * (chosen[name] or 0) for name, factor in factors.items())


def _value_at(track: Track, time: float) -> Value:
    changes = track["changes"]
    begun = bisect_left(changes, time, key=itemgetter(0))
    if not begun:
        return track["first"]
    start, end, new = changes[begun - 1]
    if time >= end:
        return new
    old = changes[begun - 2][2] if begun > 1 else track["first"]
    share = eased((time - start) / (end - start))
    if not isinstance(new, str):
        return float(old) + (new - float(old)) * share
    pieces = _NUMBER.split(new)
    ends = zip(map(float, _NUMBER.findall(str(old))), map(float, pieces[1::2]), strict=False)
    return _filled(pieces[::2], (a + (b - a) * share for a, b in ends))


def _filled(parts: Sequence[str], numbers: Iterable[float]) -> str:
    return parts[0] + "".join(number(each) + part for each, part in zip(numbers, parts[1:], strict=False))
