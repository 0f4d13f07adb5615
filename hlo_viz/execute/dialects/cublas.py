"""XLA's calls of cuBLAS, computed in NumPy. A card may round operands to TF32, and this does not."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...ir import Attribute, Op, Value, tensor
from ...ir.gemms import gemm_of
from ...ir.types import element_name
from ..interpreter import Interpreter, Kernel, as_kernel
from .hlo_products import dot_general
from .numbers import summing_type

_ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "RELU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: 0.5 * x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))),
    "SILU": lambda x: x / (1 + np.exp(-x)),
}


def gemm(interpreter: Interpreter, op: Op) -> Kernel:
    """A cuBLAS product.

    Its results are the output, with AUX the activation's input, and any scratch memory.
    """
    alpha, beta, dimensions, epilogue = gemm_of(op)
    if unknown := set(epilogue) - {"BIAS", "AUX", *_ACTIVATIONS}:
        raise HloVizError(f"the interpreter does not know the epilogue {min(unknown)}")
    addends = [name for name, is_added in (("C", beta), ("bias", "BIAS" in epilogue)) if is_added]
    if len(op.operands) != 2 + len(addends):
        raise HloVizError("its operands are not those that its backend_config tells of")
    type = op.results[0].type
    wide = summing_type(type.dtype)
    product = Value(op.results[0].id, tensor(type.static_dims, element_name(wide)), op.results[0].name)
    attributes = {"dot_dimension_numbers": Attribute.of(dimensions)}
    dot = dot_general(
        interpreter, replace(op, operands=op.operands[:2], results=(product,), attributes=attributes)
    )
    # The bias runs along the dimension that is the fastest in memory.
    layouts = op.attr("result_layout", ())
    layout = layouts[0] if isinstance(layouts, tuple) and layouts else layouts
    fastest = int(layout[0]) if len(layout) else type.rank - 1
    along = [-1 if axis == fastest else 1 for axis in range(type.rank)]
    spare = op.result_types[2:] if "AUX" in epilogue else op.result_types[1:]
    scratch = [np.broadcast_to(np.zeros((), each.dtype), each.static_dims) for each in spare]

    def compute(a: Any, b: Any, *added: Any) -> list[Any]:
        total = dot(a, b) * wide.type(alpha if wide.kind == "c" else alpha.real)
        if beta:
            total = total + wide.type(beta) * added[0].astype(wide)
        if "BIAS" in epilogue:
            total = total + added[-1].astype(wide).reshape(along)
        activate = next((_ACTIVATIONS[word] for word in epilogue if word in _ACTIVATIONS), np.asarray)
        outputs = [activate(total), total] if "AUX" in epilogue else [activate(total)]
        return [*(x.astype(type.dtype) for x in outputs), *scratch]

    return as_kernel(op, compute)
