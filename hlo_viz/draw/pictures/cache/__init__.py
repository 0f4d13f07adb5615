"""A loop nest before and after a step: its arrays, lit in the order of access, and a model of a cache."""

from collections.abc import Sequence

from ....errors import HloVizError
from ....execute.accesses import Accesses, accesses_of, first_accesses
from ....execute.arguments import default_entry
from ....ir import Module
from ....ir.memory_accesses import LOADS, STORES
from ....ir.phrases import counted
from ....options import offering
from ....passes.common import listed
from ....rewrite import Step
from ...marks.canvas import SMALLEST_TEXT, WIDTH, Picture
from ...run import Run
from .grids import MAX_SIDE, BufferGrid
from .plots import draw_by_tile, draw_totals
from .replay import Model, Replay, beat_ends
from .side import HIT, MISS, SIDE_WIDTH, CacheSide

_LOOPS = ("affine.for", "affine.parallel", "scf.for", "scf.parallel", "scf.forall")
# Where these are, an address or a branch may depend on the numbers in the arrays.
_READING_DATA = ("cmpf", "fptosi", "fptoui", "bitcast")
_COMPARED = 2_000
_MAX_ARRAYS, _PER_LINE, _FEWEST_LINES, _MOST_LINES = 3, 4, 4, 32
_KEY_TOP, _PLOTS_TOP = 287, 306


def suits(step: Step) -> bool:
    """Whether the step changes the order of accesses. Where loops changed, the start of a run tells."""
    changed = (*step.created, *step.erased, *step.matched)
    if not any(op.name in (*_LOOPS, *LOADS, *STORES) for op in changed):
        return False
    if (entry := _entry(step)) is None or entry not in step.after.functions:
        return False
    try:
        before, after = (first_accesses(module, entry, _COMPARED) for module in (step.before, step.after))
    except HloVizError:
        before = after = Accesses()
    if not (before.order and after.order):
        return _needs_input(step.before, entry) and _is_nested_otherwise(step)
    if _addresses(before) != _addresses(after):
        return True
    # A long nest that was left alone may have come first.
    reached = {access.op_id for access in before.order}
    has_seen_a_change = any(
        inner.id in reached for op in step.erased if op.name in _LOOPS for inner in op.walk()
    )
    return len(before.order) >= _COMPARED - 1 and not has_seen_a_change and _is_nested_otherwise(step)


def draw(step: Step, run: Run) -> Picture:
    """Plays the runs before and after the step side by side.

    A lab's settings hold its `cache`, `tile` and `misses_by_tile`, and by step its `runs` and `notes`.
    """
    picture, runs = Picture(), run.settings.get("runs", {}).get(step.index) or _runs(step, run)
    model = run.settings.get("cache") or _model_for(runs[0])
    ends = beat_ends(max(len(each.order) for each in runs))
    replays = [Replay(each, model, ends) for each in runs]
    size = f"{counted(model.lines, 'line')} of {model.line} bytes"
    heading = f"A model of a cache: {size}. The least recently used line makes room."
    picture.text(WIDTH / 2, 13, heading, SMALLEST_TEXT, width=WIDTH - 4, fill="soft")
    before, after = (
        CacheSide(picture.group(left, 20), title, replay, _most_used(replay))
        for left, title, replay in zip((2, WIDTH - 2 - SIDE_WIDTH), ("Before", "After"), replays, strict=True)
    )
    before.draw_paths()
    after.bend_paths(before, until=run.timeline.span(0)[1])
    for number, end in enumerate(ends):
        count = end - (ends[number - 1] if number else 0)
        time = picture.beat(_caption(replays, number, end, count, ends[-1]), 260 if count == 1 else 130)
        picture.light(time, [moment.last.op_id for moment in replays[1].moments[number : number + 1]])
        for side in before, after:
            side.show(number, time)
    picture.poster = 1 + len(ends)
    picture.stills += [beat + 2 for beat in sorted(replays[0].firsts())]
    _draw_key(picture)
    by_tile = run.settings.get("misses_by_tile")
    draw_totals(picture.group(2, _PLOTS_TOP), replays, ends, SIDE_WIDTH if by_tile else WIDTH - 4)
    if by_tile:
        draw_by_tile(
            picture.group(WIDTH - 2 - SIDE_WIDTH, _PLOTS_TOP), by_tile, run.settings["tile"], SIDE_WIDTH
        )
    picture.notes += run.settings.get("notes", {}).get(step.index, [])
    picture.notes += _notes(replays, [*before.grids.values(), *after.grids.values()])
    if not step.rule:  # The slides of a compiler's pass have the notes, and no captions.
        picture.notes.append(picture.beats[-1]["caption"])
    if "cache" not in run.settings:
        options = f"size={model.lines * model.line}, line={model.line}"
        picture.notes.append(f"The counts are those of viz.cache_misses with {options}.")
    return picture


