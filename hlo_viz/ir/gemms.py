"""What a call of cuBLAS in a program for a GPU computes: epilogue(alpha * (a @ b) + beta * c + bias)."""

import json
from typing import NamedTuple

from ..errors import HloVizError
from .nodes import Op

TARGETS = "__cublas$gemm", "__cublas$lt$matmul"


class Gemm(NamedTuple):
    """The settings of one call of cuBLAS.

    `dimensions` are those of a `dot_general`. `epilogue` has words such as BIAS and RELU.
    """

    alpha: complex
    beta: float
    dimensions: dict[str, tuple[int, ...]]
    epilogue: tuple[str, ...]


def is_gemm(op: Op) -> bool:
    return op.attr("call_target_name") in TARGETS


def gemm_of(op: Op) -> Gemm:
    try:
        config = json.loads(op.attr("backend_config", ""))["gemm_backend_config"]
        dimensions = {
            name.replace("_batch_", "_batching_"): tuple(map(int, axes))
            for name, axes in config["dot_dimension_numbers"].items()
        }
        alpha = complex(config.get("alpha_real", 0), config.get("alpha_imag", 0))
        epilogue = tuple(word for word in config.get("epilogue", "DEFAULT").split("_") if word != "DEFAULT")
        return Gemm(alpha, float(config.get("beta", 0)), dimensions, epilogue)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HloVizError(
            f"the backend_config of its {op.attr('call_target_name')} tells no product"
        ) from None
