"""The JAX function of the shard lab."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
from jax.sharding import PartitionSpec


def matrix(rows: int, columns: int) -> Any:
    return jax.ShapeDtypeStruct((rows, columns), "float32")


def spec(axes: Sequence[str | None]) -> Any:
    return PartitionSpec(*axes)


def matmul_split_as(result: Sequence[str | None] | None) -> Callable[[Any, Any], Any]:
    """The function `a @ b`, with its result split over these axes. With None, XLA chooses."""

    def matmul(a: Any, b: Any) -> Any:
        return a @ b if result is None else jax.lax.with_sharding_constraint(a @ b, spec(result))

    return matmul
