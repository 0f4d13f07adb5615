"""The Signals tab: the buffers' values in memory order, as stems where they are few and else as a band."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....passes.fft_plan import FftPlan
from ...marks.canvas import Group, text_width
from .cursor import Cursor
from .running import FftRun
from .signals import Array
from .style import BOTTOM, LEFT, LINE, RIGHT, SMALL, TOP, brief

_STEMS, _BINS, _MAX_RULES = 128, 256, 32
# A correct FFT is off by a few epsilons of its largest value.
_ROUNDING_EPSILONS = 64
_STRIPS, _MAX_PEAKS = 48, 8
_AXIS = 70
_COLOURS = ("matched", "erased")


class _Curve(NamedTuple):
    """One series of a plot. Its values exist once `ready` ops have run."""

    name: str
    values: Array
    ready: int


@np.errstate(all="ignore")
def draw_plots(sheet: Group, plan: FftPlan, ran: FftRun, cursor: Cursor) -> None:
    def signal(array: Array, ready: int) -> list[_Curve]:
        imaginary = [_Curve("imaginary", array.imag, ready)] if array.dtype.kind == "c" else []
        return [_Curve("real", array.real, ready), *imaginary]

    def spectrum(array: Array, ready: int) -> list[_Curve]:
        return [_Curve("magnitude", np.abs(array), ready)]

    kinds = [("Signal", signal), ("Spectrum", spectrum)]
    (source, read), (result, written) = reversed(kinds) if plan.is_inverse else kinds
    plots = {f"{source} in": read(ran.input, 0)}
    if ran.unscaled is not None:
        plots["Output buffer, real parts"] = [
            _Curve("before scaling", ran.unscaled.real, cursor.filled),
            _Curve("after scaling", ran.output.real, cursor.finished),
        ]
    plots[f"{result} out"] = written(ran.output, cursor.finished)
    function = f"{plan.kind.lower()}n"
    errors, epsilons = _against_numpy(plan, ran, function)
    plots[f"Error against numpy.fft.{function}"] = [_Curve("absolute error", errors, cursor.finished)]

    height, has_bands = (BOTTOM - TOP - 3 * LINE) / len(plots), False
    for place, (title, curves) in enumerate(plots.items()):
        # Many rows of a signal would blur into a block.
        is_one_row = plan.rank > 1 and plan.points > _BINS and title.startswith(("Signal", "Output"))
        plot = sheet.group(0, TOP + place * height)
        count = _draw_plot(plot, title, height, plan, curves, is_one_row, cursor)
        has_bands = has_bands or count > _STEMS

    is_rounding = epsilons <= _ROUNDING_EPSILONS
    cause = "rounding" if is_rounding else "more than rounding explains"
    verdict = f"Largest {brief(errors.max())}, or {brief(epsilons, 2)} epsilons of the peak: {cause}"
    y, colour = BOTTOM - 2 * LINE - 3, "created" if is_rounding else "erased"
    cursor.show(sheet.text(LEFT, y, verdict, SMALL, "start", fill=colour, bold=True), cursor.finished)
    notes = "That is of the whole output, against double precision."
    if ran.device == "cpu":
        notes += " The CPU device is NumPy too, so here it tests strides and scale."
    if has_bands:
        notes += " A band spans the lowest and highest of the values there."
    sheet.paragraph(LEFT, y + LINE, notes, RIGHT - LEFT, SMALL, fill="soft")


def _against_numpy(plan: FftPlan, ran: FftRun, function: str) -> tuple[Array, float]:
    """Each element's error, and the largest in epsilons of the largest value."""
    in_double = ran.input.astype(np.promote_types(ran.input.dtype, np.float64), copy=False)
    expected = getattr(np.fft, function)(in_double, plan.dims, range(-plan.rank, 0))
    errors = np.abs(ran.output - expected)
    errors[~np.isfinite(ran.output) & ~np.isfinite(expected)] = 0
    peak = np.abs(expected).max(where=np.isfinite(expected), initial=0)
    precision = np.finfo(ran.output.dtype)
    return errors, float(errors.max() / max(peak, float(precision.smallest_normal)) / float(precision.eps))


