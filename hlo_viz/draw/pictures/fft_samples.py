"""What the FFT's picture shows of a buffer of any size: some of its elements, and a curve through it."""

import math
from typing import Any

import numpy as np

from ...passes.fft_plan import FftPlan
from . import Json
from .fft_run import Run
from .fft_signals import Array

# By rank: how many batches are drawn, then how many indices of each dimension.
_DRAWN = {1: (4, 16), 2: (4, 6, 9), 3: (2, 3, 4, 8)}
_DRAWN_WITH_LONG_OFFSETS = {1: (3, 8), 2: (2, 4, 4), 3: (2, 2, 3, 4)}
_STEMS = 128
_BINS = 256
# A correct FFT is off by a few epsilons of its largest value.
_ROUNDING_EPSILONS = 64


def drawn_indices(shape: tuple[int, ...]) -> list[list[int]]:
    """For each axis, all of its indices, or the first few and the last."""
    limits = (_DRAWN if math.prod(shape) <= 1000 else _DRAWN_WITH_LONG_OFFSETS)[len(shape) - 1]
    return [[*range(min(size, limit) - 1), size - 1] for size, limit in zip(shape, limits, strict=True)]


def elements(array: Array, indices: list[list[int]]) -> list[list[float | None]]:
    """In row-major order, each as [real] or [real, imaginary]."""
    picked = array[np.ix_(*indices)].reshape(-1)
    return [_numbers(parts) for parts in zip(*_parts(picked).values(), strict=True)]


@np.errstate(all="ignore")
def plots(plan: FftPlan, run: Run) -> Json:
    """The first batches in memory order. The error's figures are of the whole output."""
    batches = min(max(_STEMS // plan.points, 1), plan.batch)

    def plot(array: Array, series: dict[str, Array], *, is_one_row: bool = False) -> Json:
        row, batch = array.shape[-1], array.size // plan.batch
        count = row if is_one_row else batch * batches
        extent = (
            f"batches 0 to {batches - 1}" if batches > 1 else "the first row of " * is_one_row + "batch 0"
        )
        curves = [_curve(name, values.reshape(-1)[:count]) for name, values in series.items()]
        return {"count": count, "row": row, "batch": batch, "extent": extent, "curves": curves}

    signal, spectrum = (run.output, run.input) if plan.is_inverse else (run.input, run.output)
    errors, figures = _against_numpy(plan, run)
    is_one_row = plan.rank > 1 and plan.points > _BINS  # Many rows of a signal would blur into a block.
    scaling = None
    if run.unscaled is not None:
        stages = {"before scaling": run.unscaled.real, "after scaling": signal.real}
        scaling = plot(signal, stages, is_one_row=is_one_row)
    return {
        "signal": plot(signal, _parts(signal), is_one_row=is_one_row),
        "spectrum": plot(spectrum, {"magnitude": np.abs(spectrum)}),
        "scaling": scaling,
        "error": plot(errors, {"absolute error": errors}) | figures,
    }


def _against_numpy(plan: FftPlan, run: Run) -> tuple[Array, Json]:
    function = f"{plan.kind.lower()}n"
    in_double = run.input.astype(np.promote_types(run.input.dtype, np.float64), copy=False)
    expected = getattr(np.fft, function)(in_double, plan.dims, range(-plan.rank, 0))
    errors = np.abs(run.output - expected)
    errors[~np.isfinite(run.output) & ~np.isfinite(expected)] = 0
    peak = np.abs(expected).max(where=np.isfinite(expected), initial=0)
    precision, largest = np.finfo(run.output.dtype), errors.max()
    epsilons = largest / max(peak, float(precision.smallest_normal)) / float(precision.eps)
    figures = dict(zip(("largest", "epsilons"), _numbers((largest, epsilons)), strict=True))
    is_rounding = bool(epsilons <= _ROUNDING_EPSILONS)
    return errors, figures | {"reference": f"numpy.fft.{function}", "isRounding": is_rounding}


def _parts(array: Array) -> dict[str, Array]:
    return {"real": array.real} | ({"imaginary": array.imag} if array.dtype.kind == "c" else {})


def _curve(name: str, values: Array) -> Json:
    """Each value, or the lowest and highest of each stretch, so that no peak is lost."""
    starts = np.arange(min(values.size, _BINS)) * values.size // min(values.size, _BINS)
    low, high = (_numbers(extreme.reduceat(values, starts)) for extreme in (np.fmin, np.fmax))
    return {"name": name, "low": low, "high": high}


def _numbers(values: Any) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [float(f"{value:.6g}") if math.isfinite(value) else None for value in map(float, values)]
