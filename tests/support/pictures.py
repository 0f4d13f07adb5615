"""A step's picture, as a test reads it: the SVG that an export would hold at some time."""

import json
import re
import xml.etree.ElementTree as xml
from typing import NamedTuple

import hlo_viz as viz
from hlo_viz.draw.marks.canvas import HEIGHT, SMALLEST_TEXT, WIDTH, text_width
from hlo_viz.exporting.fonts import COMMON
from hlo_viz.views.server import TraceServer


class Word(NamedTuple):
    """One `text` element, in the picture's own units."""

    text: str
    size: float
    left: float
    right: float
    baseline: float
    opacity: float

    @property
    def top(self):
        return self.baseline - 0.72 * self.size


class Drawn:
    def __init__(self, subject, *arrays, passes=(), step=0, input=None):
        """`subject` is MLIR text, a module, a trace or a widget."""
        if hasattr(subject, "_server"):
            self.server, step = subject._server, subject.step
        else:
            subject = viz.parse(subject) if isinstance(subject, str) else subject
            trace = subject if isinstance(subject, viz.Trace) else viz.trace(subject, *passes)
            self.server = TraceServer(trace, arrays)
        self._trees = {}
        self.step = self.server.trace[step]
        self.picture, self.input = self.server.drawing(self.step.index, input, True)
        json.dumps(self.server.picture(self.step.index, input), allow_nan=False)

    @property
    def end(self):
        return 1 + len(self.picture.beats)

    def tree(self, time=1, **choices):
        key = time, *self.picture.chosen(choices).values()
        if key not in self._trees:
            self._trees[key] = xml.fromstring(self.picture.markup(time, choices))
        return self._trees[key]

    def words(self, time=1, **choices):
        return list(_words(self.tree(time, **choices), 0, 0, 1, 1))

    def text(self, time=1, **choices):
        return " | ".join(word.text for word in self.words(time, **choices))

    def assert_legible(self, time=1, **choices):
        """Each word that has fully appeared is large enough, on the sheet, and clear of the others."""
        words = [word for word in self.words(time, **choices) if word.opacity > 0.9]
        assert words
        # Any other character makes an SVG carry the whole font.
        assert set("".join(self.tree(time, **choices).itertext())) <= COMMON | {"\n"}
        for word in words:
            assert word.size >= SMALLEST_TEXT - 0.05, word
            assert word.left >= -1 and word.right <= WIDTH + 1, word
            assert 0.7 * word.size - 1 <= word.baseline <= HEIGHT, word
        words.sort(key=lambda word: word.top)
        for place, a in enumerate(words):
            for b in words[place + 1 :]:
                if a.baseline < b.top + 1:
                    break  # This word and all after it are below `a`.
                is_beside = min(a.right, b.right) - max(a.left, b.left) < 1
                assert is_beside or a == b, (a, b)


def _words(element, x, y, scale, opacity):
    opacity *= float(element.get("opacity", 1))
    if element.tag == "text":
        text = "".join([element.text or "", *(part.text or "" for part in element.findall("tspan"))])
        size = float(element.get("font-size")) * scale
        width = text_width(text, size)
        share = {"start": 0, "middle": 0.5, "end": 1}[element.get("text-anchor")]
        left = x + scale * float(element.get("x")) - share * width
        if "rotate" in element.get("transform", ""):  # Turned upright: only its thickness is held.
            left, width = x + scale * float(element.get("x")) - 0.72 * size, 0.72 * size
        if text.strip():
            yield Word(text, size, left, left + width, y + scale * float(element.get("y")), opacity)
        return
    if element.tag == "g":
        dx, dy, factor = map(float, re.findall(r"-?[\d.]+", element.get("transform", "0 0 1")))
        x, y, scale = x + scale * dx, y + scale * dy, scale * factor
    for child in element:
        yield from _words(child, x, y, scale, opacity)
