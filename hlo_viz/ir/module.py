"""A whole program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from .buffers import Buffers
from .display import Displayable
from .known_function_ops import FUNCTIONS
from .nodes import Op


@dataclass(frozen=True, eq=False, repr=False)
class Module(Displayable):
    """An immutable program. `str(module)` is its MLIR text.

    Every id in it is below `next_id`. `resources` is the `{-# ... #-}` section of its text.
    `arguments` are the arrays that it was traced with, if all were concrete, in the types that `main` takes.
    The `argument_paths` and `result_paths` of a traced function say where each stands in its pytree.
    `python_lines` are the lines that made its ops, by file and number, if it was traced in this process.
    `buffers` say where a compiler put the arrays of its last program.
    """

    op: Op
    next_id: int
    resources: str = ""
    arguments: tuple[object, ...] = ()
    argument_paths: tuple[str, ...] = ()
    result_paths: tuple[str, ...] = ()
    python_lines: Mapping[tuple[str, int], str] = field(default_factory=dict)
    buffers: Buffers | None = None

    def __str__(self) -> str:
        from ..mlir.printing import to_text

        return to_text(self)

    def __repr__(self) -> str:
        return f"<Module of {sum(1 for _ in self.walk()) - 1} ops>"

    def walk(self) -> Iterator[Op]:
        """Every op in program order, starting with `builtin.module`."""
        return self.op.walk()

    @cached_property
    def functions(self) -> dict[str, Op]:
        """The module's functions by name."""
        return {op.attr("sym_name"): op for b in self.op.blocks for op in b.ops if op.name in FUNCTIONS}
