import re

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

import hlo_viz as viz
from hlo_viz.views import checks
from tests.support.pictures import Drawn


def loop_of(condition, body, start):
    return Drawn(viz.from_jax(lambda x: lax.while_loop(condition, body, x), start))


def columns(drawn, time=None):
    """The table's columns from left to right, by their headings."""
    strip = drawn.tree(time or drawn.end).findall("g")[-1].find("g")
    placed = sorted(strip, key=lambda column: float(column.get("transform")[10:].split()[0]))
    return {column.findtext("text"): column.findall("g") for column in placed}


def history(drawn, row=0, time=None):
    return [cells[row].findtext("text") for cells in columns(drawn, time).values()]


def rises(drawn, row=0):
    paths = (cells[row].find("path").get("d") for cells in columns(drawn).values())
    return np.array([[-float(rise) for rise in re.findall(r"v([-\d.]+)h", path)] for path in paths])


def collatz(n):
    return lax.while_loop(lambda x: x > 1, lambda x: jnp.where(x % 2 == 0, x // 2, 3 * x + 1), n)


def test_each_round_shows_what_its_ops_computed():
    drawn = Drawn(viz.example("while"), 1.5)
    assert (history(drawn, 0), history(drawn, 1)) == (["0", "1", "2", "3"], ["1.5", "3", "6", "12"])
    np.testing.assert_allclose(
        rises(drawn, 1).ravel() / rises(drawn, 1).max(), [1 / 8, 1 / 4, 1 / 2, 1], 0.02
    )
    for time, doubled in zip((1.9, 2.9, 3.9), (3, 6, 12), strict=True):
        assert "%more = compare LT %i, %three | true" in drawn.text(time)
        assert f"%doubled = add %value, %value | {doubled}" in drawn.text(time)
    assert "%three | false" in drawn.text(5) and "The loop ends after 3 iterations" in drawn.text(5)
    assert [drawn.step.graph_after.op(op).result.name for op in drawn.picture.lit_at(1.75, {})] == ["doubled"]
    assert drawn.picture.notes == []
    for time in (1, 3, 5):
        drawn.assert_legible(time)


def test_a_carried_value_has_one_name():
    drawn = loop_of(lambda x: x < 9, lambda x: x + x, np.int32(1))
    assert len(set(re.findall(r"%arg\w+", drawn.text()))) == 1 and drawn.text().count("%arg") == 4


def test_values_that_differ_look_different():
    drawn = loop_of(lambda x: x < 1000.05, lambda x: x + 1 / 64, np.float32(1000))
    assert len(set(history(drawn))) == 5


def test_a_loop_whose_first_test_fails_has_no_iteration():
    drawn = loop_of(lambda x: x < 0, lambda x: x + 1, np.int32(4))
    assert history(drawn) == ["4"] and "ends after 0 iterations" in drawn.text(drawn.end)


def test_an_endless_loop_shows_its_start_and_says_so(monkeypatch):
    monkeypatch.setattr(checks, "UNASKED_SECONDS", 0.05)
    drawn = loop_of(lambda x: x > 0, lambda x: x * 2, np.float32(1))
    assert list(columns(drawn, 11)) == [f"after {state}" for state in range(5, 11)]
    assert history(drawn, time=11) == ["32", "64", "128", "256", "512", "1024"]
    assert history(drawn)[-1] == "inf"
    assert drawn.picture.notes == ["This plays the first 200 iterations. The loop goes on."]
    assert len(list(drawn.picture.walk())) < 200


def test_a_loop_that_ends_on_no_input_is_run_on_a_made_up_one(monkeypatch):
    monkeypatch.setattr(checks, "UNASKED_SECONDS", 0.05)
    drawn = loop_of(lambda y: y == y, lambda y: y + 1, jax.ShapeDtypeStruct((), "i4"))
    first, second = history(drawn, time=2)
    assert int(second) == int(first) + 1
    assert (drawn.input, drawn.picture.notes[-1]) == (None, f"The input is made up: {first}.")


def test_the_input_is_the_one_given_to_from_jax_or_else_one_worth_watching():
    given = Drawn(viz.from_jax(collatz, 6))
    assert "ends after 8 iterations" in given.text(given.end) and given.picture.notes == []
    drawn = Drawn(viz.from_jax(collatz, jax.ShapeDtypeStruct((), "i4")))
    assert 3 <= len(drawn.picture.beats) - 1 <= 20
    assert drawn.picture.notes == [f"The input is {drawn.server.inputs()[drawn.input]}."]
    assert drawn.picture.notes == [f"The input is made up: {history(drawn, time=1)[0]}."]


def test_a_long_tensor_shows_its_first_elements_with_their_signs():
    drawn = loop_of(lambda x: x[0] > 0, lambda x: x - 4, np.full(1000, 2, "i4"))
    assert np.sign(rises(drawn)).tolist() == [[1] * 8, [-1] * 8]


def test_constants_that_are_carried_along_give_way_to_what_changes():
    def count(a, b, c, d):
        return lax.while_loop(lambda i: i < 20, lambda i: i + a + b + c + d, 0)

    drawn = Drawn(viz.from_jax(count, 1, 2, 3, 4))
    assert (history(drawn), drawn.picture.notes) == (["0", "10", "20"], ["Drawn: 1 of 5 carried values."])


def test_long_regions_and_many_values_are_legible():
    start = list(np.random.default_rng(0).normal(size=(6, 30, 20)).astype("f4") * 1e-9)
    drawn = loop_of(lambda xs: abs(xs[0] * 2 + xs[1]).max() < 1, lambda xs: [x * 30 for x in xs], start)
    assert "the last 4 of" in drawn.text()
    for time in (1, 2, drawn.end):
        drawn.assert_legible(time)


def test_an_inner_loop_shows_its_first_run():
    def nested(x):
        return lax.while_loop(
            lambda y: y < 100, lambda y: 3 * lax.while_loop(lambda z: z % 4 != 0, lambda z: z + 1, y) + 1, x
        )

    module = viz.from_jax(nested, 1)
    histories = [history(Drawn(module, 1, step=step)) for step in (0, 1)]
    assert sorted(histories) == [["1", "13", "49", "157"], ["1", "2", "3", "4"]]
