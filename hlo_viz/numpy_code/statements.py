"""Python statements, before their expressions are nested and their variables named."""

from __future__ import annotations

from dataclasses import dataclass

from ..ir import Op
from .expressions import Expression, Variable


@dataclass(slots=True)
class Let:
    """Gives new variables their value.

    A pure one may be nested in its only user, and goes if nothing uses it, unless it `is_kept`.
    """

    variables: tuple[Variable, ...]
    code: Expression
    op: Op | None
    is_pure: bool = True
    is_kept: bool = False
    remark: str = ""


@dataclass(slots=True)
class Assign:
    """Gives variables new values, all at once."""

    pairs: list[tuple[Variable, Expression]]
    op: Op | None


@dataclass(slots=True)
class Store:
    """Writes into an array.

    A private store changes an array that no other variable holds but those computed from it.
    """

    target: Expression
    code: Expression
    op: Op | None
    is_private: bool = False


@dataclass(slots=True)
class Return:
    codes: list[Expression]
    op: Op | None


@dataclass(slots=True)
class Plain:
    """A line as it stands, such as a comment. Nothing moves across it."""

    code: Expression
    op: Op | None


@dataclass(slots=True)
class Suite:
    """A `for`, `if`, `elif` or `else`. The header has no colon."""

    header: Expression
    body: list[Statement]
    op: Op | None
    remark: str = ""


@dataclass(slots=True)
class While:
    """A loop that runs the statements `before` its test in each round."""

    before: list[Statement]
    test: Expression
    body: list[Statement]
    op: Op | None


@dataclass(slots=True)
class Function:
    """A `def`. Unless its variable is pinned, one that only returns becomes a lambda."""

    variable: Variable
    parameters: list[Variable]
    body: list[Statement]
    op: Op | None


Statement = Let | Assign | Store | Return | Plain | Suite | While | Function
