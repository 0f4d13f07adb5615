"""Keeps a program's large constants as bytes. As text they are twice as long, and slow to read."""

import re
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np
from jax.extend.mlir import ir

from ..ir import Attribute, Type, parse_type
from ..ir.dense import read_raw
from .context import generic_text

# A constant of more elements is a `dense_resource`.
_LARGE = 16_384
# MLIR itself writes a constant of more elements in hex.
_LONGEST_IN_DECIMAL = 100
# No program of JAX's has integers of this width.
_STAND_IN_TYPE = "tensor<i77>"
_STAND_IN = re.compile(rf"(?<=<\{{value = )dense<(\d+)> : {_STAND_IN_TYPE}")


def constant_attribute(name: str, raw: bytes, type: Type) -> Attribute:
    """The attribute for elements in row-major order. A large one is a resource of this `name`."""
    array = read_raw(raw, type)
    width = len(raw) // array.size
    if raw[width : 2 * width] == raw[:width] and raw[width:] == raw[:-width]:
        return Attribute.constant(array.flat[0], type)
    if array.size > _LARGE:
        return Attribute(f"dense_resource<{name}> : {type}", blob=raw)
    if array.size <= _LONGEST_IN_DECIMAL or array.dtype == bool:
        return Attribute.constant(array, type)
    return Attribute(f'dense<"0x{raw.hex().upper()}"> : {type}')


def constants_over(size: int, operation: Any) -> Iterator[Any]:
    """The constant ops of more than `size` elements in a live op. JAX writes a splat as a broadcast."""
    for region in operation.regions:
        for block in region:
            for op in block:
                if op.operation.name != "stablehlo.constant":
                    yield from constants_over(size, op)
                elif prod(op.result.type.shape) > size:
                    yield op


def generic_text_and_blobs(parsed: Any) -> tuple[str, dict[str, bytes]]:
    """A live module in generic form, and by name the numbers of the large constants that it leaves out."""
    if next(constants_over(_LARGE, parsed.operation), None) is None:
        return generic_text(parsed), {}
    # JAX keeps the module, and will compile it.
    own, names, texts = parsed.operation.clone(ip=False), dict[bytes, str](), list[str]()
    for op in constants_over(_LARGE, own):
        name = names.setdefault(_bytes_of(op), f"constant{len(names)}")
        # A real resource would stay in JAX's context, under a name of its choosing.
        op.attributes["value"] = ir.Attribute.parse(f"dense<{len(texts)}> : {_STAND_IN_TYPE}", parsed.context)
        texts.append(f"dense_resource<{name}> : {op.result.type}")
    text = _STAND_IN.sub(lambda found: texts[int(found[1])], generic_text(own))
    return text, {name: blob for blob, name in names.items()}


def _bytes_of(constant: Any) -> bytes:
    type = parse_type(str(constant.result.type))
    # Python's buffers have no code for bf16 and the like, and the bindings can't hand over a complex value.
    if type.dtype.kind in "iuf" and type.dtype.isbuiltin == 1:
        return memoryview(constant.attributes["value"]).tobytes()
    text = constant.get_asm(print_generic_op_form=True, use_local_scope=True, assume_verified=True)
    value = text[text.index("dense<") : text.index("}>")]
    return np.asarray(Attribute(value).value).tobytes()
