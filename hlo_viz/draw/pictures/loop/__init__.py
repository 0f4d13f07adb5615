"""A lowered while as it runs: a token goes round its regions, above the values that it carries."""

from ....errors import HloVizError
from ....ir import Op
from ....ir.phrases import counted
from ....rewrite import Step
from ...graph.labels import told_apart
from ...marks.canvas import Picture
from ...run import Run
from ..common.changing_text import changing_text
from ..common.first_run import FirstRun, Watch, first_run
from .history import draw_history
from .regions import MAX_LINES, TESTED, Regions, computing

_MAX_ROUNDS = 200
_MAX_CARRIED = 4
# A made-up input is worth watching if the loop makes about this many iterations on it.
_FEW, _MANY = 3, 20


def draw(step: Step, run: Run) -> Picture:
    (loop,) = step.roles["loop"]
    condition, body = loop.blocks
    lines = [op for block in loop.blocks for op in computing(block)[-MAX_LINES:]]
    watch = Watch([*lines, body.terminator], condition.terminator, _MAX_ROUNDS + 1, whole=loop)
    seen = first_run(run, step.after, watch, lambda each: _merit(each, body.terminator))
    tests, yields = seen.of(condition.terminator), seen.of(body.terminator)
    if not tests:
        raise HloVizError(f"The run stopped in the loop's first test: {seen.problem}")
    states = [tests[0].operands[1:], *(event.operands for event in yields)]
    iterations, has_ended = len(yields), not tests[-1].operands[0]
    apart = told_apart([*states[0], *(x for e in seen.events for x in e.results or e.operands)])

    picture, headlines = Picture(), []
    regions = Regions(picture, loop, seen, apart, len(condition.arguments))
    for number in range(iterations + 1 if has_ended else iterations):
        is_last = number == iterations
        headline = f"Iteration {number + 1} of {iterations}" if has_ended else f"Iteration {number + 1}"
        caption = f"Test {number + 1} is true, so the body runs."
        if is_last:
            headline = f"The loop ends after {counted(iterations, 'iteration')}"
            caption = f"Test {number + 1} is false, so the carried values are the result."
        start = picture.beat(caption, 2600)
        regions.play(number, start, is_last)
        headlines += [(start, f"Test {number + 1}: go on?"), (start + TESTED, headline)]
    changing_text(
        picture, 1, 17, "Before the first test", headlines, 17, 340, anchor="start", bold=True, ops=[loop]
    )

    # JAX carries a loop's constants along, and those are the first to give way.
    carried = range(len(condition.arguments))
    changing = [at for at in carried if states[-1][at] is not states[0][at]]
    shown = (changing if changing and len(carried) > _MAX_CARRIED else carried)[:_MAX_CARRIED]
    rows = [(condition.arguments[at], body.arguments[at], [state[at] for state in states]) for at in shown]
    draw_history(picture, regions.bottom + 8, rows, apart)

    if len(shown) < len(carried):
        picture.notes.append(f"Drawn: {len(shown)} of {len(carried)} carried values.")
    if not has_ended:
        goes_on = "" if seen.problem else " The loop goes on."
        picture.notes.append(f"This plays the first {counted(iterations, 'iteration')}.{goes_on}")
    picture.notes += seen.notes
    picture.poster = 1 + len(picture.beats)
    return picture


def _merit(seen: FirstRun, yielding: Op) -> float:
    """How well a run shows the loop, up to 1: it should make a few iterations, and not many."""
    iterations = len(seen.of(yielding))
    return min(iterations / _FEW, 1 if iterations <= _MANY else 0.7 + 0.2 * _MANY / iterations)
