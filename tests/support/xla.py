"""XLA as a judge. It shares no code with hlo_viz, not even the way to the compiler."""

from functools import lru_cache

import jax
import ml_dtypes
import numpy as np
from jax.extend import backend

ELEMENTS = {
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    "i4": ml_dtypes.int4,
    "ui4": ml_dtypes.uint4,
    "bf16": ml_dtypes.bfloat16,
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
_NAMES = {np.dtype(dtype): name for name, dtype in ELEMENTS.items()}


def type_of(array, kind="tensor"):
    """The MLIR type of an array. With no `kind`, that of its elements."""
    element = _NAMES[array.dtype]
    return f"{kind}<{''.join(f'{size}x' for size in array.shape)}{element}>" if kind else element


@lru_cache(maxsize=8)
def _compiled(program, **options):
    cpu = backend.get_backend("cpu")
    settings = backend.get_compile_options(1, 1, env_options_overrides=options)
    return cpu.compile_and_load(program, cpu.devices()[:1], settings)


def on_xla(program, *arrays, **options):
    """The results of @main, compiled whole, with these options of XLA's."""
    device = backend.get_backend("cpu").devices()[0]
    with jax.enable_x64(True):
        results = _compiled(str(program), **options).execute([jax.device_put(x, device) for x in arrays])
        return [np.asarray(x) for x in results]


def assert_agree(got, wanted, roundings=0):
    """Equal shapes and types. Floats may differ by `roundings` epsilons of the element, or of 1."""
    assert len(got) == len(wanted)
    for ours, theirs in zip(got, map(np.asarray, wanted), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        if not jax.dtypes.issubdtype(theirs.dtype, np.inexact):
            np.testing.assert_array_equal(ours, theirs)
            continue
        tolerance = roundings * float(ml_dtypes.finfo(theirs.dtype).eps)
        wide = complex if theirs.dtype.kind == "c" else float
        np.testing.assert_allclose(ours.astype(wide), theirs.astype(wide), rtol=tolerance, atol=tolerance)
