"""Inputs for an FFT whose transforms a student can predict. Each batch gets a slightly different one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....passes.fft_plan import FftPlan

Array = NDArray[Any]
Dims = tuple[int, ...]


def _axes(batch: int, dims: Dims) -> tuple[Array, list[Array]]:
    """The batch's number, and for each dimension a position from 0 up to 1. They broadcast together."""
    numbers, *indices = np.indices((batch, *dims), sparse=True)
    return numbers, [index / size for index, size in zip(indices, dims, strict=True)]


def _wave(turns: Array) -> Array:
    return np.asarray(np.exp(2j * np.pi * turns))


def _tones(batch: int, dims: Dims) -> Array:
    numbers, (*outer, last) = _axes(batch, dims)
    return _wave(last * (numbers + 1)) + _wave(3 * last + sum(outer) - 0.25) / 2


def _impulse(batch: int, dims: Dims) -> Array:
    signal, numbers = np.zeros((batch, int(np.prod(dims)))), np.arange(batch)
    signal[numbers, numbers % dims[-1]] = 1
    return signal.reshape(batch, *dims)


def _square(batch: int, dims: Dims) -> Array:
    numbers, positions = _axes(batch, dims)
    return np.where(positions[-1] * (numbers + 1) % 1 < 0.5, 1.0, -1.0)


def _chirp(batch: int, dims: Dims) -> Array:
    numbers, positions = _axes(batch, dims)
    return _wave(sum((size * x**2 / 4 for size, x in zip(dims, positions, strict=True)), numbers / 8))


def _noise(batch: int, dims: Dims) -> Array:
    return np.random.default_rng(0).standard_normal((batch, *dims, 2)).view(complex)[..., 0]


SIGNALS: dict[str, Callable[[int, Dims], Array]] = {
    "tones": _tones,
    "impulse": _impulse,
    "square": _square,
    "chirp": _chirp,
    "noise": _noise,
}


def operand_for(plan: FftPlan, name: str) -> Array:
    """The signal, or for an inverse its spectrum, so that the inverse gives the signal back."""
    if plan.is_empty:
        return np.zeros(plan.input.static_dims, plan.input.dtype)
    signal = np.broadcast_to(SIGNALS[name](plan.batch, plan.dims), (plan.batch, *plan.dims))
    operand = signal.real if plan.kind in ("RFFT", "IRFFT") else signal
    if plan.is_inverse:
        forward = np.fft.rfftn if plan.kind == "IRFFT" else np.fft.fftn
        operand = forward(operand, plan.dims, range(1, plan.rank + 1))
    return np.array(operand, plan.input.dtype, order="C").reshape(plan.input.static_dims)
