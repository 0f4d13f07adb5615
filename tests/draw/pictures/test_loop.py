import numpy as np
from hlo_viz.widgets.narrator import Narrator
from jax import lax
from tests.support.picture_data import picture_of

import hlo_viz as viz
from hlo_viz.widgets import judging


def loop_of(condition, body, start):
    return picture_of(viz.from_jax(lambda x: lax.while_loop(condition, body, x), start), start)


def test_each_round_shows_what_its_ops_computed():
    data = picture_of(viz.example("while"), 1.5)
    assert (data["iterations"], data["hasEnded"], data["notice"]) == (3, True, "")
    assert [(each["name"], each["labels"]) for each in data["carried"]] == [
        ("%i", ["0", "1", "2", "3"]),
        ("%value", ["1.5", "3", "6", "12"]),
    ]
    assert data["carried"][1]["bars"] == [[0.125], [0.25], [0.5], [1]]
    test, doubling = data["condition"]["lines"][0], data["body"]["lines"][1]
    assert (test["text"], test["values"]) == ("%more = compare LT %i, %three", ["true"] * 3 + ["false"])
    assert (doubling["text"], doubling["values"]) == ("%doubled = add %current, %current", ["3", "6", "12"])


def test_a_loop_whose_first_test_fails_has_no_iteration():
    data = loop_of(lambda x: x < 0, lambda x: x + 1, np.int32(4))
    assert (data["iterations"], data["hasEnded"], data["carried"][0]["labels"]) == (0, True, ["4"])


def test_an_endless_loop_shows_its_start_and_says_so():
    data = loop_of(lambda x: x > 0, lambda x: x * 2, np.float32(1))
    assert (data["iterations"], data["hasEnded"]) == (200, False)
    assert data["carried"][0]["labels"][-1] == "inf"
    assert data["notice"] == "This plays the first 200 iterations. The loop goes on."


def test_a_loop_that_ends_on_no_input_is_run_on_a_made_up_one(monkeypatch):
    monkeypatch.setattr(judging, "_UNASKED_SECONDS", 0.05)
    module = viz.from_jax(lambda x: lax.while_loop(lambda y: y == y, lambda y: y + 1, x), np.int32(0))
    narrator = Narrator(viz.trace(module))
    assert narrator.judge.inputs == []
    first, second = narrator.picture(0)["carried"][0]["labels"][:2]
    assert int(second) == int(first) + 1


def test_a_long_tensor_shows_its_first_elements_with_their_signs():
    data = loop_of(lambda x: x[0] > 0, lambda x: x - 4, np.full(1000, 2, "i4"))
    assert data["carried"][0]["bars"] == [[1] * 8, [-1] * 8]


def test_constants_that_are_carried_along_give_way_to_what_changes():
    def count(a, b, c, d):
        return lax.while_loop(lambda i: i < 20, lambda i: i + a + b + c + d, 0)

    data = picture_of(viz.from_jax(count, 1, 2, 3, 4), 1, 2, 3, 4)
    assert [each["labels"] for each in data["carried"]] == [["0", "10", "20"]]
    assert "1 of the 5 carried values" in data["notice"]


def test_an_inner_loop_shows_its_first_run():
    def nested(x):
        return lax.while_loop(
            lambda y: y < 100, lambda y: 3 * lax.while_loop(lambda z: z % 4 != 0, lambda z: z + 1, y) + 1, x
        )

    module = viz.from_jax(nested, 1)
    histories = [picture_of(module, 1, step=step)["carried"][0]["labels"] for step in (0, 1)]
    assert sorted(histories) == [["1", "13", "49", "157"], ["1", "2", "3", "4"]]
