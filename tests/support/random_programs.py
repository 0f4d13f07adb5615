"""Seeded random programs, each with a judge that is not our interpreter."""

import jax.numpy as jnp
import numpy as np
from jax import lax

from tests.support.xla import ELEMENTS, type_of

LENGTH = 4


def control_flow(rng, depth):
    """A JAX function of an int32 `n` and LENGTH int32s `x`. Integers wrap, so results are exact."""
    k = int(rng.integers(1, 5))
    leaves = [
        lambda n, x: x * 3 + k,
        lambda n, x: x - n,
        lambda n, x: jnp.roll(x, k) ^ k,
        lambda n, x: jnp.sort(x * k % 7) + x,
        lambda n, x: x[::-1],
        lambda n, x: x,
    ]
    if depth == 0:
        return leaves[rng.integers(len(leaves))]
    inner = [
        control_flow(rng, depth - 1 if place == 0 else rng.integers(depth)) for place in range(max(k, 2))
    ]
    first, second, *_ = inner

    def loop(n, x):
        return lax.while_loop(lambda s: s[0] < n % (k + 1), lambda s: (s[0] + 1, first(*s)), (0, x))[1]

    def capturing(n, x):
        return lax.cond(x[0] > n, lambda: first(n, x), lambda: second(n + 1, x))

    nodes = [
        loop,
        capturing,
        lambda n, x: lax.switch(n, inner, n + k, x),
        lambda n, x: lax.fori_loop(0, 2, first, x),
        lambda n, x: second(n, capturing(n, x)),
    ]
    return nodes[rng.integers(len(nodes))]


def raw_branches(rng, depth):
    """StableHLO text with nested `if` and `case`. Unlike JAX's, its case indices are not clamped."""
    names = (f"%v{n}" for n in range(10**6))
    type = "tensor<i32>"

    def block(level, visible):
        a, b = rng.choice(visible, 2)
        value = next(names)
        lines = [f"{value} = stablehlo.{rng.choice(['add', 'subtract', 'xor'])} {a}, {b} : {type}"]
        if level == 0:
            return lines, value
        is_case, result = rng.random() < 0.6, next(names)
        arms = [
            block(rng.integers(level), [*visible, value]) for _ in range(rng.integers(1, 5) if is_case else 2)
        ]
        regions = ", ".join(
            "{" + "\n".join([*ops, f"stablehlo.return {v} : {type}"]) + "}" for ops, v in arms
        )
        if is_case:
            return [*lines, f'{result} = "stablehlo.case"({a}) ({regions}) : ({type}) -> {type}'], result
        lines.append(f"{result}c = stablehlo.compare LT, {a}, {b} : ({type}, {type}) -> tensor<i1>")
        return [*lines, f'{result} = "stablehlo.if"({result}c) ({regions}) : (tensor<i1>) -> {type}'], result

    lines, result = block(depth, ["%i", "%j"])
    return "\n".join(
        [f"func.func @main(%i: {type}, %j: {type}) -> {type} {{", *lines, f"return {result} : {type} }}"]
    )


def sort(rng):
    """Text, arguments and NumPy's results, for a stable sort of keys with many ties and a payload."""
    shape = tuple(rng.integers(1, 5, rng.integers(1, 4)))
    axis, is_falling = int(rng.integers(-len(shape), len(shape))), rng.random() < 0.5
    ranks = rng.integers(0, 4, shape)
    keys = ranks.astype(ELEMENTS[rng.choice(["i8", "ui32", "i64", "bf16", "f32", "f64"])])
    payload = np.arange(keys.size, dtype=np.int32).reshape(shape)
    key, both = type_of(keys.flat[0]), f"{type_of(keys)}, {type_of(payload)}"
    text = f"""func.func @main(%keys: {type_of(keys)}, %payload: {type_of(payload)}) -> ({both}) {{
      %r:2 = "stablehlo.sort"(%keys, %payload) ({{
      ^bb0(%a: {key}, %b: {key}, %c: tensor<i32>, %d: tensor<i32>):
        %first = stablehlo.compare {"GT" if is_falling else "LT"}, %a, %b : ({key}, {key}) -> tensor<i1>
        stablehlo.return %first : tensor<i1>
      }}) {{dimension = {axis} : i64, is_stable = true}} : ({both}) -> ({both})
      return %r#0, %r#1 : {both} }}"""
    order = np.argsort(-ranks if is_falling else ranks, axis, kind="stable")
    return text, (keys, payload), [np.take_along_axis(x, order, axis) for x in (keys, payload)]


_FLOAT_OPS = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "maximumf": np.maximum}
_INTEGER_OPS = {"addi": np.add, "muli": np.multiply, "xori": np.bitwise_xor, "minsi": np.minimum}


def vector_chain(rng):
    """Text, a dividing tile, arguments and NumPy's results. Values may be used twice, or never."""
    tile = tuple(map(int, rng.integers(1, 4, rng.integers(1, 4))))
    factors = rng.integers(1, 3, len(tile))
    factors[rng.integers(len(tile))] += 1
    element = rng.choice(["i8", "i32", "f16", "f32", "f64"])
    values = [rng.integers(-3, 4, tile * factors).astype(ELEMENTS[element]) for _ in range(2)]
    type, ops = type_of(values[0], "vector"), _INTEGER_OPS if element[0] == "i" else _FLOAT_OPS
    lines = [f"func.func @main(%v0: {type}, %v1: {type}) -> ({type}, {type}) {{"]
    for n in range(2, rng.integers(3, 7)):
        name, (a, b) = rng.choice(list(ops)), rng.integers(n, size=2)
        lines.append(f"%v{n} = arith.{name} %v{a}, %v{b} : {type}")
        values.append(ops[name](values[a], values[b]))
    other = rng.integers(len(values))
    lines.append(f"return %v{len(values) - 1}, %v{other} : {type}, {type} }}")
    return "\n".join(lines), tile, values[:2], [values[-1], values[other]]
