"""Records h100/: what XLA makes of four functions for the H100. It needs the "xla-gpu" extra and no card."""

import re
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P
from xla_dumping import DUMP_EACH_PASS, finish_recording, start_recording

from hlo_viz.mlir.gpu_cards import NO_AUTOTUNING, described_devices


def spectra(x):
    return jnp.fft.rfft2(x, axes=(0, 1))


def attention(q, k, v):
    return jax.nn.softmax(q @ k.T) @ v


def layer(x, w, b):
    return jax.nn.relu(x @ w + b)


def sharded(a, b):
    return a @ b


def record(function, shapes, specs=None, **options):
    """Compile for one card, or for four if `specs` says how each argument is split."""
    mesh = Mesh(described_devices("h100", 4 if specs else 1), ("rows",))
    arguments = []
    for shape, spec in zip(shapes, specs or [P()] * len(shapes), strict=True):
        arguments.append(jax.ShapeDtypeStruct(shape, "float32", sharding=NamedSharding(mesh, spec)))
    jax.jit(function).lower(*arguments).compile(NO_AUTOTUNING | DUMP_EACH_PASS | options)


start_recording("h100")
record(spectra, [(4, 8, 2)])
record(attention, [(32, 16)] * 3)
record(layer, [(16, 32), (32, 8), (8,)], xla_gpu_enable_triton_gemm=False)
record(sharded, [(16, 64), (64, 16)], [P(None, "rows"), P("rows")])
# These are the lists of what the card launches, and each program's last dump.
finish_recording("*.thunk_*.txt", "*_optimizations.txt")

# One option names a folder of the machine that records.
for file in Path().glob("*.debug_options"):
    file.write_text(re.sub(r"xla_gpu_cuda_data_dir: .*\n", "", file.read_text()))
