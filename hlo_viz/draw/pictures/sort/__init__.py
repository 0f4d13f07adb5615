"""A lowered sort as it runs: its loop counters and the comparator's two answers, around bars that swap."""

from collections.abc import Sequence
from itertools import pairwise

from ....ir import Op
from ....ir.phrases import counted
from ....rewrite import Step
from ...marks.canvas import SMALLEST_TEXT, WIDTH, Group, Picture, text_width
from ...run import Run
from ..common.changing_text import changing_text, fitting
from .bars import Bars
from .comparisons import SortComparison, SortElement, Sorting

# The share of a comparison at which each answer is known.
_AB, _BA, _SWAP = 0.2, 0.33, 0.46
_CARD_TOP, _CARD_HEIGHT, _CARD, _COUNTERS = 330, 68, 208, 370
_NAN = "Every comparison with a NaN is false, so no key gets past one: each side of it is sorted by itself."

Beats = Sequence[tuple[float, SortComparison]]


def draw(step: Step, run: Run) -> Picture:
    picture, sorting = Picture(), Sorting(step, run)
    bars = Bars(sorting)
    comparisons, orders = sorting.replay(len(bars.lanes))
    are_keys_short = all(text_width(_question(c.a, c.b), SMALLEST_TEXT) <= _CARD - 8 for c in comparisons)
    beats = [(picture.beat(_caption(c, are_keys_short), 1500 if c.swap else 1100), c) for c in comparisons]

    def ops(*roles: str) -> list[Op]:
        return [op for role in roles for op in step.roles.get(role, ())]

    def fade_in(group: Group, role: str) -> Group:
        start, end = run.timeline.span(run.timeline.slot_of(ops(role)[0]))
        return group.to(start, (start + end) / 2, opacity=1)

    _draw_counters(fade_in(picture.group(opacity=0.2), "loop"), ops("loop"), sorting.trips, beats)
    _draw_tally(picture, beats)
    frame = bars.draw(picture)
    asked = {order: ops(f"cmp_{order}", f"comparator_{order}") for order in ("ab", "ba")}
    deciding = ops("swap", "not_ab", "ordered")
    ab, ba, swap = (str(each[0].result) for each in (asked["ab"], asked["ba"], deciding))

    card = fade_in(picture.group(1, _CARD_TOP, opacity=0.2, ops=asked["ab"]), "cmp_ab")
    questions = [(t, _question(c.a, c.b)) for t, c in beats if are_keys_short]
    _draw_card(card, _CARD, ab, "cmp(a, b)", questions, _AB, [(t, c.a_first) for t, c in beats])
    card = fade_in(picture.group(_CARD + 7, _CARD_TOP, opacity=0.2, ops=asked["ba"]), "cmp_ba")
    questions = [(t, _question(c.b, c.a)) for t, c in beats if are_keys_short]
    _draw_card(card, _CARD, ba, "cmp(b, a)", questions, _BA, [(t, c.b_first) for t, c in beats])
    card = fade_in(picture.group(2 * _CARD + 13, _CARD_TOP, opacity=0.2, ops=deciding), "swap")
    swaps, width = [(t, c.swap) for t, c in beats], WIDTH - 2 * _CARD - 14
    _draw_card(card, width, swap, f"not {ab} and {ba}", [], _SWAP, swaps, ("keep", "⇄ swap"))

    for start, comparison in beats:
        bars.play(comparison, start, start + _SWAP)
        picture.light(start, ops("read"))
        picture.light(start + _AB, asked["ab"])
        picture.light(start + _BA, asked["ba"])
        picture.light(start + _SWAP, deciding + ops("write" if comparison.swap else "keep"))

    if beats:
        fade_in(frame, "read")
        picture.poster = next((start for start, c in beats if c.swap), 1) + _SWAP + 0.001
    else:
        picture.text(WIDTH / 2, 60, "There are no two neighbours to compare.", 16)
    is_stopped = any(c.is_stopped_by_nan for c in comparisons)
    if beats and sorting.has_ended:
        end = picture.beat(_ending(orders, is_stopped))
        frame.to(end, end + 0.3, opacity=0)
        picture.light(end, [])
    if is_stopped:
        picture.notes.append(_NAN)
    picture.notes += sorting.notes(len(bars.lanes), len(bars.rows), len(beats))
    return picture


