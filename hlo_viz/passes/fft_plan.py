"""The numbers that cuFFT and cuBLAS need for one FFT. Pure arithmetic, in integers that can't overflow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..ir import Type

KINDS = ("FFT", "IFFT", "RFFT", "IRFFT")
# For each cuFFT type, the element types of its input and its output.
CUFFT_TYPES = {
    "CUFFT_C2C": ("complex<f32>", "complex<f32>"),
    "CUFFT_R2C": ("f32", "complex<f32>"),
    "CUFFT_C2R": ("complex<f32>", "f32"),
    "CUFFT_Z2Z": ("complex<f64>", "complex<f64>"),
    "CUFFT_D2Z": ("f64", "complex<f64>"),
    "CUFFT_Z2D": ("complex<f64>", "f64"),
}
BLAS_TYPES = {"f32": "CUDA_R_32F", "f64": "CUDA_R_64F"}
FORWARD, INVERSE = "CUFFT_FORWARD", "CUFFT_INVERSE"


def scale_factor(points: int) -> float:
    """What undoes the gain of cuFFT's inverse, in double precision."""
    return 1 / points


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """The size of the whole array, and then the stride of each dimension."""
    return tuple(math.prod(shape[axis:]) for axis in range(len(shape) + 1))


def embed(strides: Sequence[int]) -> tuple[int, ...]:
    """The storage size of each dimension, which is how cuFFT wants to be told strides."""
    return tuple(outer // inner for outer, inner in pairwise(strides))


def half_spectrum(dims: Sequence[int]) -> tuple[int, ...]:
    """The part of a real signal's spectrum that is stored. The rest mirrors it."""
    return (*dims[:-1], dims[-1] // 2 + 1 if dims[-1] else 0)


@dataclass(frozen=True)
class FftPlan:
    """One FFT of the last `len(dims)` dimensions. `fft_refusals.plan_of` makes one from an op."""

    kind: str
    dims: tuple[int, ...]
    input: Type
    output: Type

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def real(self) -> str:
        """The type of one real number, "f32" or "f64"."""
        return "f64" if "f64" in self.input.element else "f32"

    @property
    def cufft_type(self) -> str:
        elements = self.input.element, self.output.element
        return next(name for name, pair in CUFFT_TYPES.items() if pair == elements)

    @property
    def is_inverse(self) -> bool:
        return self.kind.startswith("I")

    @property
    def direction(self) -> str:
        return INVERSE if self.is_inverse else FORWARD

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.input.static_dims[: -self.rank]

    @property
    def batch(self) -> int:
        return math.prod(self.batch_shape)

    @property
    def in_strides(self) -> tuple[int, ...]:
        return row_major_strides(self.input.static_dims[-self.rank :])

    @property
    def out_strides(self) -> tuple[int, ...]:
        return row_major_strides(self.output.static_dims[-self.rank :])

    @property
    def points(self) -> int:
        """The samples in one transform."""
        return math.prod(self.dims)

    @property
    def is_empty(self) -> bool:
        return self.output.size == 0

    @property
    def reals_per_output(self) -> int:
        return 1 if self.kind == "IRFFT" else 2

    @property
    def scale_count(self) -> int:
        """How many real numbers an inverse has to scale."""
        return self.batch * self.points * self.reals_per_output
