import random

import pytest

import hlo_viz as viz
from hlo_viz.passes import default_passes
from hlo_viz.rewrite.driver import as_passes
from hlo_viz.rewrite.exploration import Exploration
from hlo_viz.rewrite.recorder import StepLimitError
from tests.support.explored import PROGRAM, chain, crashes, times_one, times_two


def explore(module, *passes, **options):
    module = viz.parse(module) if isinstance(module, str) else module
    return Exploration(module, as_passes(passes or default_passes()), **options)


def listed(moves):
    return [(move.pattern, str(move.op.result)) for move in moves]


def story(trace):
    steps = [(step.index, step.pattern, step.explanation, str(step.after)) for step in trace]
    return steps, [(each.op.id, each.reason) for each in trace.declined], trace.pass_names


def test_moves_come_by_pass_then_benefit_then_place():
    together = explore(PROGRAM, times_one, times_two)
    assert listed(together.moves) == [("times_two", "%b"), ("times_one", "%a"), ("times_one", "%d")]
    in_turn = explore(PROGRAM, viz.Pass("first", [times_one]), times_two)
    assert listed(in_turn.moves) == [("times_one", "%a"), ("times_one", "%d"), ("times_two", "%b")]
    assert repr(in_turn.moves).splitlines()[2] == "2  Times two: %b = arith.muli"
    assert in_turn.moves[-1].explanation.startswith("arith.muli (%b) becomes arith.addi")


@pytest.mark.parametrize("name", viz.examples())
def test_the_first_move_each_time_and_finishing_both_give_the_drivers_trace(name):
    module = viz.example(name)
    by_hand, at_once = explore(module), explore(module)
    while by_hand.moves:
        by_hand.apply(0)
    at_once.finish()
    assert story(by_hand.trace) == story(at_once.trace) == story(viz.trace(module))
    assert at_once.moves == []


def test_another_order_reaches_the_same_program_and_checks():
    exploration = explore(PROGRAM, times_one, times_two)
    for move in reversed(exploration.moves):
        exploration.apply(move)
    trace = exploration.trace
    assert [str(step.matched[0].result) for step in trace] == ["%d", "%a", "%b"]
    assert [op.name for op in trace.result.walk()][-3:] == ["arith.addi", "arith.muli", "func.return"]
    assert [verdict.status for verdict in viz.check(trace).verdicts] == ["same"] * 3


def test_moves_can_be_made_while_their_list_is_still_being_found():
    exploration = explore(chain(6), times_one)
    for move in exploration.moves:
        exploration.apply(move)
    assert len(exploration.trace) == 6
    assert not exploration.moves


@pytest.mark.parametrize("seed", range(5))
def test_no_later_move_changes_a_trace_or_what_an_undo_returns_to(seed):
    choice = random.Random(seed)
    exploration = explore(viz.example("case"), *default_passes(), viz.passes.remove_dead_ops())
    path, kept = [story(exploration.trace)], []
    for _ in range(12):
        trace = exploration.trace
        kept.append((trace, story(trace), trace.graph.module().next_id))
        if len(path) > 1 and (not exploration.moves or choice.random() < 0.4):
            exploration.undo()
            path.pop()
            assert story(exploration.trace) == path[-1]
        else:
            exploration.finish() if choice.random() < 0.2 else exploration.apply(
                choice.choice(exploration.moves)
            )
            path.append(story(exploration.trace))
    for trace, told, next_id in kept:
        assert (story(trace), trace.graph.module().next_id) == (told, next_id)
        assert all(step.trace is trace for step in trace)
        assert trace.graph.history.time == len(trace)


def test_an_unfinished_trace_claims_no_pass_that_has_not_run():
    exploration = explore(viz.example("case"))
    assert exploration.trace.pass_names == ()
    exploration.apply(0)
    assert exploration.trace.pass_names == ("legalize_control_flow",)


