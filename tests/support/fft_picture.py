"""The FFT's picture, as a test reads it."""

import re

from hlo_viz.draw.pictures.fft.style import TABS
from tests.support.pictures import Drawn

MEMORY, PLAN, LAYOUT, SIGNALS, TIMES = range(len(TABS))


class FftDrawn(Drawn):
    @property
    def notes(self):
        return " ".join(self.picture.notes)

    @property
    def is_rounding(self):
        return "peak: rounding" in self.text(tab=SIGNALS)

    @property
    def facts(self):
        """Each name's value and derivation."""
        titles = [title.text for tab in (PLAN, LAYOUT) for title in self.tree(tab=tab).iter("title")]
        found = filter(None, (re.fullmatch(r"(\w+) = (.*?): (.*)", title) for title in titles))
        return {each[1]: (each[2], each[3]) for each in found}

    def plot(self, title):
        return next(g for g in self.tree(tab=SIGNALS).iter("g") if g.findtext("text") == title)

    def stems(self, title):
        """The values of a plot's first curve."""
        return [_number(each.text.split(": ")[1]).real for each in self.plot(title).find("g").iter("title")]

    def probe(self, side, index, time=1):
        """An element's offset, and its first byte."""
        text = self.text(time, **{f"{side}_{axis}": each for axis, each in enumerate(index)})
        place = ("input", "output").index(side)
        offset, byte = re.findall(r"\| = (\d+), (?:re )?at byte (\d+)", text)[place]
        return int(offset), int(byte)

    def holds(self, side, index, time=1):
        words = self.words(time, **{f"{side}_{axis}": each for axis, each in enumerate(index)})
        middle = next(word.baseline for word in words if word.text == "Output")
        told = [
            w.text
            for w in words
            if w.text.startswith("holds") and (w.baseline > middle) == (side == "output")
        ]
        return _number(told[0].removeprefix("holds")) if told else None


def _number(text):
    return complex(re.sub("i$", "j", text.replace("−", "-").replace(" ", "")))
