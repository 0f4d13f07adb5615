"""Walks through the recorded run: an op runs as it appears in the step, and again in a beat of its own."""

from collections.abc import Callable
from typing import Any

from ....ir import Op
from ....passes.fft import CHAIN
from ...marks.canvas import HEIGHT, WIDTH, Group, Picture, Shape, text_width
from ...run import Run
from .running import FftRun, ops_to_run
from .style import BOTTOM, LEFT, LINE, RIGHT, SMALL, TOP, brief

_BEAT_MS = 900
_FADE = 0.03
_NOTHING_YET = "No op has run yet."


class Cursor:
    """Tells how many ops have run at each time.

    The output is filled once `filled` ops have run, and final once `finished` have.
    """

    def __init__(self, picture: Picture, run: Run, ran: FftRun | None) -> None:
        self._picture, self._ran, self._is_timed = picture, ran, run.is_live
        step, timeline = run.step, run.timeline
        self._ops = ops = ops_to_run(step) if ran else ()
        self.finished = len(ops)
        executed = step.roles.get("executed", ())
        self.filled = next((done for done, op in enumerate(ops, 1) if op in executed), self.finished)

        # Each is a time, and how many ops have run after it.
        self._moments = [(-1.0, 0)]
        for done, op in enumerate(ops, 1):
            start, end = timeline.span(timeline.slot_of(op))
            together = [other for other in ops if timeline.slot_of(other) == timeline.slot_of(op)]
            self._moments.append((start + (end - start) * together.index(op) / len(together), done))
        self._captions = [_NOTHING_YET, *(f"{op.name} → {self._outcome(op)}" for op in ops)] if ops else []
        beats = [picture.beat(caption, _BEAT_MS) for caption in self._captions]
        self._moments += [(time, done) for done, time in enumerate(beats)]
        self._ends = [time + 1 for time in beats]
        for time, done in self._moments:
            picture.light(time, ops[done - 1 : done] if done else ())
        picture.light(0.999, ())
        picture.autoplay = False

    def show(self, mark: Shape, first: int, stop: int | None = None, otherwise: float = 0) -> None:
        """Shows a mark while from `first` up to `stop` ops have run."""
        shown = range(first, self.finished + 1 if stop is None else stop)
        self._vary(mark, lambda done: {"opacity": 1 if done in shown else otherwise}, _FADE)

    def draw_chips(self) -> None:
        bar = self._picture.group(0, BOTTOM + 2)
        bar.rect(0, 0, WIDTH, HEIGHT - BOTTOM - 2, rx=3, fill="holder", stroke="none")
        labels = [str(op.result) if op.results else op.name for op in self._ops]
        room = RIGHT - LEFT - 7 * len(labels)
        if text_width("".join(labels), SMALL) > room:
            labels = [label.lstrip("%").rstrip("_0123456789") for label in labels]
        x: float = LEFT
        for done, (op, label) in enumerate(zip(self._ops, labels, strict=True), 1):
            width = text_width(label, SMALL) + 5
            edge = {"stroke": "chain", "stroke_width": 2} if _waits(op) else {}
            self._target(bar, done, x, 3, width, 17, **edge).text(width / 2, 12.5, label, SMALL)
            x += width + 2
        status = bar.text(LEFT, 33, "", SMALL, "start", RIGHT - LEFT)
        self._vary(status, lambda done: {"text": self._captions[done]})

    def draw_times(self, sheet: Group) -> None:
        assert self._ran
        seconds = {id: record.seconds for id, record in self._ran.records.items() if self._is_timed}
        height = min((BOTTOM - TOP - 2 * LINE) / len(self._ops), 40)
        for done, op in enumerate(self._ops, 1):
            y, middle = TOP + (done - 1) * height, height / 2 - 1
            row = self._target(sheet, done, LEFT, y, RIGHT - LEFT, height - 1, stroke="faint")
            name = f"{op.result} = {op.name}" if op.results else op.name
            row.text(18, middle - 2, name, SMALL, "start", 380, bold=True)
            row.text(18, middle + 10, self._outcome(op), SMALL, "start", 570, fill="soft")
            if _waits(op):
                row.text(9, middle - 2, "◆", SMALL, fill="chain")
            if op.id in seconds:
                length = 125 * seconds[op.id] / (max(seconds.values()) or 1)
                row.rect(400, middle - 10, max(length, 1), 8, fill="matched", stroke="none")
                row.text(588, middle - 2, _duration(seconds[op.id]), SMALL, "end")
        note = (
            f"One run, timed with {self._ran.clock}. Copies between host and device are left out."
            if seconds
            else "Times are measured for runtime calls, in a live notebook."
        )
        if any(map(_waits, self._ops)):
            note += " ◆ marks an op that waits for the chain, as does a thick outline below."
        sheet.paragraph(LEFT, TOP + height * len(self._ops) + 11, note, RIGHT - LEFT, SMALL, fill="soft")

    def _target(
        self, parent: Group, done: int, x: float, y: float, width: float, height: float, **edge: Any
    ) -> Group:
        """Draws a box that stands for an op. A click on it runs up to that op."""
        op = self._ops[done - 1]
        target = parent.group(x, y, ops=[op], seek=self._ends[done], title=f"Run up to {op.name}")
        box = target.rect(0, 0, width, height, rx=3, **edge)
        self._vary(box, lambda now: {"fill": "lit" if now == done else "node"})
        self.show(target, done, otherwise=0.5)
        return target

    def _vary(self, mark: Shape, look: Callable[[int], dict[str, Any]], duration: float = 0) -> None:
        last = None
        for time, done in self._moments:
            if look(done) != last:
                last = look(done)
                mark.to(time, time + duration, **last)

    def _outcome(self, op: Op) -> str:
        record = self._ran.records.get(op.id) if self._ran else None
        return record.description if record else f"NumPy has filled {op.operands[1]}: no runtime call yet"


def _waits(op: Op) -> bool:
    return any(value.type.text == CHAIN for value in op.operands)


def _duration(seconds: float) -> str:
    # At three digits, 0.9995 rounds to 1.
    if seconds >= 0.9995:
        return f"{brief(seconds)} s"
    if seconds >= 0.9995e-3:
        return f"{brief(seconds * 1e3)} ms"
    return f"{brief(seconds * 1e6)} µs"
