"""The frames of some steps' animations, on one canvas."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..progress import with_progress
from .figure import Figure
from .sheets import Matter
from .steps import StepFigure

MAX_BEATS = 60
_FRAMES_PER_SLOT = 10
_FRAME_MS, _SLOT_PAUSE_MS, _STEP_PAUSE_MS = 60, 700, 1300
_BEAT_FRAME_MS = 120


def frames(steps: Sequence[StepFigure]) -> Iterator[tuple[Figure, int]]:
    """Each frame, with how many milliseconds it stays."""
    moments = [(step, *moment) for step in steps for moment in _moments(step)]
    matter = Matter(
        [step.heading for step in steps],
        [step.content(0) for step in steps],
        {words for _, _, words, _ in moments},
        [scene for step in steps for scene in step.scenes],
    )
    layout = steps[0].sheet.layout(matter)
    for step, time, words, milliseconds in with_progress(moments, "Painting frame"):
        yield layout.page(step.heading, step.content(time), words), milliseconds


def _moments(step: StepFigure) -> Iterator[tuple[float, str, int]]:
    """For each frame of a step, the time of its animation, its words, and how many milliseconds it stays."""
    yield 0, step.words, _STEP_PAUSE_MS
    if not step.is_animated:
        return
    total = _FRAMES_PER_SLOT * len(step.captions)
    for index in range(1, total + 1):
        pause = _STEP_PAUSE_MS if index == total else _SLOT_PAUSE_MS
        yield index / total, step.caption(index / total), _FRAME_MS if index % _FRAMES_PER_SLOT else pause
    beats = step.picture.beats if step.picture else []
    for start, beat in enumerate(islice(beats, MAX_BEATS), 1):
        count = max(beat["milliseconds"] // _BEAT_FRAME_MS, 1)
        yield from ((start + index / count, beat["caption"], _BEAT_FRAME_MS) for index in range(1, count + 1))
    if len(beats) > MAX_BEATS:
        yield 1 + MAX_BEATS, f"The film ends here, after {MAX_BEATS} of the run's {len(beats):,} moves.", 3000
