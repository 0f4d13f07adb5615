"""What `tfrt_gpu.fft.create` asks for, and which elements of two flat buffers that touches."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ...errors import HloVizError
from ...ir import Op, parse_type
from ...passes.fft_plan import CUFFT_TYPES, embed, half_spectrum, row_major_strides


@dataclass(frozen=True)
class BatchLayout:
    """One side of a transform. `shape` and `strides` both start with the batch."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @cached_property
    def extent(self) -> int:
        """How many elements a buffer needs for every index to fall inside it."""
        if 0 in self.shape:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    @property
    def for_cufft(self) -> tuple[tuple[int, ...], int, int]:
        """The layout as cuFFT takes it: embed, stride and dist."""
        return embed(self.strides), self.strides[-1], self.strides[0]

    def covers(self, size: int) -> bool:
        """Whether writing through this layout leaves nothing of a buffer's old contents."""
        return size == prod(self.shape) and self.strides == row_major_strides(self.shape[1:])

    def check(self, role: str, buffer: Any) -> None:
        """Raises if the buffer does not suit the plan. cuFFT takes raw pointers, and would not notice."""
        if buffer.dtype != self.dtype:
            raise HloVizError(f"the plan's {role} is {self.dtype}, but the buffer holds {buffer.dtype}")
        if buffer.size < self.extent:
            raise HloVizError(
                f"the plan's {role}, of shape {list(self.shape)} with strides {list(self.strides)}, "
                f"spans {self.extent:,} elements, but the buffer has {buffer.size:,}"
            )

    def require_apart(self, name: str, *, may_share_samples: bool) -> None:
        """Raises if elements overlap. With `may_share_samples`, transforms may, as sliding windows do."""
        first = 1 if may_share_samples or self.shape[0] <= 1 else 0
        for axis in range(first, len(self.shape) - 1):
            outer, inner, size = self.strides[axis], self.strides[axis + 1], self.shape[axis + 1]
            if outer < size * inner:
                raise HloVizError(
                    f"{name} {list(self.strides)} makes elements overlap: a step of {outer} "
                    f"is too short for {size} entries that are {inner} apart"
                )

    def view(self, flat: NDArray[Any]) -> NDArray[Any]:
        """The flat buffer as an array, whose element at an index is the one at the sum of index × stride."""
        return as_strided(flat, self.shape, [stride * flat.itemsize for stride in self.strides])


@dataclass(frozen=True)
class FftSpec:
    """The arguments of one cuFFT plan."""

    type: str
    batch: int
    dims: tuple[int, ...]
    in_strides: tuple[int, ...]
    out_strides: tuple[int, ...]

    def __post_init__(self) -> None:
        if self.type not in CUFFT_TYPES:
            raise HloVizError(f"unknown type {self.type!r}: expected one of {', '.join(CUFFT_TYPES)}")
        if not isinstance(self.batch, int) or self.batch < 0:
            raise HloVizError(f"batch must be a count, not {self.batch!r}")
        if not 1 <= len(self.dims) <= 3 or min(self.dims) < 1:
            raise HloVizError(f"dims must be 1 to 3 positive sizes, not {list(self.dims)}")
        for name, strides in (("in_strides", self.in_strides), ("out_strides", self.out_strides)):
            if len(strides) != len(self.dims) + 1:
                raise HloVizError(f"{name} needs one entry more than dims, but is {list(strides)}")
            if min(strides) < 1 or any(outer % inner for outer, inner in pairwise(strides)):
                raise HloVizError(f"each of {name} must be a positive multiple of the next: {list(strides)}")

    @staticmethod
    def of(op: Op) -> FftSpec:
        lists = op.ints("dims", ()), op.ints("in_strides", ()), op.ints("out_strides", ())
        return FftSpec(op.attr("type"), op.attr("batch"), *lists)

    def require_no_overlap(self) -> None:
        """Raises if cuFFT's threads would race for an element. Complex-to-real writes to its input too."""
        self.input.require_apart("in_strides", may_share_samples=not self.is_to_real)
        self.output.require_apart("out_strides", may_share_samples=False)

    @cached_property
    def is_from_real(self) -> bool:
        return not CUFFT_TYPES[self.type][0].startswith("complex")

    @cached_property
    def is_to_real(self) -> bool:
        return not CUFFT_TYPES[self.type][1].startswith("complex")

    @cached_property
    def input(self) -> BatchLayout:
        return self._layout(CUFFT_TYPES[self.type][0], self.is_to_real, self.in_strides)

    @cached_property
    def output(self) -> BatchLayout:
        return self._layout(CUFFT_TYPES[self.type][1], self.is_from_real, self.out_strides)

    @cached_property
    def complex_dtype(self) -> np.dtype[Any]:
        return self.input.dtype if self.is_to_real else self.output.dtype

    def _layout(self, element: str, is_half: bool, strides: tuple[int, ...]) -> BatchLayout:
        stored = half_spectrum(self.dims) if is_half else self.dims
        return BatchLayout(parse_type(element).dtype, (self.batch, *stored), strides)


def hermitian_part(spec: FftSpec, spectrum: NDArray[Any]) -> NDArray[Any]:
    """A flat copy of a half spectrum, less what no real signal could have put there.

    NumPy and XLA ignore that part, and cuFFT's result is undefined unless it is zero.
    """
    flat = spectrum.flatten()
    view, length = spec.input.view(flat), spec.dims[-1]
    axes = tuple(range(1, len(spec.dims)))
    for column in (0,) if length % 2 else (0, length // 2):  # The columns that are their own mirror images.
        plane = view[..., column]
        mirrored = np.roll(np.flip(plane, axes), 1, axes) if axes else plane
        plane[...] = plane / 2 + mirrored.conj() / 2
    return flat
