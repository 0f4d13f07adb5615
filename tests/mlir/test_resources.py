"""Constants whose numbers are in a `dense_resource`."""

import ml_dtypes
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.ir.types import element_name


def program(weights, name="w", shape=None):
    type = f"tensor<{'x'.join(map(str, shape or weights.shape))}x{element_name(weights.dtype)}>"
    return f"""func.func @main(%x: {type}) -> {type} {{
      %unused = stablehlo.constant dense_resource<other> : tensor<1xi8>
      %w = stablehlo.constant dense_resource<{name}> : {type}
      %y = stablehlo.add %x, %w : {type}
      return %y : {type} }}
    {{-# dialect_resources: {{ builtin: {{ other: "0x0100000007",
      {name}: "0x10000000{weights.tobytes().hex()}" }} }} #-}}"""


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ml_dtypes.bfloat16, np.int8, np.complex64, bool])
@pytest.mark.parametrize("name", ["torch_tensor_2_torch.float32", '"a b>"'])
def test_a_run_uses_the_numbers_also_after_printing(dtype, name):
    weights = np.random.default_rng(0).integers(-2, 3, (2, 3)).astype(dtype)
    module = viz.parse(program(weights, name))
    assert "dense_resource" in str(module)
    for each in module, viz.parse(str(module)):
        assert viz.run(each, np.zeros_like(weights))[0].tolist() == weights.tolist()


def test_a_pass_keeps_them_and_its_step_is_checked():
    trace = viz.trace(viz.parse(program(np.float32([2, 3]))), viz.passes.mlir("canonicalize"))
    assert viz.run(trace.result, [1, 1])[0].tolist() == [3, 4]
    assert [verdict.status for verdict in viz.check(trace).verdicts] == ["same"]


def test_other_numbers_under_the_same_name_are_a_change():
    trace = viz.compare(*(viz.parse(program(np.float32([2, last]))) for last in (3, 4)))
    assert [verdict.status for verdict in viz.check(trace).verdicts] == ["different"]


def test_a_resource_of_the_wrong_size_is_named():
    with pytest.raises(viz.HloVizError, match="has 3 elements, but its resource has 2"):
        viz.run(viz.parse(program(np.float32([2, 3]), shape=[3])), [1, 1, 1])