@pytest.mark.parametrize("naming", ["text", "op", "value"])
def test_why_not_gives_each_patterns_reason(naming):
    module = viz.parse(PROGRAM)
    op = next(op for op in module.walk() if op.results and str(op.result) == "%b")
    exploration = explore(module, crashes, times_one, times_two)
    exploration.apply(1)
    reasons = exploration.why_not({"text": "%b", "op": op, "value": op.result}[naming])
    assert [(each.pattern, each.reason) for each in reasons] == [
        ("times_one", "%two is not 1"),
        ("crashes", "it rewrites only func.return"),
    ]
    assert str(reasons[0].op.operands[0]) == "%x"


def test_a_failing_pattern_is_a_move_that_fails_and_can_be_undone():
    exploration = explore(PROGRAM, times_one, crashes)
    exploration.apply(0)
    failing = exploration.moves[-1]
    assert "IndexError" in str(failing.error)
    assert "op.operands[5]" in exploration.why_not("func.return")[0].reason
    exploration.apply(failing)
    failed = exploration.trace
    assert (len(failed), str(failed.error)) == (2, str(failing.error))
    assert not exploration.moves
    for action in (lambda: exploration.apply(0), exploration.finish):
        with pytest.raises(viz.HloVizError, match="undo it first"):
            action()
    exploration.undo()
    exploration.apply(0)
    assert exploration.trace.error is None
    assert failed[-1].error is not None


def test_a_loop_is_found_across_an_undo():
    @viz.pattern("arith.muli")
    def swap(op, b):
        return b.clone(op, op.operands[::-1])

    exploration = explore(chain(1), swap)
    exploration.apply(0)
    exploration.apply(0)
    exploration.undo()
    exploration.apply(0)
    exploration.apply(0)
    assert "back as it was in step 1" in str(exploration.trace.error)


def test_each_of_mlirs_passes_is_offered_once():
    exploration = explore(PROGRAM, viz.passes.mlir("cse,canonicalize"), times_one)
    assert [move.pattern for move in exploration.moves] == ["cse", "canonicalize", "times_one", "times_one"]
    canonicalize = exploration.moves[1]
    exploration.apply(canonicalize)
    assert [move.pattern for move in exploration.moves] == ["cse"]
    with pytest.raises(viz.HloVizError, match="not on offer"):
        exploration.apply(canonicalize)
    exploration.finish()
    assert [step.pattern for step in exploration.trace] == ["canonicalize", "cse"]
    exploration.restart()
    assert len(exploration.moves) == 4


def test_an_interrupt_or_a_limit_leaves_the_exploration_as_it_was():
    @viz.pattern("func.return")
    def interrupted(op, b):
        raise KeyboardInterrupt

    for exploration, error in [
        (explore(chain(5), times_one, interrupted), KeyboardInterrupt),
        (explore(chain(5), times_one, max_steps=3), StepLimitError),
    ]:
        exploration.apply(0)
        with pytest.raises(error):
            exploration.finish()
        exploration.apply(0)
        assert [str(step.matched[0].result) for step in exploration.trace] == ["%v1", "%v2"]


def test_a_move_on_a_large_program_runs_few_patterns():
    calls = []

    @viz.pattern("arith.muli")
    def counted(op, b):
        calls.append(op.id)
        return op.operands[0]

    exploration = explore(chain(2000), counted)
    for _ in range(10):
        assert exploration.moves
        exploration.apply(0)
    exploration.undo()
    assert len(exploration.trace) == 9
    assert repr(exploration.moves).endswith("and more")
    assert len(calls) < 50


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda e: e.apply(2), "no move 2: the moves are numbered 0 to 1"),
        (lambda e: e.apply("times_one"), "one of .moves, or its index"),
        (lambda e: e.apply(explore(PROGRAM, times_two).moves[0]), "not on offer"),
        (lambda e: [e.apply(move) for move in [e.moves[0]] * 2], "not in the program as it stands"),
        (lambda e: e.undo(), "nothing to undo"),
        (lambda e: e.why_not("%nowhere"), "no op .* %nowhere"),
        (lambda e: e.why_not("arith.muli"), "names 4 ops"),
        (lambda e: e.why_not(3), "expected an op"),
    ],
)
def test_a_mistake_is_named(mistake, message):
    with pytest.raises(viz.HloVizError, match=message):
        mistake(explore(PROGRAM, times_one))
