"""`viz.Picture`: what a rewrite's own picture is drawn with."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from ...errors import HloVizError
from ...ir import Op
from ..graph.scene import ADVANCE, columns
from .elements import NO_VALUE, Chosen, Mark, Value, markup
from .theme import palette

WIDTH, HEIGHT = 600, 400
# On a laptop a picture is drawn at nearly its own size, so this is about the least that can be read.
SMALLEST_TEXT = 11
DIMMED = 0.2

Control = Literal["point", "click", "slider", "number"]
Ops = Iterable[Op | int]


class Choice(TypedDict):
    """A whole number that the reader of a picture sets.

    `place` is the x, y and width of its control. `ops` are lit at each value, from `low` up.
    """

    name: str
    label: str
    control: Control
    low: int
    high: int
    value: int | None
    place: tuple[float, float, float] | None
    when: dict[str, tuple[int, int]]
    ops: list[list[int]]


class Beat(TypedDict):
    """One event of a run, which plays after the step."""

    caption: str
    milliseconds: int


class Shape(Mark):
    """A mark of a picture. It takes attributes as Python names, `stroke_width=2`, and colours by name."""

    __slots__ = ("_room",)

    def __init__(self, tag: str, **options: Any) -> None:
        super().__init__(tag, {})
        self._room: int | None = options.pop("characters", None)
        if key := options.pop("key", None):
            self.behaviour["key"] = {name: int(value) for name, value in key.items()}
        if when := options.pop("when", None):
            self.behaviour["when"] = _ranges(when)
        if ops := _ids(options.pop("ops", ())):
            self.behaviour["ops"] = ops
        if (seek := options.pop("seek", None)) is not None:
            self.behaviour["seek"] = seek
        if title := options.pop("title", None):
            self.children.append(Mark("title", {"text": title}))
        self.attributes = self._named(options)

    def _named(self, values: dict[str, Any]) -> dict[str, Value]:
        named: dict[str, Value] = {}
        for name, given in values.items():
            value = given.item() if isinstance(given, np.generic) else given
            if name in ("fill", "stroke") and value != "none":
                if value not in palette("light"):
                    raise HloVizError(f"{value!r} is not a colour: use one of {', '.join(palette('light'))}")
                value = f"var(--hv-{value})"
            elif name == "text":
                # SVG's text has one line, and a printed matrix has several.
                value = _cut(str(value).replace("\n", " "), self._room)
            elif name == "bold":
                name, value = "font_weight", "bold" if value else "normal"
            named[name.replace("_", "-")] = value
        return named


class Text(Shape):
    __slots__ = ()

    def span(self, text: str, **options: Any) -> Text:
        """Goes on with the line in another style, and returns the new part."""
        span = Text("tspan", text=text, **options)
        self.children.append(span)
        return span


class Group(Shape):
    """A mark that holds others. Each method adds a mark and returns it. `Picture` lists their options."""

    __slots__ = ()

    def group(self, x: float = 0, y: float = 0, **options: Any) -> Group:
        group = Group("g", x=x, y=y, **options)
        self.children.append(group)
        return group

    def rect(self, x: float, y: float, width: float, height: float, **options: Any) -> Shape:
        look = {"fill": "node", "stroke": "line"} | options
        return self._add("rect", x=x, y=y, width=width, height=height, **look)

    def circle(self, x: float, y: float, radius: float, **options: Any) -> Shape:
        return self._add("circle", cx=x, cy=y, r=radius, **{"fill": "node", "stroke": "line"} | options)

    def path(self, d: str, **options: Any) -> Shape:
        return self._add("path", d=d, **{"fill": "none", "stroke": "line"} | options)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 14,
        anchor: str = "middle",
        width: float | None = None,
        **options: Any,
    ) -> Text:
        """Adds a line, with its baseline at `y`. To fit `width` it shrinks while legible, and is then cut."""
        if width is not None:
            size = max(min(size, width / (ADVANCE * max(columns(text), 1))), SMALLEST_TEXT)
            options["characters"] = int(width / (ADVANCE * size) + 0.01)
        line = Text("text", x=x, y=y, text=text, font_size=size, text_anchor=anchor, **options)
        self.children.append(line)
        return line

    def paragraph(
        self, x: float, y: float, text: str, width: float, size: float = 12, **options: Any
    ) -> float:
        """Adds text wrapped to `width`. Returns the baseline of the line that would come next."""
        style = {name: value for name, value in options.items() if name != "anchor"}
        for line in textwrap.wrap(text, int(width / (ADVANCE * size))):
            self.text(x, y, line, size, options.get("anchor", "start"), **style)
            y += 1.3 * size
        return y

    def _add(self, tag: str, **options: Any) -> Shape:
        shape = Shape(tag, **options)
        self.children.append(shape)
        return shape


class Picture(Group):
    """A rewrite's own picture, 600 wide and 400 high. It plays in the widget, and goes into every export.

    It is shown at about that size, so keep text at 11 or more. The step plays from time 0 to 1, and each beat
    adds 1 to that.

    Every mark takes SVG's attributes, `bold`, and these options. `ops` are lit in the graph while the mark is
    pointed at. `key={"tile": 2}` makes it stand for a value of a choice, and with `when={"tile": 2}` it is
    drawn only then; a range will do too, or None for no value. A click on it moves the clock to `seek`, and
    `title` is its tooltip. A group also has a `scale`.

    `fill` and `stroke` name a colour of the theme: paper, holder, node, ink, soft, line, faint, matched,
    created, created-fill, erased, erased-fill, edge, edge-fill, chain, lit, or series0 to series7.

    `notes` are sentences to show under the picture. With `autoplay`, the beats follow the step unasked. A
    still export shows the time `poster`, and slides stop before it at each time in `stills`.
    """

    __slots__ = ("autoplay", "beats", "choices", "lit", "notes", "poster", "stills")

    def __init__(self) -> None:
        super().__init__("g", **{"class": "hv-picture"})
        self.beats: list[Beat] = []
        self.choices: dict[str, Choice] = {}
        self.lit: list[tuple[float, list[int]]] = []
        self.notes: list[str] = []
        self.stills: list[float] = []
        self.autoplay, self.poster = True, 1.0

    def beat(self, caption: str, milliseconds: int = 1000) -> float:
        """Adds one event of a run, such as a comparison. Returns the time at which it starts."""
        self.beats.append({"caption": caption, "milliseconds": milliseconds})
        return len(self.beats)

    def light(self, time: float, ops: Ops) -> None:
        """Lights these ops in the graph once `time` has passed, until a later call's time."""
        self.lit.append((round(time, 5), _ids(ops)))

    def choice(
        self,
        name: str,
        values: range,
        value: int | None = None,
        *,
        control: Control = "point",
        label: str = "",
        place: tuple[float, float, float] | None = None,
        when: Mapping[str, int | range | None] | None = None,
        ops: Iterable[Ops] = (),
    ) -> None:
        """Declares a whole number that the reader sets through the marks that have it in their `key`.

        With "point" it holds while the pointer is on such a mark, or after a click, and the other marks dim.
        With "click" it takes a click. "slider" and "number" also put that control at `place`, which is (x, y,
        width), and a "number" follows the pointer. `ops` has the ops to light for each value.
        """
        self.choices[name] = {
            "name": name,
            "label": label or name,
            "control": control,
            "low": values[0],
            "high": values[-1],
            "value": values[0] if value is None and control != "point" else value,
            "place": place,
            "when": _ranges(when or {}),
            "ops": [_ids(each) for each in ops],
        }

    def chosen(self, wanted: Chosen | None = None) -> dict[str, int | None]:
        """A value for each choice: the one wanted where that is among its values, and else its default."""
        values = {name: choice["value"] for name, choice in self.choices.items()}
        for name, value in (wanted or {}).items():
            choice = self.choices.get(name)
            if choice and value is not None and choice["low"] <= value <= choice["high"]:
                values[name] = value
        return values

    def lit_at(self, time: float, chosen: Chosen) -> list[int]:
        """The ids of the ops that are lit in the graph, at this time and under these choices."""
        past = [each for each in self.lit if each[0] < time]
        ops = list(max(past)[1]) if past else []
        for name, choice in self.choices.items():
            if (value := chosen[name]) is not None and choice["ops"]:
                ops += choice["ops"][value - choice["low"]]
        return ops

    def markup(self, time: float, wanted: Chosen | None = None) -> str:
        chosen = self.chosen(wanted)
        followed = {
            n: v for n, v in chosen.items() if v is not None and self.choices[n]["control"] == "point"
        }
        return markup([_dimmed(self, followed) if followed else self], time, chosen)

    def require_declared_choices(self) -> None:
        for mark in self.walk():
            formulas = mark.behaviour.get("formulas", {}).values()
            in_sums = (name for formula in formulas for _, terms in formula["sums"] for name in terms)
            for name in (*mark.behaviour.get("key", ()), *mark.behaviour.get("when", ()), *in_sums):
                if name not in self.choices:
                    raise HloVizError(f"a mark names the choice {name!r}: declare it with picture.choice")


