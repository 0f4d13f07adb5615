"""Records h100/: what XLA makes of four functions for the H100. It needs the "xla-gpu" extra and no card."""

import os
import re
import shutil
from pathlib import Path

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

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
    mesh = Mesh(described_devices("h100", 4 if specs else 1), ("rows",))
    shardings = (NamedSharding(mesh, spec) for spec in specs or [P()] * len(shapes))
    arguments = (
        jax.ShapeDtypeStruct(x, "float32", sharding=s) for x, s in zip(shapes, shardings, strict=True)
    )
    dumping = {"xla_dump_to": ".", "xla_dump_hlo_pass_re": ".*"}
    jax.jit(function).lower(*arguments).compile(NO_AUTOTUNING | dumping | options)


folder = Path(__file__).resolve().with_name("h100")
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
# The dumps name their folder and this file. Neither name may hold a path.
os.chdir(folder)
jax.config.update("jax_hlo_source_file_canonicalization_regex", r".*[/\\]")
jax.config.update("jax_platforms", "cpu")

record(spectra, [(4, 8, 2)])
record(attention, [(32, 16)] * 3)
record(layer, [(16, 32), (32, 8), (8,)], xla_gpu_enable_triton_gemm=False)
record(sharded, [(16, 64), (64, 16)], [P(None, "rows"), P("rows")])

# Keep the options, the launches, the first and the last program, and each one that changed.
keep = {*Path().glob("*.debug_options"), *Path().glob("*.thunk_*.txt"), *Path().glob("*_optimizations.txt")}
for start in Path().glob("*.before_optimizations.txt"):
    last = start
    for dump in sorted(Path().glob(start.name.replace("before_optimizations", "[0-9][0-9][0-9][0-9].*"))):
        if dump.read_text() != last.read_text():
            keep.add(last := dump)
for file in {*Path().iterdir()} - keep:
    shutil.rmtree(file) if file.is_dir() else file.unlink()
for file in Path().glob("*.debug_options"):
    file.write_text(re.sub(r"xla_gpu_cuda_data_dir: .*\n", "", file.read_text()))
