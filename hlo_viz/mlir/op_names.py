"""Spots slips in an op's name. MLIR takes any name in a dialect that it lacks, so it can't."""

from difflib import get_close_matches
from importlib import import_module

from .context import context_for

_IN_JAXLIB = ("stablehlo", "mhlo", "chlo", "builtin", "func", "scf", "arith", "math", "memref", "vector")
_OTHERS = ("tensor", "complex", "cf", "vhlo", "lmhlo", "bufferization", "tfrt", "tfrt_gpu")


def is_registered(name: str) -> bool:
    return bool(context_for(name).is_registered_operation(name))


def slip_in(name: str) -> str | None:
    """What is wrong with an op's name, or with a prefix that ends in `*`. A dialect of one's own is fine."""
    dialect, dot, short_name = name.partition(".")
    if not dot:
        is_fine = name.startswith("__") or name.endswith("*")
        return None if is_fine else f"the op's name {name!r} needs its dialect, as in 'stablehlo.add'"
    if dialect not in _IN_JAXLIB + _OTHERS:
        meant = get_close_matches(dialect.lower(), _IN_JAXLIB + _OTHERS, n=1, cutoff=0.8)
        return f"there is no dialect {dialect!r}: did you mean '{meant[0]}.{short_name}'?" if meant else None
    if dialect in _OTHERS or name.endswith("*") or is_registered(name):
        return None
    known = _short_names(dialect)
    meant = get_close_matches(short_name, known, n=1, cutoff=0.75)
    meant += sorted(other for other in known if other.startswith(short_name))
    return f"there is no op {name!r}" + (f": did you mean '{dialect}.{meant[0]}'?" if meant else "")


def _short_names(dialect: str) -> list[str]:
    members = vars(import_module(f"jaxlib.mlir.dialects.{dialect}")).values()
    names = (getattr(member, "OPERATION_NAME", "") for member in members)
    return [name.partition(".")[2] for name in names if name.startswith(f"{dialect}.")]
