"""Spells a Python value as the attribute that a given op expects."""

from functools import lru_cache

import numpy as np

from ..ir import Attribute

_HLO_ENUMS = {
    "comparison_direction": "comparison_direction",
    "compare_type": "comparison_type",
    "fft_type": "fft_type",
}


def spell(dialect: str, key: str, value: object) -> Attribute:
    """StableHLO and MHLO have their own enums, and each its own kind of integer list."""
    if isinstance(value, Attribute):
        return value
    if dialect in ("stablehlo", "mhlo"):
        if isinstance(value, str) and key in _HLO_ENUMS:
            return Attribute(f"#{dialect}<{_HLO_ENUMS[key]} {value}>")
        if isinstance(value, dict) and key == "dot_dimension_numbers":
            return _dot_numbers(dialect, tuple((name, tuple(dims)) for name, dims in value.items()))
        if isinstance(value, list | tuple | range) and all(isinstance(n, int | np.integer) for n in value):
            return _integer_list(dialect, tuple(value))
    return Attribute.of(value)


@lru_cache(maxsize=1024)
def _integer_list(dialect: str, numbers: tuple[int, ...]) -> Attribute:
    listed = ", ".join(map(str, numbers))
    if dialect == "stablehlo":
        return Attribute(f"array<i64: {listed}>" if numbers else "array<i64>")
    return Attribute(f"dense<{f'[{listed}]' if numbers else ''}> : tensor<{len(numbers)}xi64>")


@lru_cache(maxsize=1024)
def _dot_numbers(dialect: str, fields: tuple[tuple[str, tuple[int, ...]], ...]) -> Attribute:
    listed = ", ".join(f"{name} = [{', '.join(map(str, dims))}]" for name, dims in fields if dims)
    return Attribute(f"#{dialect}.dot<{listed}>")
