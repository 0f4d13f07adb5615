"""Patterns, and the passes that group them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

from ..errors import HloVizError
from ..ir import Module, Value
from ..mlir.reading.op_names import name_error
from .pass_run import PassRun
from .snapshot import Snapshot
from .source_code import helpers_of, source_of

Replacement = Value | Sequence[Value] | None
Rewrite = Callable[..., Replacement]
Picture = str | Callable[..., Any]


@dataclass(frozen=True, eq=False)
class Pattern:
    """A function `(op, builder)` that returns the values to stand for the op's results."""

    function: Rewrite = field(repr=False)
    op_names: tuple[str, ...]
    name: str
    title: str
    benefit: int = 1
    picture: Picture | None = None
    verify: bool = True
    options: dict[str, Any] = field(default_factory=dict, repr=False)

    def matches(self, op_name: str) -> bool:
        return op_name in self.op_names or op_name.startswith(self._prefixes)

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(name[:-1] for name in self.op_names if name.endswith("*"))

    def using(self, **options: Any) -> Pattern:
        """The same pattern, with these keyword arguments passed to its function."""
        return replace(self, options=self.options | options)

    @cached_property
    def call(self) -> Rewrite:
        return partial(self.function, **self.options) if self.options else self.function

    @cached_property
    def source(self) -> str:
        """The function's code. Empty where Python does not keep it, as at the prompt."""
        return source_of(self.function)

    @cached_property
    def helpers(self) -> dict[str, str]:
        """By name, the code of what it calls in its own package or notebook, directly or not."""
        return helpers_of(self.function, self.options)


def pattern(
    *op_names: str,
    benefit: int = 1,
    title: str | None = None,
    picture: Picture | None = None,
    verify: bool = True,
) -> Callable[[Rewrite], Pattern]:
    """Make a function a rewrite of the named ops. `"arith.*"` names a whole dialect, and `"*"` any op.

    A misspelt op of jaxlib's is refused at once. Any other dialect is taken at its word, and `trace.notes`
    tells of a pattern that met no op. Where several patterns apply, the highest `benefit` goes first, then
    the earliest op, then the pattern that was listed first. `title` heads the step, and defaults to the
    function's name in words. `verify=False` is faster: MLIR checks neither the names nor the new ops, which
    is left to `viz.check`.

    `picture` is a function that draws the step, or the name of a bundled picture, which finds ops by their
    roles:
    - "einsum": lhs_sum, rhs_sum, dot, transpose.
    - "map": constant, broadcast, lifted.
    - "loop": loop.
    - "case": number, compare, test, if, and rest for the case that is left.
    - "sort": loop, read, comparator_ab, comparator_ba, their answers cmp_ab and cmp_ba, not_ab, swap, and the
      if that is ordered, with its write and keep.
    - "unroll": fork, clone, join, slice, zeros, insert.
    - "fft": fft for the op on buffers; context, plan, size, allocator, workspace, executed; count, scale,
      stride, blas, scaled.
    """
    if not op_names or not all(isinstance(name, str) for name in op_names):
        raise HloVizError('name the ops that the pattern rewrites, as in @viz.pattern("stablehlo.multiply")')

    if not isinstance(benefit, Real):
        raise HloVizError(f"a pattern's benefit is a number, not {benefit!r}")
    if not (picture is None or isinstance(picture, str) or callable(picture)):
        raise HloVizError(f"a pattern's picture is a name, such as 'sort', or a function, not {picture!r}")

    def decorate(function: Rewrite) -> Pattern:
        if not callable(function):
            raise HloVizError(f"@viz.pattern goes on a function (op, b), not on {function!r}")
        name = getattr(function, "__name__", type(function).__name__)
        heading = title or name.replace("_", " ").strip().capitalize()
        for op_name in op_names:
            if verify and (problem := name_error(op_name)):
                raise HloVizError(f"the pattern {name} would never match, because {problem}")
        return Pattern(function, op_names, name, heading, benefit, picture, verify)

    return decorate


@dataclass(frozen=True)
class Pass:
    """Patterns that are applied together until none applies."""

    name: str
    patterns: Sequence[Pattern]

    def __post_init__(self) -> None:
        if not isinstance(self.patterns, Sequence) or not all(isinstance(p, Pattern) for p in self.patterns):
            raise HloVizError(f"the pass {self.name} needs a list of functions made with @viz.pattern(...)")


Transform = Callable[[Module], Iterator[Snapshot]]


@dataclass(frozen=True)
class ModulePass:
    """Transformations of the whole module, a step each, as `(name, function)`.

    A function yields the module that it made. One that works in parts yields it after each, a step each.
    """

    name: str
    transforms: Sequence[tuple[str, Transform]]
    # How to run each again, by name.
    runs: Mapping[str, PassRun] = field(default_factory=dict)
