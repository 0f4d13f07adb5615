import base64
import json
import re

import pytest

import hlo_viz as viz
from tests.support.explored import PROGRAM, chain, crashes, forgets_the_factor, times_one, times_two


def ask(explorer, kind, edition=None, **arguments):
    """As the browser does, through JSON."""
    return json.loads(json.dumps(explorer._answer(kind, edition, arguments), allow_nan=False))


def drawn(frame):
    return frame["panes"][0]["markup"]


def statuses(explorer):
    verdicts = []
    while len(verdicts) < len(explorer.trace):
        verdicts += ask(explorer, "check", start=len(verdicts))["verdicts"]
    return [verdict["status"] for verdict in verdicts]


@pytest.mark.parametrize("name", viz.examples())
def test_every_listed_op_is_drawn_and_every_step_has_a_morph_and_a_verdict(name):
    explorer = viz.explore(viz.example(name))
    while moves := (state := ask(explorer, "current_state"))["moves"]["moves"]:
        for op in (move["op"] for move in moves):
            pointed = ask(explorer, "program", viewpoint={"step": state["count"] - 1}, focus=op)
            assert re.search(f'matched" [^>]*data-(op|folded)="{op}"', drawn(pointed))
        ask(explorer, "act", action=moves[-1]["move"])
        assert ask(explorer, "morph", viewpoint={"step": state["count"]})["captions"]
    assert state["program"]["explanation"] == (explorer.trace[-1].explanation if explorer.trace else "")
    assert statuses(explorer) == [verdict.status for verdict in viz.check(explorer.trace).verdicts]


def test_a_verdict_goes_with_the_step_that_is_undone():
    explorer = viz.explore(viz.parse(PROGRAM), times_two, forgets_the_factor)
    explorer.apply(1)
    explorer.apply(0)
    assert statuses(explorer) == ["same", "same"]
    explorer.undo()
    explorer.apply(1)
    assert statuses(explorer) == ["same", "different"]


def test_a_selected_op_has_its_moves_and_the_reasons_against_the_rest():
    explorer = viz.explore(viz.parse(PROGRAM), times_one, times_two, crashes)
    prospects = ask(explorer, "program_details", what="op", target=explorer.moves[0].op.id)["prospects"]
    assert prospects["refusals"] == [{"pattern": "times_one", "reason": "%two is not 1"}]
    assert [each["pattern"] for each in prospects["mismatches"]] == ["crashes"]
    ask(explorer, "act", action=prospects["moves"][0]["move"])
    assert [step.pattern for step in explorer.trace] == ["times_two"]


def test_a_click_that_crosses_a_change_does_nothing():
    explorer = viz.explore(viz.parse(PROGRAM), times_one)
    state = ask(explorer, "current_state")
    explorer.apply(1)
    with pytest.raises(viz.HloVizError, match="has changed"):
        ask(explorer, "act", edition=state["edition"], action=0)
    assert len(explorer.trace) == 1


def test_a_large_program_is_sent_a_part_at_a_time():
    explorer = viz.explore(viz.parse(chain(2000)), times_one)
    state = ask(explorer, "current_state")
    assert len(json.dumps(state)) < 100_000
    assert state["moves"]["untried"] >= 1950
    while len((page := ask(explorer, "moves", start=50))["moves"]) < 50:
        pass
    assert page["moves"][0]["subject"] == "%v51 = arith.muli"
    box = f'data-op="{page["moves"][0]["op"]}"'
    assert box not in drawn(state["program"])
    assert box in drawn(ask(explorer, "program", viewpoint={"step": -1}, focus=page["moves"][0]["op"]))
    explorer.finish()
    state = ask(explorer, "current_state")
    assert (state["count"], state["remark"]) == (2000, "The driver took 2,000 steps.")
    assert len(json.dumps(state)) < 100_000


def test_a_fold_opens():
    explorer = viz.explore(viz.parse(chain(300)), times_one)
    folded = drawn(ask(explorer, "program", viewpoint={"step": -1}))
    group = int(re.search(r'data-folded="(-\d+)"', folded)[1])
    shut = {"revealed": [], "opened": [], "closed": [], "closedEarlier": []}
    opened = ask(explorer, "program_unfold", viewpoint={"step": -1}, focus=None, what="folded", target=group)
    markups = [
        drawn(ask(explorer, "program", viewpoint={"step": -1, "folds": folds})) for folds in (shut, opened)
    ]
    assert [f'data-group="{group}"' in markup for markup in markups] == [False, True]


def test_a_reader_with_no_kernel_gets_a_picture():
    data, _ = viz.explore(viz.example("case"))._repr_mimebundle_()
    assert base64.b64decode(data["image/png"]).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((PROGRAM,), {}, "expected a module"),
        ((viz.parse(PROGRAM), viz.passes.unroll_vectors), {}, "not a pass or a pattern"),
        ((viz.parse(PROGRAM),), {"colour": "red"}, "no option 'colour'"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(viz.HloVizError, match=message):
        viz.explore(*arguments, **options)
