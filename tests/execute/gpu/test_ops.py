"""The runtime ops mean the same on both devices."""

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.execute.interpreter import RunError
from hlo_viz.passes.fft import lower_fft_to_gpu
from tests.support.fft_cases import KINDS, SHAPES, buffer_program, case, lower


def edited(text, *changes):
    """The lowered program, with mistakes put in."""
    lowered = str(lower(text))
    for old, new in changes:
        assert old in lowered
        lowered = lowered.replace(old, new)
    return viz.parse(lowered)


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_equals_numpy_and_spares_the_operand(device, kind, double):
    for batch, length in [*SHAPES, ((0,), (4,))]:
        fft = case(kind, batch, length, double)
        given, out = fft.x.copy(), np.zeros_like(fft.want)
        viz.run(lower(fft.on_buffers), given, out, device=device)
        fft.check(out)
        np.testing.assert_array_equal(given, fft.x)


@pytest.mark.parametrize("kind", KINDS)
def test_every_step_runs(device, kind):
    fft = case(kind, (2,), (3, 4))
    for step in viz.trace(viz.parse(fft.on_tensors), lower_fft_to_gpu()):
        fft.check(viz.run(step.after, fft.x, device=device)[0])


@pytest.mark.parametrize(("batch", "length"), SHAPES)
def test_a_spectrum_that_is_not_hermitian_gives_numpys_answer(device, batch, length):
    fft = case("IRFFT", batch, length, hermitian=False)
    fft.check(viz.run(lower(fft.on_tensors), fft.x, device=device)[0])


def test_arrays_in_any_memory_order(device):
    fft = case("IFFT", (3,), (4,))
    out = np.zeros((3, 8), np.complex64)
    viz.run(lower(fft.on_buffers), np.asfortranarray(fft.x), out[:, ::2], device=device)
    fft.check(out[:, ::2])
    assert not out[:, 1::2].any()


def test_in_place(device):
    fft = case("IFFT", (3,), (4,))
    both = fft.x.copy()
    viz.run(lower(fft.on_buffers), both, both, device=device)
    fft.check(both)


def test_a_wrong_input_stride_reads_other_elements(device):
    fft = case("FFT", (2,), (4,))
    (got,) = viz.run(
        edited(fft.on_tensors, ("in_strides = [4, 1]", "in_strides = [3, 1]")), fft.x, device=device
    )
    flat = fft.x.ravel()
    np.testing.assert_allclose(got, np.fft.fft([flat[:4], flat[3:7]]), atol=1e-5)


def test_what_a_strided_output_skips_is_kept(device):
    fft = case("FFT", (), (8,))
    changes = ("dims = [8]", "dims = [4]"), ("out_strides = [8, 1]", "out_strides = [8, 2]")
    out = np.full(8, 7, np.complex64)
    viz.run(edited(fft.on_buffers, *changes), fft.x, out, device=device)
    np.testing.assert_allclose(out[::2], np.fft.fft(fft.x[:4]), atol=1e-5)
    assert (out[1::2] == 7).all()