def _draw_plot(
    plot: Group,
    title: str,
    height: float,
    plan: FftPlan,
    curves: list[_Curve],
    is_one_row: bool,
    cursor: Cursor,
) -> int:
    """Plots the first batches, and returns how many elements those have."""
    plot.text(LEFT, 11, title, SMALL, "start", bold=True)
    row, batch = curves[0].values.shape[-1], curves[0].values.size // plan.batch
    batches = min(max(_STEMS // plan.points, 1), plan.batch)
    count = row if is_one_row else batch * batches
    if batches > 1:
        extent = f"batches 0 to {batches - 1}"
    else:
        extent = "the first row of batch 0" if is_one_row else "batch 0"
    ranges = np.array([_extremes(curve.values.reshape(-1)[:count]) for curve in curves], float)
    finite = ranges[np.isfinite(ranges)]
    low, high = finite.min(initial=0), finite.max(initial=0)
    high = 1 if high == low else high
    top, bottom, width = 19, height - 16, RIGHT - _AXIS

    def level(values: Array) -> Array:
        return np.asarray(top + (bottom - top) * ((high / 2 - values / 2) / (high / 2 - low / 2)))

    zero = float(level(np.array(0.0)))
    plot.rect(_AXIS, top - 3, width, bottom - top + 6, stroke="none")
    gap = next((each for each in (row, batch) if count / _MAX_RULES <= each <= count), count)
    for offset in range(gap, count, gap):
        rule = f"M{_AXIS + width * offset / count:.1f} {top - 3}V{bottom + 3:.1f}"
        plot.path(rule, stroke="faint" if offset % batch else "line")
    plot.path(f"M{_AXIS} {zero:.1f}H{RIGHT}")
    plot.text(_AXIS - 4, top + 6, brief(high), SMALL, "end", fill="soft")
    plot.text(_AXIS - 4, bottom + 2, brief(low), SMALL, "end", fill="soft")
    plot.text(_AXIS - 14, height - 2, "offset", SMALL, "end", fill="soft")
    _draw_ticks(plot, count, bottom + 3)

    legend = RIGHT - text_width("".join(f"  ● {curve.name}" for curve in curves), SMALL)
    start = LEFT + text_width(f"{title} ", SMALL)
    plot.text(start, 11, extent, SMALL, "start", legend - start, fill="soft", title=f"Offsets in {extent}")
    names = plot.text(legend, 11, "", SMALL, "start")
    for place, (curve, (lows, highs)) in enumerate(zip(curves, ranges, strict=True)):
        colour = _COLOURS[place]
        names.span(f"  ● {curve.name}", fill=colour)
        drawn = plot.group()
        cursor.show(drawn, curve.ready, otherwise=0.12)
        xs = _AXIS + width * (np.arange(len(highs)) + 0.5 + 0.2 * place) / len(highs)
        if count <= _STEMS:
            _draw_stems(drawn, xs, level(highs), highs, zero, colour)
        else:
            outline = zip([*xs, *xs[::-1]], [*level(highs), *level(lows)[::-1]], strict=True)
            points = " ".join(f"{x:.1f} {y:.1f}" for x, y in outline if np.isfinite(y))
            drawn.path(f"M{points}Z" if points else "", fill=colour, fill_opacity=0.35, stroke=colour)
    if count > _STEMS:
        _draw_tooltips(plot.group(_AXIS, top - 3), curves, count, bottom - top + 6)
    if curves[0].name == "magnitude":
        magnitudes, labels = curves[0].values.reshape(-1)[:count], plot.group()
        cursor.show(labels, curves[0].ready)
        _name_peaks(labels, magnitudes, level)
    return int(count)


def _place(offset: float, count: int) -> float:
    return _AXIS + (RIGHT - _AXIS) * (offset + 0.5) / count


def _draw_ticks(plot: Group, count: int, y: float) -> None:
    """Marks the axis at the multiples of a power of two, as close as their numbers allow."""
    widest, stride = text_width(f"{count:,}", SMALL) + 14, 1
    while (RIGHT - _AXIS) * stride / count < widest:
        stride *= 2
    offsets = [each for each in range(0, count, stride) if _place(each, count) + widest / 2 - 7 <= RIGHT]
    plot.path("".join(f"M{_place(offset, count):.1f} {y:.1f}v2" for offset in offsets))
    for offset in offsets:
        plot.text(_place(offset, count), y + 11, f"{offset:,}", SMALL, fill="soft")


def _draw_tooltips(area: Group, curves: list[_Curve], count: int, height: float) -> None:
    """Gives each strip of a band a tooltip, which tells where its largest value is."""
    width = (RIGHT - _AXIS) / _STRIPS
    for strip in range(_STRIPS):
        start, stop = strip * count // _STRIPS, (strip + 1) * count // _STRIPS
        facts = []
        for curve in curves:
            values = curve.values.reshape(-1)[start:stop]
            largest = int(np.argmax(np.abs(values)))
            facts.append(f"{curve.name} {brief(values[largest], 6)} at {start + largest:,}")
        title = f"Largest from {start:,} to {stop - 1:,}: {', '.join(facts)}"
        area.rect(strip * width, 0, width, height, fill_opacity=0, stroke="none", title=title)


def _name_peaks(labels: Group, magnitudes: Array, level: Callable[[Array], Array]) -> None:
    """Writes its offset beside each peak that stands out, the highest first, where there is room."""
    count = len(magnitudes)
    finite = np.where(np.isfinite(magnitudes), magnitudes, 0)
    around = np.pad(finite, 1)
    least = max(finite.max() / 8, 4 * finite.mean())
    peaks = np.flatnonzero((finite > least) & (finite > around[:-2]) & (finite >= around[2:]))
    taken: list[tuple[float, float]] = []
    for offset in peaks[np.argsort(-finite[peaks], kind="stable")][:_MAX_PEAKS].tolist():
        x, width = _place(offset, count), text_width(f"{offset:,}", SMALL)
        for left in x + 4, x - 4 - width:
            is_free = all(left + width + 4 < start or stop + 4 < left for start, stop in taken)
            if is_free and _AXIS <= left <= RIGHT - width:
                taken.append((min(left, x), max(left + width, x)))
                y = min(float(level(finite[offset])) + 7, float(level(np.array(0.0))) - 3)
                labels.text(left, y, f"{offset:,}", SMALL, "start", bold=True)
                break


def _draw_stems(drawn: Group, xs: Array, ys: Array, values: Array, zero: float, colour: str) -> None:
    stems = (f"M{x:.1f} {zero:.1f}V{y:.1f}" for x, y in zip(xs, ys, strict=True) if np.isfinite(y))
    drawn.path("".join(stems), stroke=colour)
    for offset, (x, y, value) in enumerate(zip(xs, ys, values, strict=True)):
        title = f"{offset}: {brief(value, 6)}"
        if np.isfinite(value):
            drawn.circle(x, y, 2, fill=colour, stroke="none", title=title)
        else:
            cross = f"M{x - 3:.1f} {zero - 3:.1f}l6 6m0 -6l-6 6"
            drawn.path(cross, stroke="ink", stroke_width=1.5, title=title)


def _extremes(values: Array) -> list[Array]:
    """Each value, or the lowest and highest of each stretch, so that no peak is lost."""
    starts = np.arange(min(values.size, _BINS)) * values.size // min(values.size, _BINS)
    return [extreme.reduceat(values, starts) for extreme in (np.fmin, np.fmax)]
