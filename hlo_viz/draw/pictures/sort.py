"""A lowered sort as it runs: the bars it starts from, and each comparison that its loops make."""

from collections.abc import Sequence
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...execute import Event
from ...ir import Op, Value
from ...rewrite import Step
from ..labels import counted, value_label

Context = Json = dict
from .watching import Watch, first_passage, for_the_playhead, ids, real_numbers

_MAX_BARS = 48
_MAX_LANES = 3
_MAX_PAYLOADS = 2
_MAX_COMPARISONS = 1000
_LOWEST_BAR = 0.12
_VISIBLE_DIFFERENCE = 0.01


def make(context: Context, step: Step, options: Json) -> Json:
    roles, root = step.roles, step.edit.root
    loops, (negation,), (both,), (branch,) = (roles[name] for name in ("loop", "not_ab", "swap", "ordered"))
    indices = [loop.regions[0].block.arguments[0] for loop in loops]
    carried = loops[-1].regions[0].block.arguments[1:]
    watch = Watch([negation, both], branch, _MAX_COMPARISONS, whole=loops[0])
    passage = first_passage(context, step.after, watch, options.get("input"))
    negations, boths, branches, ended = map(passage.of, (negation, both, branch, loops[0]))
    if not branches and not ended:
        raise HloVizError(f"The run stopped in the first comparison: {passage.problem}")

    data = [branches[0].arguments[v.id] for v in carried] if branches else ended[0].results
    axis = root.attr("dimension", -1) % data[0].ndim
    length, others = data[0].shape[axis], data[0].shape[:axis] + data[0].shape[axis + 1 :]
    places = list(islice(np.ndindex(others), _MAX_LANES))
    lanes = [[np.moveaxis(array, axis, -1)[place] for array in data] for place in places]
    comparisons = _comparisons(indices, axis, places, list(zip(negations, boths, branches, strict=False)))
    return {
        "lanes": [
            {"label": _lane_label(place, axis), "bars": _bars([array[:_MAX_BARS] for array in lane])}
            for place, lane in zip(places, lanes, strict=True)
        ],
        "operands": [str(operand) for operand in root.operands[: 1 + _MAX_PAYLOADS]],
        "loops": [
            {"name": str(index), "op": loop.id, "trips": trips}
            for index, loop, trips in zip(indices, loops, [*data[0].shape, length - 1], strict=True)
        ],
        "comparisons": comparisons,
        "isComplete": bool(ended) and length <= _MAX_BARS,
        "names": {
            name.removeprefix("cmp_"): str(roles[name][0].result) for name in ("cmp_ab", "cmp_ba", "swap")
        },
        "ops": _ops_by_part(roles),
        "notice": " ".join(_omissions(length, prod(others), len(data), len(comparisons), passage.problem)),
        **for_the_playhead(context, passage),
    }


def _comparisons(
    counters: list[Value], axis: int, places: list[tuple[int, ...]], events: list[tuple[Event, Event, Event]]
) -> list[Json]:
    """Those in the lanes that are drawn, up to the first that reaches past the last bar."""
    comparisons = []
    for negation, both, branch in events:
        indices = [int(branch.arguments[index.id]) for index in counters]
        place = (*indices[:axis], *indices[axis + 1 : -1])
        if indices[-1] + 1 >= _MAX_BARS:
            break
        if place in places:
            answers = {"ab": negation.operands[0], "ba": both.operands[1], "swap": branch.operands[0]}
            comparisons.append(
                {"lane": places.index(place), "indices": indices} | {k: bool(x) for k, x in answers.items()}
            )
    return comparisons


def _lane_label(place: tuple[int, ...], axis: int) -> str:
    return f"[{', '.join(map(str, [*place[:axis], ':', *place[axis:]]))}]" if place else ""


def _bars(arrays: Sequence[Any]) -> list[Json]:
    """`twin` is a key's place among those equal to it, from 1, and 0 for a key that stands alone."""
    keys = arrays[0]
    return [
        {
            "height": round(float(height), 4),
            "labels": [value_label(array[at], 10) for array in arrays[: 1 + _MAX_PAYLOADS]],
            "twin": int((keys[: at + 1] == keys[at]).sum()) if (keys == keys[at]).sum() > 1 else 0,
        }
        for at, height in enumerate(_heights(real_numbers(keys)))
    ]


def _heights(keys: Any) -> Any:
    """To scale, unless two keys would then look alike or one is not finite: those go by rank."""
    distinct, ranks = np.unique(keys, return_inverse=True)
    if len(distinct) < 2:
        return np.full(len(keys), 0.6)
    with np.errstate(all="ignore"):
        low = min(distinct[0], 0)
        shares = (distinct - low) / (distinct[-1] - low)
        if not (np.diff(shares) >= _VISIBLE_DIFFERENCE).all():
            shares = np.linspace(0, 1, len(distinct))
    return _LOWEST_BAR + (1 - _LOWEST_BAR) * shares[ranks]


def _ops_by_part(roles: dict[str, tuple[Op, ...]]) -> dict[str, list[int]]:
    parts = {order: (f"comparator_{order}", f"cmp_{order}") for order in ("ab", "ba")}
    every = {
        "read": ["read"],
        **parts,
        "swap": ["not_ab", "swap", "ordered"],
        "write": ["write"],
        "keep": ["keep"],
    }
    return {part: ids(op for name in names for op in roles.get(name, ())) for part, names in every.items()}


def _omissions(length: int, lanes: int, operands: int, shown: int, problem: str) -> list[str]:
    notes = []
    if lanes > _MAX_LANES:
        notes.append(f"The first {_MAX_LANES} of {lanes:,} lanes are drawn.")
    if length > _MAX_BARS:
        notes.append(f"The first {_MAX_BARS} of {length:,} elements are drawn.")
    if operands > 1 + _MAX_PAYLOADS:
        notes.append(f"The first {1 + _MAX_PAYLOADS} of {operands} operands are drawn.")
    if shown < (total := lanes * length * (length - 1)):
        notes.append(f"This plays {shown:,} of the {counted(total, 'comparison')}.")
    return [*notes, f"The run stopped: {problem}"] if problem else notes
