"""Records xla/, the dumps of lesson 11. It needs jaxlib 0.10.2: later versions make neither rewrite."""

import os
import shutil
from pathlib import Path

import jax
import jax.numpy as jnp
import jaxlib
import numpy as np


def round_by_adding(x):
    return (x + 2.0**23) - 2.0**23


def there_and_back(x):
    return jnp.log(jnp.exp(x))


if jaxlib.__version__ != "0.10.2":
    raise SystemExit(f"The lesson describes jaxlib 0.10.2, and this is {jaxlib.__version__}.")

folder = Path(__file__).resolve().with_name("xla")
shutil.rmtree(folder, ignore_errors=True)
folder.mkdir()
# The dumps name their folder and this file. Neither name may hold a path.
os.chdir(folder)
jax.config.update("jax_hlo_source_file_canonicalization_regex", r".*[/\\]")
jax.config.update("jax_platforms", "cpu")

for function, example in ((round_by_adding, np.zeros(3, np.float32)), (there_and_back, np.float32(0))):
    jax.jit(function).lower(example).compile({"xla_dump_to": ".", "xla_dump_hlo_pass_re": ".*"})

# Keep the options, each program at the start, and each dump that differs from the one before it.
keep = {*Path().glob("*.debug_options")}
for start in Path().glob("*.before_optimizations.txt"):
    keep.add(last := start)
    for dump in sorted(Path().glob(start.name.replace("before_optimizations", "[0-9]*"))):
        if dump.read_text() != last.read_text():
            keep.add(last := dump)
for file in {*Path().iterdir()} - keep:
    file.unlink()
