import numpy as np

from hlo_viz.execute.gpu.profiling import profile
from tests.support.fake_cupy import NAME
from tests.support.fft_cases import case, lower

INVERSE = case("IRFFT", (2,), (6,))


def by_name(run):
    return {record.name.removeprefix("tfrt_gpu."): record for record in run.ops}


def test_every_runtime_op_in_order_with_its_buffers(device):
    module = lower(INVERSE.on_tensors)
    run = profile(module, INVERSE.x, device=device, snapshots=True)
    (streamify,) = (op for op in module.walk() if op.name == "tfrt_gpu.streamify")
    assert [(r.op_id, r.name) for r in run.ops] == [
        (o.id, o.name) for o in streamify.regions[0].block.ops[:-1]
    ]
    assert all(record.seconds >= 0 and record.description for record in run.ops)
    ops = by_name(run)
    np.testing.assert_array_equal(ops["fft.execute"].input, INVERSE.x)
    INVERSE.check(ops["fft.execute"].output / 6)
    INVERSE.check(ops["blas.scal"].output)
    INVERSE.check(run.results[0])
    assert ops["blas.scal"].description == "a chain: 12 reals of %output are multiplied by 0.16666667"


def test_the_cpu_does_not_know_the_workspace():
    run = profile(lower(INVERSE.on_tensors), INVERSE.x, device="cpu")
    size = by_name(run)["fft.get_workspace_size"]
    assert (run.device, run.clock, size.workspace_size) == ("cpu", "perf_counter", None)
    assert "unknown on the CPU" in size.description


def test_the_gpu_does_and_copies_nothing_unasked(cupy):
    run = profile(lower(INVERSE.on_tensors), INVERSE.x)
    assert (run.device, run.clock) == (f"gpu ({NAME})", "CUDA events")
    assert by_name(run)["fft.get_workspace_size"].workspace_size == 1024
    assert cupy.log.count("download") == 1 and all(record.output is None for record in run.ops)


def test_an_empty_fft_has_no_ops():
    empty = case("FFT", (0,), (4,))
    run = profile(lower(empty.on_tensors), empty.x)
    assert (run.ops, run.device) == ((), "cpu")
