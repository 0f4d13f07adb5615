"""Says how each number of an FFT's plan was derived, for explanations and views."""

from collections.abc import Iterable
from typing import NamedTuple

from ..ir import Type
from .fft_plan import FftPlan, embed, scale_factor

Number = int | float | str | tuple[int, ...]


class Fact(NamedTuple):
    name: str
    value: Number
    how: str

    @property
    def text(self) -> str:
        """The value as the IR writes it."""
        return str(list(self.value) if isinstance(self.value, tuple) else self.value)

    def __str__(self) -> str:
        return f"{self.name} = {self.text}: {self.how}."


def facts(plan: FftPlan) -> dict[str, Fact]:
    """Every number of the plan, by name. An empty FFT has no strides, and a forward one no scale."""
    listed = [*_transform(plan)]
    if not plan.is_empty:
        listed += _layout("in", plan.input, plan.in_strides, plan.rank)
        listed += _layout("out", plan.output, plan.out_strides, plan.rank)
        if plan.is_inverse:
            listed += _scaling(plan)
    return {fact.name: fact for fact in listed}


def derivation(plan: FftPlan, *names: str) -> str:
    """The named facts as sentences."""
    known = facts(plan)
    return " ".join(str(known[name]) for name in names)


def _times(sizes: Iterable[int]) -> str:
    return " × ".join(map(str, sizes))


def _transform(plan: FftPlan) -> Iterable[Fact]:
    sides = ["complex" if "complex" in type.element else "real" for type in (plan.input, plan.output)]
    precision = "double" if plan.real == "f64" else "single"
    yield Fact(
        "type", plan.cufft_type, f"{plan.kind} takes {sides[0]} to {sides[1]}, in {precision} precision"
    )
    way = "an inverse" if plan.is_inverse else "a forward"
    yield Fact("direction", plan.direction, f"{plan.kind} is {way} transform")
    yield Fact("dims", plan.dims, "the op's fft_length")
    leading = f"the product of the leading dimensions, {_times(plan.batch_shape)}"
    yield Fact("batch", plan.batch, leading if plan.batch_shape else "there is no leading dimension")
    for side, type, halved in (("in", plan.input, "IRFFT"), ("out", plan.output, "RFFT")):
        how = "the batch dimensions, then dims" if plan.batch_shape else "dims"
        if plan.kind == halved and plan.dims[-1]:
            how += (
                f", with the last cut to ⌊{plan.dims[-1]}/2⌋ + 1 = {type.static_dims[-1]} "
                "because a real signal's spectrum mirrors itself"
            )
        yield Fact(f"{side}_shape", type.static_dims, how)


def _layout(side: str, type: Type, strides: tuple[int, ...], rank: int) -> Iterable[Fact]:
    sizes, name = type.static_dims[-rank:], f"{side}_strides"
    products = ", ".join(_times(sizes[axis:]) or "1" for axis in range(rank + 1))
    yield Fact(name, strides, f"elements to the next batch, then along each dimension, [{products}]")
    width = type.dtype.itemsize
    in_bytes = tuple(stride * width for stride in strides)
    yield Fact(f"{name}_bytes", in_bytes, f"{name} × {width} bytes for one {type.element}")
    ratios = ", ".join(f"{strides[axis]}/{strides[axis + 1]}" for axis in range(rank))
    yield Fact(f"{side}_embed", embed(strides), f"each of {name} over the next, [{ratios}]")
    yield Fact(f"{side}_stride", strides[-1], f"the last of {name}, from one element to its neighbour")
    yield Fact(f"{side}_dist", strides[0], f"the first of {name}, from one batch to the next")


def _scaling(plan: FftPlan) -> Iterable[Fact]:
    points = _times(plan.dims) if plan.rank == 1 else f"({_times(plan.dims)})"
    yield Fact("scale", scale_factor(plan.points), f"1/{points}, because cuFFT's inverse is not normalised")
    parts = " × 2, for the real and imaginary parts" if plan.reals_per_output == 2 else ""
    yield Fact("count", plan.scale_count, f"batch {plan.batch} × {plan.points} points{parts}")