def _question(first: SortElement, second: SortElement) -> str:
    return f"cmp({first.key}, {second.key})"


def _caption(comparison: SortComparison, are_keys_short: bool) -> str:
    """Says what came of a comparison. It names the keys where the cards have no room for them."""
    keys = "" if are_keys_short else f"a = {comparison.a.key}, b = {comparison.b.key}: "
    if comparison.swap:
        return f"{keys}b must come before a, so they swap."
    if comparison.is_stopped_by_nan:
        return f"{keys}A NaN compares false both ways round, so they stay as they are."
    if comparison.a_first == comparison.b_first:
        which = "Each" if comparison.a_first else "Neither"
        return f"{keys}{which} comes first: a tie, so they keep their order."
    return f"{keys}a comes before b already."


def _ending(orders: list[list[SortElement]], is_stopped_by_nan: bool) -> str:
    if is_stopped_by_nan:
        return "The loops have ended, but no key could get past a NaN."
    twins = [(a, b) for order in orders for a, b in pairwise(order) if b.twin > 1]
    is_stable = bool(twins) and all(a.twin == b.twin - 1 for a, b in twins)
    if is_stable:
        return "The loops have ended, and equal keys have kept their order."
    return "The loops have ended."


def _draw_counters(group: Group, loops: list[Op], trips: list[int], beats: Beats) -> None:
    """Draws the counters of the innermost loops, as many as there is room for."""
    names = [str(loop.regions[0].block.arguments[0]) for loop in loops]
    digits = [len(str(max((c.counters[at] for _, c in beats), default=0))) for at in range(len(loops))]
    texts = [f"{name} = {'':{n}} < {stop}" for name, n, stop in zip(names, digits, trips, strict=True)]
    first = 0
    while first < len(texts) - 1 and text_width("  ".join(texts[first:]), SMALLEST_TEXT) > _COUNTERS - 12:
        first += 1
    size, x = fitting(["  ".join(texts[first:])], _COUNTERS - 12, 16), 1.0
    for at in range(first, len(loops)):
        counter, width = group.group(x, 1, ops=[loops[at]]), text_width(texts[at] + " ", size)
        counter.rect(0, 0, width, 26, rx=4, fill="holder", stroke="none")
        left = text_width(f"{names[at]} =  ", size) - text_width(" ", size) / 2
        right = left + text_width(" " * digits[at], size)
        counter.text(left, 18, f"{names[at]} = ", size, "end")
        counter.text(right, 18, f" < {trips[at]}", size, "start", fill="soft")
        values = [(start, str(c.counters[at])) for start, c in beats]
        changing_text(counter, right, 18, "–", values, size, right - left, anchor="end", bold=True)
        x += width + text_width(" ", size)


def _draw_tally(picture: Picture, beats: Beats) -> None:
    texts, swaps = [], 0
    for number, (start, comparison) in enumerate(beats, 1):
        progress = f"Comparison {number} of {len(beats)}"
        texts.append((start, f"{progress}, {counted(swaps, 'swap')}"))
        if comparison.swap:
            swaps += 1
        texts.append((start + _SWAP, f"{progress}, {counted(swaps, 'swap')}"))
    first = "Before the first sweep"
    changing_text(picture, WIDTH, 18, first, texts, 13, WIDTH - _COUNTERS + 2, anchor="end", fill="soft")


def _draw_card(
    card: Group,
    width: float,
    name: str,
    question: str,
    questions: list[tuple[float, str]],
    known: float,
    answers: list[tuple[float, bool]],
    words: tuple[str, str] = ("false", "true"),
) -> None:
    frame = card.rect(0, 0, width, _CARD_HEIGHT, rx=6, fill="paper", stroke="faint", stroke_width=2)
    card.text(width / 2, 16, name, 12, width=width - 8, fill="soft")
    changing_text(card, width / 2, 34, question, questions, 15, width - 8)
    answer = card.text(width / 2, 59, "?", 22, bold=True)
    no, yes = words
    for start, holds in answers:
        answer.at(start, text="?").at(start + known, text=yes if holds else no)
        frame.at(start, fill="paper", stroke="faint")
        if holds:
            frame.at(start + known, fill="created-fill", stroke="created")
        else:
            frame.at(start + known, stroke="line")
