"""The exercises of lesson 12, on a matmul's loops and the cache."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ...execute.arguments import argument_types, find_entry
from ...execute.cache import cache_misses
from ...gallery.loop_nests import loop_nest
from ...ir import Module, tensor
from ...ir.cost import cost
from ...mlir.reading.programs import read_text
from ...passes import tile_loops
from ...passes.tracing import trace
from .. import answers
from ..feedback import Mistake
from ..grading import exercise
from ..trials import inputs_of, require_same

_M, _N, _K = 4, 8, 6
# Two loads for each product, and a load and a store for each element of the result.
_FEWEST_BYTES = 4 * (2 * _M * _N * _K + 2 * _M * _N)
# The array that is transposed is square.
_SIDE = 24
_CACHE_LINES, _LINE_BYTES = 12, 32
_LOOPS = """func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
  affine.for %i = 0 to {m} {{ affine.for %j = 0 to {n} {{ affine.for %k = 0 to {k} {{
    %x = affine.load %a[%i, %k] : {a}
    %y = affine.load %b[%k, %j] : {b}
    %old = affine.load %c[%i, %j] : {c}
    %product = arith.mulf %x, %y : f32
    %new = arith.addf %old, %product : f32
    affine.store %new, %c[%i, %j] : {c}
  }} }} }}
  return %c : {c}
}}"""


@exercise("Count the loads and stores in the innermost body, at 4 bytes each. How often does that body run?")
def loop_bytes(answer: Any) -> str:
    def measured(m: int, n: int, k: int) -> int:
        a, b, c = (f"memref<{rows}x{columns}xf32>" for rows, columns in ((m, k), (k, n), (m, n)))
        return cost(read_text(_LOOPS.format(a=a, b=b, c=c, m=m, n=n, k=k), "the loops")).bytes

    inputs = (_M, _N, _K), (1, 1, 1), (3, 5, 2), (10, 7, 100)
    return require_same(answers.as_function(answer), measured, inputs)


@exercise("Element [k, j] of b.T is element [j, k] of b. The rest is the body that step 2 made.")
def transposed_loops(answer: Any) -> str:
    return _require_loops(answers.as_program(answer), (_N, _K), lambda a, b, c: c + a @ b.T)


@exercise("Load %c[%i, %j] as %start. The inner loop needs no %c: it adds each product to %sum.")
def carry_the_sum(answer: Any) -> str:
    module = answers.as_program(answer)
    tried = _require_loops(module, (_K, _N), lambda a, b, c: c + a @ b)
    spent = cost(module)
    if spent.unknown:
        raise Mistake(f"The bytes can't be counted without {spent.unknown[0]}.")
    if spent.bytes > _FEWEST_BYTES:
        raise Mistake(
            f"The results are right, but it moves {spent.bytes:,} bytes. The goal is {_FEWEST_BYTES:,}."
        )
    return f"{tried} It moves {spent.bytes:,} bytes."


@exercise("A tile walks down a column of a, a line for each row. Those must stay until they are used up.")
def fewest_misses(tile: Any) -> str:
    size = answers.whole_number("the tile", tile)
    if not 1 <= size <= _SIDE:
        raise Mistake(f"A tile goes from 1 to {_SIDE}.")
    misses, fewest = _misses(size), min(map(_misses, range(1, _SIDE + 1)))
    if misses > fewest:
        raise Mistake(f"Tiles of {size} miss {misses:,} times. Another size misses less.")
    return f"That misses {misses:,} times: each line of the two arrays is fetched just once."


@cache
def _misses(tile: int) -> int:
    tiled = trace(loop_nest("transpose", _SIDE), tile_loops(tile)).result
    return cache_misses(tiled, size=_CACHE_LINES * _LINE_BYTES, line=_LINE_BYTES)


def _require_loops(module: Module, b_shape: tuple[int, int], reference: Callable[..., Any]) -> str:
    """Raise `Mistake` unless the module computes `reference` on the task's buffers, a number at a time."""
    shapes = (_M, _K), b_shape, (_M, _N)
    given = [str(type) for type in argument_types(find_entry(module, None))]
    if given != [f"memref<{rows}x{columns}xf32>" for rows, columns in shapes]:
        raise Mistake("Keep the function's three buffers, with their types.")
    for op in module.walk():
        if op.name.startswith(("linalg.", "stablehlo.", "mhlo.", "vector.")):
            raise Mistake(
                f"Work on one number at a time, with loads and stores: {op.name} takes whole arrays."
            )
    return require_same(module, reference, inputs_of(*(tensor(s, "f32") for s in shapes)), "%a", "%b", "%c")
