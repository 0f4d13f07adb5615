"""Spots typos in an op's name. MLIR takes any name in a dialect that it lacks, so it can't."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from importlib import import_module

import numpy as np

from ..context import context_for

# Where a bare name fits several, the earliest is suggested.
_IN_JAXLIB = (
    *("stablehlo", "mhlo", "chlo", "func", "scf", "arith", "math"),
    *("memref", "vector", "affine", "tensor", "builtin"),
)
# Real dialects whose ops we can't list, and whose names are close to those above.
_LOOKALIKES = ("cf", "lmhlo", "vhlo")
_PYTHON_MODULES = ("np", "jnp", "numpy", "jax", "lax", "torch")
# jaxlib has no Python module that lists the ops of these dialects, so here are the usual ones.
_UNLISTED = {
    "affine": "apply for if load max min parallel store vector_load vector_store yield",
    "tensor": """
        cast collapse_shape concat dim empty expand_shape extract extract_slice from_elements generate insert
        insert_slice pad reshape splat yield
    """,
}
# An op that one of these dialects lacks may be in the other.
_SIBLINGS = {"stablehlo": "chlo", "mhlo": "chlo", "arith": "math", "math": "arith"}
# The ops, of any dialect, that do what NumPy's or JAX's function of that name does.
_NUMPY_NAMES = {
    **dict.fromkeys(("sum", "prod", "all", "any"), ("reduce",)),
    **dict.fromkeys(("zeros", "ones", "full", "array"), ("constant",)),
    **dict.fromkeys(
        ("equal", "not_equal", "greater", "greater_equal", "less", "less_equal"), ("compare", "cmpf")
    ),
    **{f"logical_{name}": (name, f"{name}i") for name in ("and", "or", "xor", "not")},
    **{f"arc{name}": (f"a{name}",) for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "absolute": ("abs", "absf"),
    "arange": ("iota",),
    "astype": ("convert",),
    "broadcast_to": ("broadcast_in_dim",),
    "clip": ("clamp",),
    "divide": ("divf",),
    "exp": ("exponential",),
    "expm1": ("exponential_minus_one",),
    "flip": ("reverse",),
    "log1p": ("log_plus_one",),
    "matmul": ("dot_general",),
    "mod": ("remainder", "remf"),
    "multiply": ("mulf",),
    "negative": ("negate", "negf"),
    "power": ("powf",),
    "relu": ("maximum", "maximumf"),
    "round": ("round_nearest_even",),
    "sigmoid": ("logistic",),
    "subtract": ("subf",),
    "where": ("select",),
}


def is_registered(name: str) -> bool:
    return bool(context_for(name).is_registered_operation(name))


def is_python_name(name: str) -> bool:
    """Whether the name is like `np.multiply`. That could be an op of one's own dialect, so it is no error."""
    return name.partition(".")[0] in _PYTHON_MODULES


def name_error(name: str) -> str | None:
    """What is surely wrong with an op's name, or with a prefix that ends in `*`.

    A dialect that jaxlib lacks is fine, unless a letter or two turn the name into one of jaxlib's.
    """
    dialect, dot, _ = name.partition(".")
    if not dot:
        if name.startswith("__") or name.endswith("*"):
            return None
        return f"the op's name {name!r} needs its dialect, as in {likely_op(name) or 'stablehlo.add'!r}"
    if dialect in _IN_JAXLIB:
        if name.endswith("*") or is_registered(name):
            return None
        meant = likely_op(name)
        return f"there is no op {name!r}" + (f": did you mean {meant!r}?" if meant else "")
    meant = likely_op(name) if _likely_dialect(dialect) else None
    return f"there is no dialect {dialect!r}: did you mean {meant!r}?" if meant else None


def likely_op(name: str) -> str | None:
    """The op of jaxlib's that someone who wrote `name` probably meant."""
    written, _, short_name = name.rpartition(".")
    if not written:
        exact = (f"{dialect}.{name}" for dialect in _IN_JAXLIB if name in _short_names(dialect))
        return next(exact, None) or likely_op(f"stablehlo.{name}")
    dialect = "stablehlo" if is_python_name(name) else _likely_dialect(written)
    if dialect is None:
        return None
    if short_name.endswith("*"):
        return f"{dialect}.{short_name}"
    related = [dialect, _SIBLINGS[dialect]] if dialect in _SIBLINGS else [dialect]
    for each in related:
        for meant in (short_name, *_NUMPY_NAMES.get(short_name, ())):
            if meant in _short_names(each):
                return f"{each}.{meant}"
    nearest = closest(short_name, _short_names(dialect))
    return f"{dialect}.{nearest}" if nearest else None


def with_twin(name: str) -> str:
    """An op's name for a suggestion. One of arith's for floats comes with its twin for integers."""
    if name.startswith("arith.") and name.endswith("f"):
        for twin in (f"{name[:-1]}i", f"{name[:-1]}si"):
            if is_registered(twin):
                return f"{name} for floats, or {twin} for integers"
    return name


def closest(short_name: str, known: Collection[str]) -> str | None:
    """The known name that was probably meant: one that was cut short, as `mul` is, or else misspelt."""
    written = short_name.lower()
    longer = [name for name in known if len(written) > 1 and name.startswith(written)]
    if longer:
        return min(sorted(longer), key=len)
    # A name of NumPy's is spelt as it was meant, so an op that only looks like it would mislead.
    if written in np.__all__:
        return None
    return next(iter(get_close_matches(written, known, 1, 0.75)), None)


def _likely_dialect(written: str) -> str | None:
    if written in _LOOKALIKES:
        return None
    if written.lower() == "hlo":
        return "stablehlo"
    alike = [dialect for dialect in _IN_JAXLIB if abs(len(dialect) - len(written)) <= 1]
    return next(iter(get_close_matches(written.lower(), alike, 1, 0.8)), None)


@cache
def _short_names(dialect: str) -> list[str]:
    if dialect in _UNLISTED:
        return _UNLISTED[dialect].split()
    members = vars(import_module(f"jaxlib.mlir.dialects.{dialect}")).values()
    names = (getattr(member, "OPERATION_NAME", "") for member in members)
    return [name.partition(".")[2] for name in names if name.startswith(f"{dialect}.")]
