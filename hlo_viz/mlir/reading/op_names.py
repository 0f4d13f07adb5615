"""Spots typos in an op's name. MLIR takes any name in a dialect that it lacks, so it can't."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from importlib import import_module

from ..context import context_for

# Where a bare name fits several, the earliest is suggested.
_IN_JAXLIB = ("stablehlo", "mhlo", "chlo", "func", "scf", "arith", "math", "memref", "vector", "builtin")
# Real dialects whose ops we can't list, and whose names are close to those above.
_LOOKALIKES = ("cf", "lmhlo", "vhlo")
_PYTHON_MODULES = ("np", "jnp", "numpy", "jax", "lax", "torch")
_NUMPY_NAMES = {
    "matmul": "dot_general",
    "sum": "reduce",
    "where": "select",
    "arange": "iota",
    "exp": "exponential",
}


def is_registered(name: str) -> bool:
    return bool(context_for(name).is_registered_operation(name))


def is_python_name(name: str) -> bool:
    """Such as `np.multiply`. It could be an op of one's own dialect, so it is no error."""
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
    meant = _likely_dialect(dialect) and likely_op(name)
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
    meant = short_name if short_name.endswith("*") else closest(short_name, _short_names(dialect))
    return meant and f"{dialect}.{meant}"


def closest(short_name: str, known: Collection[str]) -> str | None:
    """A name that was cut short, as `mul` and `ad` are, goes before one with a wrong letter."""
    written = short_name.lower()
    if _NUMPY_NAMES.get(written) in known:
        return _NUMPY_NAMES[written]
    longer = sorted((len(name), name) for name in known if len(written) > 1 and name.startswith(written))
    return longer[0][1] if longer else next(iter(get_close_matches(written, known, 1, 0.75)), None)


def _likely_dialect(written: str) -> str | None:
    if written in _LOOKALIKES:
        return None
    if written.lower() == "hlo":
        return "stablehlo"
    alike = [dialect for dialect in _IN_JAXLIB if abs(len(dialect) - len(written)) <= 1]
    return next(iter(get_close_matches(written.lower(), alike, 1, 0.8)), None)


@cache
def _short_names(dialect: str) -> list[str]:
    members = vars(import_module(f"jaxlib.mlir.dialects.{dialect}")).values()
    names = (getattr(member, "OPERATION_NAME", "") for member in members)
    return [name.partition(".")[2] for name in names if name.startswith(f"{dialect}.")]
