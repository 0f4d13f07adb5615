import json

import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.widgets import judging
from hlo_viz.widgets.narrator import Narrator
from tests.support.chains import einsum_chain

NO_FOLDS = {"revealed": [], "closed": []}


@pytest.fixture(scope="module")
def chain():
    return Narrator(viz.trace(einsum_chain(600)))


def drawn(frame):
    return frame["panes"][-1]["markup"]


@pytest.mark.parametrize("name", viz.examples())
def test_answers_are_strict_json(name):
    narrator = Narrator(viz.trace(viz.example(name)))
    for step in range(len(narrator.trace)):
        answers = [
            narrator.frame(step, input=0),
            narrator.morph(step),
            narrator.text(step),
            narrator.frame(step)["picture"] and narrator.picture(step),
        ]
        assert json.dumps(answers, allow_nan=False)
        assert "No values" not in answers[0]["notice"]


def test_the_opening_of_a_long_trace_is_small(chain):
    opening = chain.opening(300)
    assert len(json.dumps(opening)) < 100_000
    assert 300 in [row["step"] for row in opening["rows"]["rows"]]
    assert "of 602 ops" in opening["frame"]["notice"]


def test_the_step_list_is_filtered(chain):
    assert [row["step"] for row in chain.rows("%V599 ")["rows"]] == [598]


def test_search_finds_a_folded_op_and_unfolding_draws_it(chain):
    op = chain.search(0, "%v400")["ops"][0]["op"]
    assert f'data-op="{op}"' not in drawn(chain.frame(0))
    assert f'data-op="{op}"' in drawn(chain.frame(0, chain.unfold(0, NO_FOLDS, "op", op)))


def test_details_lead_to_the_step_that_made_an_op(chain):
    made = chain.trace[2].created[0]
    details = chain.details(5, "op", made.id)
    assert "Made in step 3" in details["history"]
    assert "from %v3 = stablehlo.einsum" in details["history"]
    assert details["links"] == [{"label": "Go to step 3", "step": 2, "op": made.id}]
    assert chain.details(0, "op", made.id) is None


def test_a_call_leads_to_its_function():
    narrator = Narrator(viz.trace(viz.from_jax(lambda x: jnp.sort(x), jnp.ones(3))))
    call = narrator.search(0, "func.call")["ops"][0]["op"]
    assert [link["label"] for link in narrator.details(0, "op", call)["links"]] == ["Open @sort"]


def test_a_large_program_lists_only_the_rewritten_op(chain):
    (removed, old, _), (added, new, _) = chain.text(7)["lines"]
    assert (removed, added) == ("-", "+")
    assert "%v8 = stablehlo.einsum" in old
    assert "dot_general" in new


def test_lines_that_only_move_into_a_region_are_unchanged():
    lines = Narrator(viz.trace(viz.example("case"))).text(0)["lines"]
    assert [sign for sign, text, _ in lines if "stablehlo.cosine" in text] == [" "]


def test_a_run_shows_the_users_values_and_the_path_taken():
    narrator = Narrator(viz.trace(viz.example("case")), (np.int32(2), np.float32(3)))
    markup = drawn(narrator.frame(0, input=0))
    assert ">= 9<" in markup
    assert 'class="op idle"' in markup


def checked_patiently(narrator):
    while not (verdicts := narrator.check(0, patient=True)["verdicts"]):
        pass
    return verdicts


def test_a_slow_step_pauses_the_checking_and_has_no_verdict(monkeypatch):
    monkeypatch.setattr(judging, "_UNASKED_SECONDS", 0)
    narrator = Narrator(viz.trace(viz.example("sort")))
    assert narrator.check(0) == {"verdicts": [], "paused": True}
    assert checked_patiently(narrator)[0]["status"] == "same"


def test_a_slow_program_has_no_inputs_to_show_until_it_is_checked_patiently(monkeypatch):
    monkeypatch.setattr(judging, "_UNASKED_SECONDS", 0)
    narrator = Narrator(viz.trace(viz.example("sort")))
    assert narrator.inputs() == []
    checked_patiently(narrator)
    assert len(narrator.inputs()) == 8


def test_a_run_shows_the_values_of_a_program_that_takes_a_tuple():
    module = viz.parse("""func.func @main(%pair: tuple<tensor<i32>, tensor<i32>>) -> tensor<i32> {
      %second = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<i32>, tensor<i32>>) -> tensor<i32>
      return %second : tensor<i32>
    }""")
    narrator = Narrator(viz.trace(module), [(np.int32(4), np.int32(7))])
    assert ">= 7<" in drawn(narrator.frame(0, input=0))
