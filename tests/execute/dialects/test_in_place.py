import jax
import numpy as np
from jax import lax

import hlo_viz as viz
from hlo_viz.execute.dialects import hlo_shapes, in_place

ROWS = np.arange(40 * 128, dtype="f4").reshape(40, 128)


def test_a_scan_stacks_its_rows_without_copying_the_stack(monkeypatch):
    copies = []

    def counted(interpreter, x):
        result = in_place.writable(interpreter, x)
        copies.append(result is not x)
        return result

    monkeypatch.setattr(hlo_shapes, "writable", counted)
    module = viz.from_jax(lambda xs: lax.scan(lambda c, x: (c + x, c + x), xs[0] * 0, xs)[1], ROWS)
    np.testing.assert_array_equal(viz.run(module, ROWS)[0], ROWS.cumsum(0))
    assert copies == [False] * 40


def test_a_tensor_that_is_also_read_or_given_keeps_its_values():
    def rounds(x):
        def body(i, carried):
            read, _, written = carried
            put = lambda whole: lax.dynamic_update_slice(whole, -x[:1] - 1, (i, 0))  # noqa: E731
            return put(read), read, put(written)

        return lax.fori_loop(0, 3, body, (x, x, x))

    given = ROWS.copy()
    np.testing.assert_array_equal(viz.run(viz.from_jax(rounds, given), given), jax.jit(rounds)(ROWS))
    np.testing.assert_array_equal(given, ROWS)