def _entry(step: Step) -> str | None:
    """The function to run: the default one, or else the first that the step changed."""
    functions = step.after.functions
    changed = (name for name, op in step.before.functions.items() if functions.get(name, op) is not op)
    return default_entry(step.before) or next(changed, None)


def _addresses(accesses: Accesses) -> list[tuple[int, int, bool]]:
    """A run's accesses. Buffers are numbered as they are first touched, so an unused one is no change."""
    numbers: dict[int, int] = {}
    return [(numbers.setdefault(a.buffer, len(numbers)), a.byte, a.is_store) for a in accesses.order]


def _is_nested_otherwise(step: Step) -> bool:
    """Whether both sides have loops and accesses, but nest them otherwise. It decides where a run can't."""
    sides = [list(module.walk()) for module in (step.before, step.after)]
    if not all(any(op.name in (*LOADS, *STORES) for op in ops) for ops in sides):
        return False
    loops = ([op for op in ops if op.name in _LOOPS] for ops in sides)
    before, after = ([sum(inner.name in _LOOPS for inner in op.walk()) for op in each] for each in loops)
    return bool(before and after) and before != after


@offering()
def _runs(step: Step, run: Run) -> list[Accesses]:
    """The accesses before and after the step. The arguments are zeros, unless their numbers can matter."""
    entry, arrays = _entry(step), ()
    if entry is not None and _needs_input(step.before, entry) and (given := next(run.inputs(), None)):
        entry, arrays = given.entry, given.arrays
    runs = [accesses_of(module, arrays, entry) for module in (step.before, step.after)]
    if not all(each.order for each in runs):
        raise HloVizError("The run makes no loads or stores.")
    return runs


def _needs_input(module: Module, entry: str) -> bool:
    types = [value.type for value in module.functions[entry].regions[0].block.arguments]
    are_floats = all(type.is_static and type.element.startswith(("f", "bf", "complex")) for type in types)
    return not are_floats or any(op.short_name in _READING_DATA for op in module.walk())


def _model_for(accesses: Accesses) -> Model:
    """A cache that is as small beside these arrays as a real one is beside real ones: a line for each row."""
    longest = max((size for buffer in accesses.buffers for size in buffer.shape), default=1)
    element = max(buffer.itemsize for buffer in accesses.buffers)
    return Model(min(max(longest, _FEWEST_LINES), _MOST_LINES), _PER_LINE * element)


def _most_used(replay: Replay) -> list[int]:
    return sorted(buffer for buffer, _ in replay.uses.most_common(_MAX_ARRAYS))


def _caption(replays: Sequence[Replay], number: int, end: int, count: int, total: int) -> str:
    before, after = replays
    if end == total:
        return f"Before, {_outcome(before)}. After, {_outcome(after)}."
    if count > 1:
        return f"Accesses {end - count + 1:,} to {end:,} of {total:,}."
    first, second = before.told(number), after.told(number)
    told = f"In both, {first}." if first == second else f"Before: {first}. After: {second}."
    return f"Access {end:,} of {total:,}. {told}"


def _outcome(replay: Replay) -> str:
    again = f"{replay.fetched_again:,}" if replay.fetched_again else "none"
    missing = f"{replay.misses:,} of {len(replay.accesses.order):,} accesses miss"
    return f"{missing}, {again} of them on a line that was dropped"


def _draw_key(picture: Picture) -> None:
    key = picture.group(2, _KEY_TOP)
    entries = (
        (0, "missed", {"fill": MISS}),
        (78, "only hit", {"fill": HIT}),
        (168, "in the cache", {"fill": "none", "stroke": "ink", "stroke_width": 2}),
    )
    for x, words, look in entries:
        key.rect(x, 0, 12, 12, **look)
        key.text(x + 17, 10, words, SMALLEST_TEXT, "start")
    key.circle(292, 6, 4, fill="ink", stroke="paper")
    key.text(301, 10, "now", SMALLEST_TEXT, "start")
    key.path("M340 6h22", stroke="matched", stroke_width=1.5)
    key.text(367, 10, "the order of first accesses", SMALLEST_TEXT, "start")


def _notes(replays: Sequence[Replay], grids: Sequence[BufferGrid]) -> list[str]:
    line = replays[0].model.line
    notes = [f"A miss fetches a line: {line} bytes that lie together. Until that is dropped, all of it hits."]
    if cut := list(dict.fromkeys(str(grid.buffer.value) for grid in grids if grid.is_cut)):
        notes.append(
            f"Of {listed(cut)}, a corner of up to {MAX_SIDE}x{MAX_SIDE} is drawn, but all is counted."
        )
    if (most := max(len(each.uses) for each in replays)) > _MAX_ARRAYS:
        notes.append(f"Drawn: the {_MAX_ARRAYS} most used of {most:,} buffers.")
    return notes