def curve(x0: float, y0: float, x1: float, y1: float) -> str:
    """The path of a wire that leaves and arrives upright."""
    middle = (y0 + y1) / 2
    return f"M{x0:.1f} {y0:.1f}C{x0:.1f} {middle:.1f} {x1:.1f} {middle:.1f} {x1:.1f} {y1:.1f}"


def text_width(text: str, size: float) -> float:
    return ADVANCE * size * columns(text)


def _dimmed(mark: Mark, followed: Mapping[str, int]) -> Mark:
    if any(followed.get(name, value) != value for name, value in mark.behaviour.get("key", {}).items()):
        return Mark("g", {"opacity": DIMMED}, [mark])
    copy = Mark(mark.tag, mark.attributes, (_dimmed(child, followed) for child in mark.children))
    copy.behaviour = mark.behaviour
    return copy


def _ranges(when: Mapping[str, int | range | None]) -> dict[str, tuple[int, int]]:
    return {name: _lowest_and_highest(value) for name, value in when.items()}


def _lowest_and_highest(value: int | range | None) -> tuple[int, int]:
    if isinstance(value, range):
        return value.start, value.stop - 1
    if value is None:
        return NO_VALUE, NO_VALUE
    return int(value), int(value)


def _ids(ops: Ops) -> list[int]:
    return [op if isinstance(op, int) else op.id for op in ops]


def _cut(text: str, characters: int | None) -> str:
    return text if characters is None or len(text) <= characters else text[: max(characters - 1, 0)] + "…"
