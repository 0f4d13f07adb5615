"""Reads an FFT op, on tensors or on buffers, and says why if cuFFT can't do it."""

import re
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..ir import Op, Type
from ..ir.syntax import shorten, split_items
from .fft_plan import KINDS, FftPlan, half_spectrum, row_major_strides

INT32_MAX = 2**31 - 1
_STRIDED = re.compile(r"strided<\[(.*)\](?:, offset: (.+))?>")


class FftRefusal(HloVizError):
    """Why an FFT can't be lowered."""


def plan_of(op: Op) -> FftPlan:
    """The plan for a `stablehlo.fft`, `mhlo.fft` or `lmhlo.fft`. Raises FftRefusal."""
    types = [value.type for value in (*op.operands, *op.results)]
    if op.dialect == "lmhlo" and (op.results or [type.kind for type in types] != ["memref", "memref"]):
        raise FftRefusal("expected an input memref, an output memref and no result")
    for type in types:
        if not type.is_static:
            raise FftRefusal(f"expected static shapes, but got {type}: a plan's sizes are constants")
        if not is_dense_row_major(type):
            raise FftRefusal(f"expected dense row-major layout, but got {type}")
    plan = FftPlan(kind_of(op), length_of(op), *types)
    if not 1 <= plan.rank <= 3:
        raise FftRefusal(f"cuFFT transforms 1 to 3 dimensions, but fft_length has rank {plan.rank}")
    _check_elements(plan)
    check_shapes(plan.kind, plan.dims, plan.input.static_dims, plan.output.static_dims)
    if plan.is_inverse and plan.scale_count > INT32_MAX:
        raise FftRefusal(
            f"the inverse has {plan.scale_count:,} reals to scale, "
            f"but cuBLAS takes the count as an int32, at most {INT32_MAX:,}"
        )
    return plan


def kind_of(op: Op) -> str:
    """The op's `fft_type`, spelled as an enum or, as in older programs, as a string."""
    kind, written = _read(op, "fft_type")
    if not isinstance(kind, str) or kind not in KINDS:
        raise FftRefusal(f"unknown FFT type {written or '(none given)'}: expected one of {', '.join(KINDS)}")
    return kind


def length_of(op: Op) -> tuple[int, ...]:
    sizes, written = _read(op, "fft_length")
    is_list = isinstance(sizes, tuple) or (isinstance(sizes, np.ndarray) and sizes.ndim == 1)
    if is_list and len(sizes) > 64:  # A splat can spell billions of entries in a few bytes.
        raise FftRefusal(f"fft_length has rank {len(sizes)}, more than any array")
    if not is_list or not all(isinstance(n, int | np.integer) and n >= 0 for n in sizes):
        raise FftRefusal(f"expected fft_length to be a list of sizes, but got {written or 'none'}")
    return op.ints("fft_length")


def _read(op: Op, name: str) -> tuple[Any, str]:
    """An attribute's value, which is None if it is absent or has no Python form, and its text."""
    written = shorten(str(op.attributes.get(name, "")))
    try:
        return op.attr(name), written
    except HloVizError:
        return None, written


def check_shapes(kind: str, dims: tuple[int, ...], input: tuple[int, ...], output: tuple[int, ...]) -> None:
    if len(input) < len(dims):
        raise FftRefusal(
            f"the input's shape {list(input)} has too few dimensions for fft_length {list(dims)}"
        )
    batch = input[: -len(dims)]
    full, half = (*batch, *dims), (*batch, *half_spectrum(dims))
    if kind == "IRFFT" and dims[-1] == 0 and input[-1] == 1:
        half = (*half[:-1], 1)  # StableHLO also allows 0/2+1 here.
    expected = {"RFFT": (full, half), "IRFFT": (half, full)}.get(kind, (full, full))
    for role, found, wanted in zip(("input", "output"), (input, output), expected, strict=True):
        if found != wanted:
            raise FftRefusal(
                f"the {role}'s shape {list(found)} contradicts fft_length {list(dims)}: "
                f"{kind} needs {list(wanted)}"
            )


def _check_elements(plan: FftPlan) -> None:
    found = plan.input.element, plan.output.element
    if any("f16" in element for element in found):
        raise FftRefusal(f"half precision is not supported ({found[0]} to {found[1]}): convert to f32 first")
    real, complex = plan.real, f"complex<{plan.real}>"
    wanted = {"RFFT": (real, complex), "IRFFT": (complex, real)}.get(plan.kind, (complex, complex))
    if found != wanted:
        raise FftRefusal(f"{plan.kind} takes {wanted[0]} to {wanted[1]}, not {found[0]} to {found[1]}")


def is_dense_row_major(type: Type) -> bool:
    if type.kind == "tensor":
        return not type.layout
    # MLIR prints no identity map, and whatever else follows the element type is a memory space.
    layout = next((item for item in split_items(type.layout) if item.startswith(("strided", "affine"))), None)
    if layout is None or type.size == 0:
        return True
    strided = _STRIDED.fullmatch(layout)
    if not strided or strided[2] not in (None, "0"):
        return False
    steps = zip(
        type.static_dims, split_items(strided[1]), row_major_strides(type.static_dims)[1:], strict=True
    )
    return all(size == 1 or written == str(dense) for size, written, dense in steps)
