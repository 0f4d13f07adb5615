"""Rewrites, right and wrong, for the checker to judge."""

import jax

import hlo_viz as viz


def shape_of(x):
    """A shape with no numbers, since arrays given to `from_jax` would be tried as the user's own."""
    return jax.eval_shape(lambda x: x, x)


def swap(old, new):
    """Turns one StableHLO op into another, on the same operands."""

    @viz.pattern(f"stablehlo.{old}", title=f"{old} to {new}")
    def swapped(op, b):
        return b.op(f"stablehlo.{new}", op.operands, op.result.type)

    return swapped


def verdict_of(function, arguments, *patterns, given=(), **options):
    """The verdict on the one step that the patterns make in a JAX function."""
    (verdict,) = viz.check(
        viz.trace(viz.from_jax(function, *map(shape_of, arguments)), *patterns), *given, **options
    ).verdicts
    return verdict
