"""What is known about an op from its name. `known_ops.py` fills the table, and users may add to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, get_args

from ..errors import HloVizError

if TYPE_CHECKING:
    from .graph import Graph
    from .hazards import Hazard
    from .nodes import Op

# "unknown" may call any code, write to memory or never end. "outside" needs more than the program.
Effects = Literal["none", "unknown", "outside"]
# Terms may cancel in "arithmetic", and not in a "function" such as exp. In a "sum", and in a sum of
# "products", the order of the terms is free as well.
Rounding = Literal["exact", "arithmetic", "function", "conversion", "sum", "products"]


@dataclass(frozen=True, slots=True)
class OpInfo:
    """The facts about one kind of op."""

    effects: Effects = "unknown"
    terminator: bool = False
    constant: bool = False
    elementwise: bool = False
    # It only repeats or reshapes its operand, so if that holds one number throughout, so does its result.
    broadcasts: bool = False
    # How it rounds floats, or a function of the op that says so.
    rounding: Rounding | Callable[[Op], Rounding] = "exact"
    # The ways in which it can leave something undefined.
    hazards: Callable[[Op], Sequence[Hazard]] | None = None
    # It runs whole blocks, as a loop or a branch does, and not a block for each element.
    control_flow: bool = False
    # A name for each region, or a function of the op and the region's number.
    regions: Sequence[str] | Callable[[Op, int], str] = ()
    # The lines under the op's name in a picture, in place of its attributes.
    label: Callable[[Op], str | Sequence[str]] | None = None
    # How NumPy spells it: a template such as "np.polyval({coefficients}, {0})", or a function that gives one.
    numpy: str | Callable[..., Any] | None = None
    # Its operands are drawn from right to left.
    mirrored: bool = False
    # Its FLOPs, or its FLOPs and bytes, without those of its regions. None is unknown.
    cost: Callable[[Op], int | tuple[int, int] | None] | None = None
    # How often its regions run: one number for all, or one for each. None is unknown.
    repeats: Callable[[Op, Graph], int | Sequence[int] | None] | None = None


_TABLE: dict[str, dict[str, Any]] = {}


def define_op(*names: str, **facts: Any) -> None:
    """Add to what is known about ops. `"toy.*"` is a whole dialect, and `"*.yield"` an op of any.

    The facts are effects, terminator, constant, elementwise, broadcasts, rounding, hazards, control_flow,
    regions, label, numpy, mirrored, cost and repeats.
    """
    require_op_names(names, 'viz.define_op("toy.scale", effects="none")')
    for fact, value in facts.items():
        _require_fact(fact, value)
    for name in names:
        _TABLE.setdefault(name, {}).update(facts)
    info_of.cache_clear()


@lru_cache(maxsize=4096)
def info_of(name: str) -> OpInfo:
    """The facts about the op of this name.

    An op's own facts go before those of its dialect, and those before the ones for any dialect.
    """
    dialect, _, short_name = name.partition(".")
    rows = (_TABLE.get(key, {}) for key in (f"*.{short_name}", f"{dialect}.*", name))
    return OpInfo(**{fact: value for row in rows for fact, value in row.items()})


def hlo(*short_names: str) -> tuple[str, ...]:
    """These ops' names in both stablehlo and mhlo."""
    return tuple(f"{dialect}.{name}" for name in short_names for dialect in ("stablehlo", "mhlo"))


def require_op_names(names: Sequence[object], example: str) -> None:
    if not names or not all(isinstance(name, str) for name in names):
        raise HloVizError(f"name the ops, as in {example}")


def _require_fact(fact: str, value: Any) -> None:
    known = [field.name for field in fields(OpInfo)]
    if fact not in known:
        raise HloVizError(f"an op has no fact {fact!r}: there are {', '.join(known)}")
    is_names = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    is_right, wanted = {
        "effects": (value in get_args(Effects), "'none', 'unknown' or 'outside'"),
        "rounding": (value in get_args(Rounding) or callable(value), f"one of {get_args(Rounding)}"),
        "hazards": (value is None or callable(value), "a function of the op that returns its hazards"),
        "regions": (is_names or callable(value), "a list of names, or a function (op, number)"),
        "label": (value is None or callable(value), "a function of the op that returns text"),
        "numpy": (value is None or isinstance(value, str) or callable(value), 'a template such as "2 * {0}"'),
        "cost": (value is None or callable(value), "a function of the op that returns its FLOPs"),
        "repeats": (value is None or callable(value), "a function (op, graph) that returns a count"),
    }.get(fact, (isinstance(value, bool), "True or False"))
    if not is_right:
        raise HloVizError(f"an op's {fact} is {wanted}, not {value!r}")
