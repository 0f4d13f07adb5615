import numpy as np
import pytest

import hlo_viz as viz
from tests.support.one_op import one_op, run_text


def test_an_op_that_aborts_xla_is_an_error_and_the_next_one_runs():
    x = np.ones(3, np.complex64)
    with pytest.raises(viz.HloVizError, match=r"can't run .*stablehlo\.remainder.*XLA"):
        run_text(one_op("stablehlo.remainder", [x, x], [x]), x, x)
    np.testing.assert_allclose(run_text(one_op("stablehlo.sqrt", [x], [x]), -4 * x.real + 0 * x)[0], 2j)


def test_a_result_of_another_type_than_declared_is_an_error():
    state, algorithm = np.ones(2, np.uint64), "{rng_algorithm = #stablehlo<rng_algorithm THREE_FRY>}"
    with pytest.raises(viz.HloVizError, match="XLA gives a tensor<4xui32> for its tensor<4xf32>"):
        run_text(one_op("stablehlo.rng_bit_generator", [state], [state, "tensor<4xf32>"], algorithm), state)
