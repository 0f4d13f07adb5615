"""A case as it turns into nested ifs, and the path of each index through it, before and after a step."""

import math

from ....ir.phrases import counted
from ....rewrite import Step
from ...graph.labels import value_label
from ...marks.canvas import WIDTH, Picture, text_width
from ...run import Run
from . import layout
from .branches import Nest
from .peel import Peel

_CHART_LEFT, _CHART_FOOT, _TALLEST_BAR = 134, 360, 23
_THUMB = 16
_MAX_NAMED_VALUES = 3


def draw(step: Step, run: Run) -> Picture:
    picture, peel = Picture(), Peel(step, run)
    places = layout.CaseLayout(peel)
    for x, title, state in ((1, "Before", peel.before), (WIDTH - layout.WIDTH - 1, "After", peel.after)):
        Nest(picture.group(x, 33), peel, places, moves=state is peel.after)
        for index, path in state.paths.items():
            score = picture.group(x + layout.WIDTH / 2, when={"index": index})
            score.text(0, 13, f"{title}: ", 14).span(counted(path.comparisons, "comparison"), bold=True)
            outcome = f"branch {peel.branches[path.branch].number}"
            if path.result:
                outcome += f" gives {path.result}"
            score.text(0, 27, outcome, 11, width=layout.WIDTH, fill="soft", title=outcome)
    _slider(picture, peel)

    hatched = "clamped before the case sees them" if peel.index.ops else "out of range"
    picture.notes.append(f"Bars count comparisons. Hatched indices are {hatched}.")
    if peel.own_index in peel.indices:
        picture.notes.append(f"The run has {peel.index.value} = {peel.own_index}, which is framed.")
    elif peel.own_index is not None:
        picture.notes.append(f"The run has {peel.index.value} = {peel.own_index}, which is off the scale.")
    if peel.given is None:
        picture.notes.append("The branches are entered, not computed.")
    elif peel.given:
        given = [f"{value} = {value_label(x, 24)}" for value, x in peel.given.items()][:_MAX_NAMED_VALUES]
        if run.used and run.used.is_made_up:
            given.append("made up")
        picture.notes.append(f"Run with {', '.join(given)}.")
    if len(places.rows) < len(peel.branches):
        picture.notes.append("Branches far from the one that peels off share a row.")
    return picture


def _slider(picture: Picture, peel: Peel) -> None:
    """Draws the slider, with a bar for each index that is as high as its comparisons after the step."""
    indices, name, foot = peel.indices, str(peel.index.value), _CHART_FOOT
    first, last = peel.branches[0].number, peel.branches[-1].number
    column = (WIDTH - _CHART_LEFT - 12) / len(indices)
    tick = max(text_width(str(index), 12) for index in indices) + 5
    stride = math.ceil(tick / column)
    # With no run to follow, the last branch is the one to see: each peel costs it one more comparison.
    start = last if peel.own_index is None else peel.own_index
    for place, (index, path) in enumerate(peel.after.paths.items()):
        comparisons, current = counted(path.comparisons, "comparison"), {"index": index}
        title = f"Index {index}: branch {first + path.branch}, after {comparisons}"
        bar = picture.group(_CHART_LEFT + (place + 0.5) * column, foot, key=current, title=title)
        is_hatched = path.operand != index or not first <= index <= last
        bar.rect(-column / 2, -25, column, 41, fill="holder" if is_hatched else "paper", stroke="none")
        if is_hatched:
            count = math.ceil(column / 7)
            lines = (f"M{(n / count - 0.5) * column:.1f} 0l{column / count:.1f} -25" for n in range(count))
            bar.path("".join(lines), stroke="line", stroke_opacity=0.6)
        height = _TALLEST_BAR * path.comparisons / max(last - first, 1)
        bar.rect(-0.3 * column, -height, 0.6 * column, height, fill="line", stroke="none")
        chosen = bar.group(when=current)
        chosen.rect(-0.3 * column, -height, 0.6 * column, height, fill="matched", stroke="none")
        chosen.rect(-column / 2, 0, column, 16 if stride == 1 else 2, fill="lit", stroke="matched")
        if index == peel.own_index:
            bar.rect(-column / 2, -25, column, 41, fill="none", stroke="ink", stroke_width=1.5)
        if index % stride == 0 and (len(indices) - place - 0.5) * column + 12 >= tick / 2:
            bar.text(0, 12.5, str(index), 12)
        readout, room = picture.group(2, foot, when=current), _CHART_LEFT - 10
        setting = f" = {index}"
        short = name if len(name + setting) <= 18 else name[: 17 - len(setting)] + "…"
        readout.text(0, 0, short + setting, 16, "start", room, bold=True, title=name)
        if peel.index.ops:
            is_clamped = path.operand != index
            fate, colour = (f"clamped to {path.operand}", "erased") if is_clamped else ("in range", "soft")
            readout.text(0, 17, fate, 13, "start", room, fill=colour, bold=is_clamped)
        if index == peel.own_index:
            readout.text(0, 34, "as in the run", 12, "start", room, fill="soft")
        elif peel.own_index is not None:
            readout.text(0, 34, f"the run has {peel.own_index}", 12, "start", room, fill="erased", bold=True)
    picture.path(f"M{_CHART_LEFT} {foot}h{column * len(indices):.1f}", pointer_events="none")
    picture.choice(
        "index",
        indices,
        min(max(start, indices[0]), indices[-1]),
        control="slider",
        label=f"The index, {name}",
        place=(_CHART_LEFT + (column - _THUMB) / 2, foot + 17, column * (len(indices) - 1) + _THUMB),
        ops=map(peel.ops_on_the_path, indices),
    )