@pytest.mark.parametrize(
    ("count", "stride", "factors"), [(0, 1, [4, 4, 4, 4]), (2, 1, [1, 1, 4, 4]), (2, 2, [1, 4, 1, 4])]
)
def test_what_is_not_scaled_is_too_large(device, count, stride, factors):
    fft = case("IRFFT", (), (4,))
    changes = ("value = 1 : i32", f"value = {stride} : i32"), ("value = 4 : i32", f"value = {count} : i32")
    (got,) = viz.run(edited(fft.on_tensors, *changes), fft.x, device=device)
    np.testing.assert_allclose(got, fft.want * factors, atol=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("in_strides = [4, 1]", "in_strides = [5, 1]", "spans 9 elements, but the buffer has 8"),
        ("out_strides = [4, 1]", "out_strides = [8, 2]", "output.* spans 15 elements"),
        ("batch = 2", "batch = 3", "spans 12 elements"),
        ("batch = 2", "batch = -1", "batch must be a count"),
        ("dims = [4]", "dims = [0]", "positive sizes"),
        ("in_strides = [4, 1]", "in_strides = [1]", "one entry more than dims"),
        ("in_strides = [4, 1]", "in_strides = [1, 4]", "multiple of the next"),
        ("in_strides = [4, 1]", "in_strides = [-4, -1]", "positive multiple"),
        ("CUFFT_C2C", "CUFFT_Z2Z", "input is complex128, but the buffer holds complex64"),
        ("CUFFT_C2C", "CUFFT_X2X", "unknown type"),
        ("CUFFT_INVERSE", "BACK", "unknown direction"),
        ("value = 16 : i32", "value = 17 : i32", "17 reals at stride 1, but the buffer has 16"),
        ('typeX = "CUDA_R_32F"', 'typeX = "CUDA_R_64F"', "must all be"),
        ("CUDA_R_32F", "CUDA_R_64F", r"expected \(.*f64"),
        ("!tfrt_gpu.allocator", "i32", "expected .* -> !tfrt_gpu.allocator"),
    ],
)
def test_a_bad_call_is_refused_before_it_touches_memory(device, old, new, message):
    fft = case("IFFT", (2,), (4,))
    with pytest.raises(viz.HloVizError, match=f"tfrt_gpu.*{message}"):
        viz.run(edited(fft.on_tensors, (old, new)), fft.x, device=device)


@pytest.mark.parametrize(
    ("kind", "name", "right", "wrong"),
    [
        ("FFT", "out_strides", [16, 4, 1], [16, 2, 1]),
        ("FFT", "out_strides", [16, 4, 1], [8, 4, 1]),
        ("FFT", "out_strides", [16, 4, 1], [16, 4, 2]),
        ("FFT", "in_strides", [16, 4, 1], [16, 2, 1]),
        ("RFFT", "out_strides", [12, 3, 1], [8, 2, 1]),
        ("IRFFT", "in_strides", [12, 3, 1], [9, 3, 1]),
        ("IRFFT", "out_strides", [16, 4, 1], [12, 3, 1]),
    ],
)
def test_strides_that_overlap_are_the_programs_fault(device, kind, name, right, wrong):
    fft = case(kind, (2,), (4, 4))
    with pytest.raises(RunError, match=rf"fft\.create.*{name} .* overlap") as refusal:
        viz.run(edited(fft.on_tensors, (f"{name} = {right}", f"{name} = {wrong}")), fft.x, device=device)
    assert not refusal.value.cannot_run


def test_a_lone_transform_needs_no_distance_to_the_next(device):
    fft = case("FFT", (), (4,))
    lowered = edited(fft.on_tensors, ("out_strides = [4, 1]", "out_strides = [1, 1]"))
    fft.check(viz.run(lowered, fft.x, device=device)[0])


def test_a_host_op_in_the_block_sees_what_the_device_wrote(device):
    type = "memref<4xcomplex<f32>>"
    fft = case("FFT", (), (4,))
    undo = f"""
      "lmhlo.fft"(%arg1, %arg1) {{fft_length = [4], fft_type = "IFFT"}} : ({type}, {type}) -> ()
      "tfrt.return\""""
    out = np.zeros_like(fft.x)
    viz.run(edited(fft.on_buffers, ('"tfrt.return"', undo)), fft.x, out, device=device)
    np.testing.assert_allclose(out, fft.x, atol=1e-5)


@pytest.mark.parametrize("type", ["memref<?x8xcomplex<f32>>", "memref<4x8xcomplex<f32>, strided<[1, 4]>>"])
def test_a_declined_fft_still_runs(type):
    fft = case("FFT", (4,), (8,))
    out = np.zeros_like(fft.want)
    viz.run(lower(buffer_program("FFT", [8], type, type)), fft.x, out)
    fft.check(out)
