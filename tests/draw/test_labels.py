import numpy as np
import pytest
from jax import lax

import hlo_viz as viz
from hlo_viz.draw.graph.labels import attribute_lines, told_apart, value_label
from hlo_viz.views.server import TraceServer


@pytest.mark.parametrize(
    ("value", "label"),
    [
        (np.float32([100.25, 100.21, 100.24]), "[100.25, 100.21, 100.24]"),
        (np.float64([3000000001, 3e9]), "[3000000001, 3000000000]"),
        ([1 / 3, 1.0, 1.00000001], "[0.3333, 1, 1.00000001]"),
        (np.float32([0, -0.0, np.nan, np.inf]), "[0, -0, nan, inf]"),
        (np.complex128([1j, 1.00001j]), "[0+1j, 0+1.00001j]"),
        (np.float32(0.044715), "0.044715"),
        (1234567.0, "1234567"),
        (1e30, "1e+30"),
    ],
)
def test_a_number_has_the_digits_that_tell_it_from_the_others(value, label):
    assert value_label(value) == label


def test_different_numbers_never_look_alike_where_there_is_room():
    random = np.random.default_rng(0)
    numbers = {*(100 + random.normal(size=500) * 10.0 ** random.integers(-13, 2, 500)).tolist()}
    apart = told_apart(numbers)
    assert len({value_label(number, apart=apart) for number in numbers}) == len(numbers)


def test_a_number_with_no_room_loses_digits_and_keeps_its_exponent():
    assert value_label(1.0000001e30, 8, told_apart([1e30, 1.0000001e30])) == "1e+30"


def test_the_values_of_a_graph_are_told_apart():
    module = viz.from_jax(lambda x: x + 1, np.float32(20000.125))
    frame = TraceServer(viz.trace(module)).frame({"step": 0, "input": 0})
    assert all(label in frame["panes"][0]["markup"] for label in ("= 20000<", "= 20001<"))


def test_a_scalar_constant_has_all_its_digits():
    module = viz.from_jax(lambda x: x * 1.0000001 + 1, np.float32(2))
    labels = [attribute_lines(op) for op in module.walk() if op.info.constant]
    assert labels == [["1.0000001"], ["1"]]


@pytest.mark.parametrize("seed", range(40))
def test_the_label_of_a_product_computes_it(seed):
    rng = np.random.default_rng(seed)
    batch, summed = rng.integers(2), rng.choice([0, 1, 1, 1, 2])
    ranks = [batch + summed + rng.integers(3) for _ in range(2)]
    axes = [rng.permutation(rank).tolist() for rank in ranks]
    numbers = [a[batch : batch + summed] for a in axes], [a[:batch] for a in axes]
    a, b = (rng.integers(9, size=[2] * rank).astype("f") for rank in ranks)
    module = viz.from_jax(lambda a, b: lax.dot_general(a, b, numbers), a, b)
    (label, *_) = next(attribute_lines(op) for op in module.walk() if op.short_name == "dot_general")
    got = eval(label, {"lhs": a, "rhs": b}) if "@" in label else np.einsum(label, a, b)
    np.testing.assert_array_equal(got, viz.run(module, a, b)[0])


def test_collectives_and_tiled_layouts_say_what_matters():
    module = viz.parse("""HloModule m
    ENTRY e { a = f32[8,128] parameter(0)
      b = f32[8,128]{1,0:T(8,128)S(1)} copy(a)
      ROOT c = f32[16,128] all-gather(b), dimensions={0}, replica_groups={{0,1},{2,3}}, channel_id=1 }""")
    markup = TraceServer(viz.trace(module)).frame({"step": 0})["panes"][0]["markup"]
    for words in ("tiles 8x128, memory space 1", "along dim 0", "2 groups of 2 devices"):
        assert words in markup
    assert "handle" not in markup
