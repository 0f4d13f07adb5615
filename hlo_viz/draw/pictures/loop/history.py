"""A column of a loop's carried values for each iteration. The newest columns push the oldest out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....ir import Value
from ...graph.labels import Apart, type_label
from ...marks.canvas import HEIGHT, SMALLEST_TEXT, WIDTH, Picture, text_width
from ..common.changing_text import changing_text, fitting
from ..common.first_run import real_numbers
from .regions import YIELDED, state_label

_NAMES, _HEAD, _MAX_COLUMNS, _MAX_BARS = 100, 21, 6, 8
_GROWTH = 1.05 - YIELDED

# A value's names in the condition and in the body, and what it holds at the start and after each iteration.
Row = tuple[Value, Value, list[Any]]


def draw_history(picture: Picture, top: float, rows: Sequence[Row], apart: Apart) -> None:
    """Draws the table of carried values. The state after n iterations has appeared at time 1 + n."""
    if not rows:
        return
    labels = [[state_label(state, apart) for state in states] for *_, states in rows]
    every, states = {label for row in labels for label in row}, len(labels[0])
    widest = max(text_width(label, SMALLEST_TEXT) for label in every)
    count = min(states, _MAX_COLUMNS, int((WIDTH - _NAMES) / (widest + 14)))
    pitch, height = (WIDTH - _NAMES) / max(count, 3), min((HEIGHT - top - _HEAD) / len(rows), 110)
    size = fitting(every, pitch - 14, min(17, height / 2.6))
    bars = [_bars(value, held, pitch - 16, height - size - 9) for value, _, held in rows]

    table = picture.group(0, top)
    newest = table.rect(
        _NAMES + 2, 0, pitch - 4, _HEAD + len(rows) * height, rx=6, fill="holder", stroke="none"
    )
    strip = table.group(_NAMES + pitch / 2, 0)
    for at, (value, in_body, _) in enumerate(rows):
        y = _HEAD + (at + 0.5) * height
        table.path(f"M0 {y - height / 2:.1f}h{WIDTH}", stroke="faint")
        title = f"In the graph, the body calls it {in_body}"
        table.text(0, y - 1, str(value), min(16, height / 2.4), "start", _NAMES - 4, bold=True, title=title)
        table.text(0, y + 12, type_label(value.type), 11, "start", _NAMES - 4, fill="soft")
    for state in range(1, states):
        if state < count:
            newest.to(1 + state - _GROWTH, 1 + state, x=_NAMES + 2 + state * pitch)
        else:
            strip.to(1 + state - _GROWTH, 1 + state, x=_NAMES + (count - state - 0.5) * pitch)

    # A column that has left comes back for a later state, so a long run has no more marks than a short one.
    for first in range(min(count + 1, states)):
        column = strip.group(first * pitch, 0, opacity=int(first == 0))
        turns = range(first, states, count + 1)
        later = [(state + 0.5, state) for state in turns[1:]]
        for state in turns:
            if state:
                column.at(state + 0.5, x=state * pitch).to(1 + state - _GROWTH, 1 + state, opacity=1)
            if (pusher := state + count) < states:
                column.to(1 + pusher - _GROWTH, 1 + pusher - _GROWTH / 2, opacity=0)
        heads = [(time, f"after {state}") for time, state in later]
        changing_text(column, 0, 15, f"after {first}" if first else "start", heads, 13, pitch, fill="soft")
        for at, (texts, paths) in enumerate(zip(labels, bars, strict=True)):
            cell = column.group(0, _HEAD + at * height + 4)
            shape = cell.path(paths[first], fill="matched", stroke="none")
            for time, state in later:
                shape.at(time, d=paths[state])
            changing_text(cell, 0, height - 8, texts[first], [(t, texts[s]) for t, s in later], size, pitch)


def _bars(value: Value, states: list[Any], width: float, height: float) -> list[str]:
    """For each state, a path with a bar for each of its first elements, on one scale for the whole run."""
    firsts = [real_numbers(np.asarray(x).flat[:_MAX_BARS] if value.type.has_dtype else ()) for x in states]
    finite = [np.where(np.isfinite(numbers), numbers, 0) for numbers in firsts]
    scale = max(float(np.abs(numbers).max(initial=0)) for numbers in finite) or 1
    reach = height / 2 if any((numbers < 0).any() for numbers in finite) else height
    paths = []
    for numbers in finite:
        pitch = min(width / max(len(numbers), 1), 32)
        rises = [np.copysign(max(abs(number) / scale * reach, 1), -number or -1) for number in numbers]
        paths.append(
            "".join(
                f"M{(at - len(rises) / 2) * pitch + 1:.1f} {reach:.1f}v{rise:.1f}h{pitch - 2:.1f}v{-rise:.1f}"
                for at, rise in enumerate(rises)
            )
        )
    return paths
