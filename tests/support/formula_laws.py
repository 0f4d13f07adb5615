"""Seeded JAX functions of everyday arithmetic, and the laws that the headings of their changes obey."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np

from hlo_viz.execute import record

_NUMPY = {name: getattr(np, name) for name in dir(np) if not name.startswith("_")}
_FLOAT_OPS = (
    lambda a, b: a / b.std(),
    lambda a, b: a - b.mean(),
    lambda a, b: a * 0.5 / b[0],
    lambda a, b: (a - 32) * 5 / 9,
    lambda a, b: a / 3 - 1 + b,
    lambda a, b: (a * 2) * (b * 3),
    lambda a, b: a / jnp.sqrt(b * b + 1).max(),
    lambda a, b: jnp.exp(jnp.sin(a)) / jnp.exp(jnp.cos(b)),
    lambda a, b: (a.T * 2).reshape(a.shape) * 4,
    lambda a, b: -((-a).sum(0) * b),
    lambda a, b: a / (b * b + 1) / 7,
    lambda a, b: jax.nn.softmax(a) + 2 + b + 3,
    lambda a, b: jax.grad(lambda x: jnp.mean((x @ b - a) ** 2))(a),
)
_INTEGER_OPS = (
    lambda a, b: jnp.where(a % 2 == 0, b // 2, 3 * a + 1),
    lambda a, b: a % 10 + b // 10,
    lambda a, b: (a - 1) * 4 - b - 2,
    lambda a, b: a // 4 - b.sum() * 2,
)


def arithmetic(seed):
    """A function of two arrays, and its arguments."""
    random = np.random.default_rng(seed)
    arrays = random.uniform(-9, 9, (2, 3, 3))
    choices, dtype = (_INTEGER_OPS, "i") if seed % 4 == 3 else (_FLOAT_OPS, "f")
    plan = [(choices[random.integers(len(choices))], random.integers(2 + n)) for n in range(4)]

    def function(a, b):
        values = [a, b]
        for op, other in plan:
            values.append(op(values[-1], values[other]))
        return values[-1]

    return function, *arrays.astype(dtype)


def broken_laws(trace, *arrays):
    """Where a trace that keeps its meaning breaks a law, and how many formulas NumPy could judge."""
    broken, judged = [], 0
    runs = [record(module, *arrays).values for module in (trace.module, *(step.after for step in trace))]
    for step, (before, after) in zip(trace, itertools.pairwise(runs), strict=True):
        main = step.before.functions["main"].regions[0].block
        for op in main.ops:
            for value in op.results:
                if value.id in before and value.id in after and not _agree(before[value.id], after[value.id]):
                    broken.append(f"{step.title}: {op.short_name} {value} is kept, and gives another value")
        named = {value.name: before[value.id] for value in main.arguments if value.id in before}
        for change in step.changes:
            known = before | after
            letters = {
                letter: known[value.id] for value, letter in change.letters.items() if value.id in known
            }
            try:
                old, new = (_evaluated(side, named | letters) for side in change.formula.split(" → "))
            except (SyntaxError, NameError, TypeError, ValueError, AttributeError):
                continue  # It is a sentence, or names ops that NumPy lacks.
            judged += 1
            if not _are_the_same_values(old, new):
                broken.append(f"{step.title}: {change.formula} is false")
            elif not all(_holds_on_other_values(change.formula, named | letters, seed) for seed in range(4)):
                broken.append(f"{step.title}: {change.formula} holds only for what its letters hide")
    return broken, judged


def _holds_on_other_values(formula, values, seed):
    random = np.random.default_rng(seed)
    others = {
        name: x if x.dtype == bool else random.uniform(-9, 9, x.shape).astype(x.dtype)
        for name, x in values.items()
    }
    return _are_the_same_values(*(_evaluated(side, others) for side in formula.split(" → ")))


def _evaluated(side, values):
    *statements, last = side.split("; ")
    scope = _NUMPY | {name: np.array(value) for name, value in values.items()}
    with np.errstate(all="ignore"):
        exec("\n".join(statements), scope)
        return eval(f"[{last}]", scope)


def _are_the_same_values(old, new):
    """Whether each value of one side is a value of the other, where equal ones may have become one."""
    return all(
        any(_agree(value, other) for other in others)
        for own, others in ((old, new), (new, old))
        for value in own
    )


def _agree(first, second):
    first, second = np.asarray(first, float), np.asarray(second, float)
    try:
        scale = np.abs(first[np.isfinite(first)]).max(initial=0)
        return np.allclose(first, second, rtol=1e-3, atol=1e-4 * scale, equal_nan=True)
    except ValueError:
        return False
