"""Three small loop nests on square arrays of any size, for watching the cache."""

from ..ir import Module
from ..mlir.reading.programs import read_text

_NESTS = {
    "transpose": """func.func @main(%a: {square}, %b: {square}) {{
  affine.for %i = 0 to {size} {{
    affine.for %j = 0 to {size} {{
      %x = affine.load %a[%j, %i] : {square}
      affine.store %x, %b[%i, %j] : {square}
    }}
  }}
  return
}}""",
    "matmul": """func.func @main(%a: {square}, %b: {square}, %c: {square}) {{
  affine.for %i = 0 to {size} {{
    affine.for %j = 0 to {size} {{
      affine.for %k = 0 to {size} {{
        %x = affine.load %a[%i, %k] : {square}
        %y = affine.load %b[%k, %j] : {square}
        %old = affine.load %c[%i, %j] : {square}
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        affine.store %new, %c[%i, %j] : {square}
      }}
    }}
  }}
  return
}}""",
    "stencil": """func.func @main(%a: {square}, %b: {square}) {{
  affine.for %i = 1 to {last} {{
    affine.for %j = 1 to {last} {{
      %up = affine.load %a[%i - 1, %j] : {square}
      %left = affine.load %a[%i, %j - 1] : {square}
      %right = affine.load %a[%i, %j + 1] : {square}
      %down = affine.load %a[%i + 1, %j] : {square}
      %across = arith.addf %left, %right : f32
      %along = arith.addf %up, %down : f32
      %sum = arith.addf %across, %along : f32
      affine.store %sum, %b[%i, %j] : {square}
    }}
  }}
  return
}}""",
}
KERNELS = tuple(_NESTS)


def loop_nest(kernel: str, size: int) -> Module:
    text = _NESTS[kernel].format(square=f"memref<{size}x{size}xf32>", size=size, last=size - 1)
    return read_text(text, f"{kernel}.mlir")
