"""XLA's compiler for GPUs, live. It needs the "xla-gpu" extra and no card. The judge is jit on the CPU."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.sharding import PartitionSpec as P

import hlo_viz as viz
from hlo_viz.compilers.xla_passes import purpose_of
from hlo_viz.ir.collectives import kind_of
from hlo_viz.ir.gemms import gemm_of, is_gemm

CUBLAS = viz.Xla(target="h100", options={"xla_gpu_enable_triton_gemm": False})


def samples(*shapes, dtype="float32"):
    random = np.random.default_rng(0)
    return [(random.normal(size=shape) / 2).astype(dtype) for shape in shapes]


def looping(x):
    return lax.scan(lambda c, row: (lax.cond(row[0] > 0, jnp.tanh, jnp.sort, c + row), c), x[0], x)


def assert_computes(trace, function, arguments):
    wanted = jax.tree.leaves(jax.jit(function)(*arguments))
    for got, want in zip(viz.run(trace.result, *arguments), wanted, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-4, atol=1e-5)
    assert viz.check(trace).ok


PROGRAMS = {
    "attention": (lambda q, k, v: jax.nn.softmax(q @ k.T) @ v, samples(*[(32, 16)] * 3)),
    "fft": (lambda x, w: jnp.abs(jnp.fft.rfft(jnp.tanh(x @ w), axis=0)), samples((16, 32), (32, 16))),
    "control flow": (looping, samples((4, 8))),
    "closed-over weights": (lambda x: x @ jnp.asarray(samples((160, 128))[0]).T, samples((8, 128))),
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("target", ["h100", "a100"])
def test_every_step_is_checked_and_the_last_lists_the_launches(target, name):
    function, arguments = PROGRAMS[name]
    trace = viz.Xla(target=target).trace(function, *arguments)
    assert_computes(trace, function, arguments)
    assert trace.executable is None and "no card and no autotuning" in trace.notes[0]
    assert trace[-1].title == "kernel launches" and "grid" in trace[-1].explanation
    assert trace[-1].explanation.startswith(trace.notes[0])
    main = trace.result.functions["main"].regions[0].block
    assert all(op.attr("hlo_viz.launch") for op in main.ops if op.short_name in ("fusion", "fft"))
    assert [step.title for step in trace[:-1] if not purpose_of(step.title)] == []
    assert ("in a loop" in "".join(trace.result.op.attr("hlo_viz.launches"))) == (name == "control flow")


GEMMS = {
    "bias and relu": (lambda x, w, b: jax.nn.relu(x @ w + b), samples((16, 32), (32, 8), 8)),
    "gelu": (lambda x, w, b: jax.nn.gelu(x @ w + b), samples((16, 32), (32, 16), 16)),
    "bias of rows": (lambda x, w, b: (x @ w + b[:, None]).T, samples((16, 32), (32, 16), 16)),
    "alpha and beta": (lambda x, w, c: (x.T @ w) * 3 + c, samples((32, 16), (32, 24), (16, 24))),
    "batches": (lambda x, y: jnp.einsum("bij,bjk->bki", x, y), samples((2, 16, 32), (2, 32, 24))),
    "complex": (lambda x, y: (x * 1j) @ y * (2 + 1j), samples((16, 32), (32, 16), dtype="complex64")),
}


@pytest.mark.parametrize("name", GEMMS)
def test_cublas_calls_run(name):
    function, arguments = GEMMS[name]
    trace = CUBLAS.trace(function, *arguments)
    (call,) = filter(is_gemm, trace.result.walk())
    assert_computes(trace, function, arguments)
    assert "cuBLAS" in call.attr("hlo_viz.launch") and not viz.cost(trace.result).unknown
    assert name != "bias and relu" or gemm_of(call).epilogue == ("BIAS", "RELU")


def test_a_mesh_of_cards():
    xla, (a, b) = viz.Xla(target="h100", mesh={"rows": 4}), samples((16, 64), (64, 16))
    trace = xla.trace(jnp.matmul, xla.shard(a, P(None, "rows")), xla.shard(b, P("rows")))
    (op,) = filter(kind_of, trace.result.walk())
    assert (kind_of(op), op.attr("hlo_viz.axes")) == ("all_reduce", "rows")
    assert viz.cost(trace.result).sent == 16 * 16 * 4 * 3 // 2


QUIET = """
import jax.numpy as jnp, hlo_viz as viz
x = jnp.ones(4)
print(viz.Xla(target="h100").trace(jnp.sin, x)[-1].title, *x.devices())
"""


@pytest.mark.skipif(os.path.exists("/dev/nvidiactl"), reason="this machine has a card")
def test_jax_says_nothing_of_its_plugin():
    environment = {name: value for name, value in os.environ.items() if name != "JAX_PLATFORMS"}
    done = subprocess.run([sys.executable, "-c", QUIET], env=environment, capture_output=True, text=True)
    assert done.stdout.lower().startswith("kernel launches") and "cpu" in done.stdout.lower()
    assert not [line for line in done.stderr.splitlines() if line.strip() and "Reading dump" not in line]
