from hlo_viz.ir import memref
from hlo_viz.passes.fft_facts import facts
from hlo_viz.passes.fft_plan import FftPlan


def test_every_number_of_an_inverse():
    known = facts(FftPlan("IRFFT", (4, 8), memref([2, 3, 4, 5], "complex<f64>"), memref([2, 3, 4, 8], "f64")))
    assert {name: fact.value for name, fact in known.items()} == {
        "type": "CUFFT_Z2D",
        "direction": "CUFFT_INVERSE",
        "dims": (4, 8),
        "batch": 6,
        "in_shape": (2, 3, 4, 5),
        "out_shape": (2, 3, 4, 8),
        "in_strides": (20, 5, 1),
        "in_strides_bytes": (320, 80, 16),
        "in_embed": (4, 5),
        "in_stride": 1,
        "in_dist": 20,
        "out_strides": (32, 8, 1),
        "out_strides_bytes": (256, 64, 8),
        "out_embed": (4, 8),
        "out_stride": 1,
        "out_dist": 32,
        "scale": 1 / 32,
        "count": 192,
    }
    assert str(known["batch"]) == "batch = 6: the product of the leading dimensions, 2 × 3."
    assert "⌊8/2⌋ + 1 = 5" in known["in_shape"].how
    assert "[20/5, 5/1]" in known["in_embed"].how
    assert "1/(4 × 8)" in known["scale"].how


def test_what_does_not_apply_is_left_out():
    full, empty = memref([8], "complex<f32>"), memref([2, 0], "complex<f32>")
    assert not {"scale", "count"} & set(facts(FftPlan("FFT", (8,), full, full)))
    assert not {"scale", "in_strides"} & set(facts(FftPlan("IFFT", (0,), empty, empty)))
