"""Reads an einsum equation as NumPy does, and works out the role of each label. No IR is involved."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from ..errors import HloVizError
from ..ir.syntax import shorten
from ..ir.types import Shape

Labels = tuple[str, ...]
Dims = tuple[int, ...]
Role = Literal["batch", "contracting", "free", "summed"]
# Given the labels that the operands share and the labels of each: the dimensions that go together.
Pairing = Callable[[Labels, Labels, Labels], tuple[Dims, Dims]]

ELLIPSIS = "..."
_TOKEN = re.compile(r"(\.\.\.|->|[A-Za-z,])| |(.)", re.S)
_TERM_NAMES = ("the left operand", "the right operand", "the result")


@dataclass(frozen=True)
class Equation:
    """The labels as written, `...` among them. `result` is None if there was no `->`."""

    lhs: Labels
    rhs: Labels
    result: Labels | None


def pair_by_label(shared: Labels, lhs: Labels, rhs: Labels) -> tuple[Dims, Dims]:
    """Pairs each dimension of the left operand with the one of the same label in the right."""
    return tuple(lhs.index(label) for label in shared), tuple(rhs.index(label) for label in shared)


@dataclass(frozen=True)
class Contraction:
    """An equation with one label per dimension. Those that `...` stands for are "…0", "…1" and so on.

    Dimension numbers count the dimensions that are left once the summed labels are gone.
    """

    lhs: Labels
    rhs: Labels
    result: Labels
    sizes: dict[str, int | None]
    pair: Pairing = pair_by_label

    def role(self, label: str) -> Role:
        if label in self.lhs and label in self.rhs:
            return "batch" if label in self.result else "contracting"
        return "free" if label in self.result else "summed"

    @cached_property
    def roles(self) -> dict[str, Role]:
        """Every label, in order of first appearance."""
        return {label: self.role(label) for label in self.lhs + self.rhs}

    def labels(self, role: Role) -> Labels:
        return tuple(label for label, its_role in self.roles.items() if its_role == role)

    def kept(self, term: Labels) -> Labels:
        return tuple(label for label in term if self.roles[label] != "summed")

    @cached_property
    def summed_dims(self) -> tuple[Dims, Dims]:
        """The dimensions of each operand that are summed before the product."""
        lhs, rhs = (
            tuple(dim for dim, label in enumerate(term) if self.roles[label] == "summed")
            for term in (self.lhs, self.rhs)
        )
        return lhs, rhs

    def paired_dims(self, role: Role) -> tuple[Dims, Dims]:
        return self.pair(self.labels(role), self.kept(self.lhs), self.kept(self.rhs))

    @cached_property
    def dimension_numbers(self) -> dict[str, Dims]:
        """The fields of `dot_general`'s attribute."""
        batch, contracting = self.paired_dims("batch"), self.paired_dims("contracting")
        return {
            "lhs_batching_dimensions": batch[0],
            "rhs_batching_dimensions": batch[1],
            "lhs_contracting_dimensions": contracting[0],
            "rhs_contracting_dimensions": contracting[1],
        }

    @cached_property
    def dot_labels(self) -> Labels:
        """What `dot_general` yields: batch, then left free, then right free."""
        return self.labels("batch") + self.labels("free")

    @cached_property
    def permutation(self) -> Dims:
        """For each dimension of the result, the dimension of the `dot_general` that it is."""
        return tuple(self.dot_labels.index(label) for label in self.result)

    @property
    def needs_transpose(self) -> bool:
        return self.dot_labels != self.result

    def shape(self, labels: Labels) -> Shape:
        return tuple([self.sizes[label] for label in labels])

    @cached_property
    def explanation(self) -> str:
        sentences = [self._explain(label) for label in self.roles]
        order = f"dot_general yields {spelled(self.dot_labels)}"
        if self.needs_transpose:
            wanted = f"the equation asks for {spelled(self.result)}"
            return " ".join([*sentences, f"{order}, but {wanted}: transpose by {list(self.permutation)}."])
        return " ".join([*sentences, f"{order}, as the equation asks."])

    def _explain(self, label: str) -> str:
        role = self.roles[label]
        side = "left" if label in self.lhs else "right"
        if role == "free":
            return f"{label} is only in the {side} operand and in the result, so it is free."
        if role == "summed":
            return f"{label} is only in the {side} operand and not in the result, so it is summed first."
        lhs_dim, rhs_dim = (dims[self.labels(role).index(label)] for dims in self.paired_dims(role))
        why = "in the result, so it is a batch dimension"
        if role == "contracting":
            why = "not in the result, so it is contracted"
        return f"{label} is in both operands and {why}: lhs dim {lhs_dim}, rhs dim {rhs_dim}."


def spelled(labels: Labels) -> str:
    return f"[{', '.join(labels)}]" if labels else "a scalar"


def parse_equation(text: str) -> Equation:
    """Split `"ij,jk->ik"` into its terms. Spaces are ignored."""
    terms: list[list[str]] = [[]]
    for found in _TOKEN.finditer(text):
        token, place = found[1], f"at position {found.start() + 1}"
        if found[2]:
            raise HloVizError(
                f"unexpected character {found[2]!r} {place}: an equation has letters, ',', '->' and '...'"
            )
        if token == "," and len(terms) > 1:
            raise HloVizError(f"unexpected ',' {place}: an einsum has two operands and one result")
        if token == "->" and len(terms) == 1:
            with_scalar = shorten(f"{text[: found.start()].rstrip()},{text[found.start() :]}")
            raise HloVizError(
                f"there is one operand before '->', and stablehlo.einsum takes two: "
                f"for a scalar as the second, write {with_scalar!r}"
            )
        if token == "->" and len(terms) > 2:
            raise HloVizError(f"unexpected '->' {place}: an einsum has one result")
        if token in (",", "->"):
            terms.append([])
        elif token in terms[-1]:
            why = "" if token == ELLIPSIS or len(terms) == 3 else ": dot_general can't take a diagonal"
            raise HloVizError(f"{token!r} is repeated in {_TERM_NAMES[len(terms) - 1]}{why}")
        elif token:
            terms[-1].append(token)
    if len(terms) == 1:
        raise HloVizError("there is no ',': an einsum has two operands, as in 'ij,jk->ik'")
    lhs, rhs, *result = map(tuple, terms)
    if not result:
        return Equation(lhs, rhs, None)
    for label in result[0]:
        if label != ELLIPSIS and label not in lhs + rhs:
            raise HloVizError(f"the result's label {label!r} is in neither operand")
    return Equation(lhs, rhs, result[0])


@lru_cache(maxsize=1024)
def analyze(
    text: str, lhs: Shape, rhs: Shape, result: Shape | None = None, pair: Pairing = pair_by_label
) -> Contraction:
    """The contraction that an equation asks of operands of these shapes. None is a dynamic size."""
    equation = parse_equation(text)
    left_extra, right_extra = _extra_rank(equation.lhs, lhs, 0), _extra_rank(equation.rhs, rhs, 1)
    dots = tuple(f"…{n}" for n in range(max(left_extra, right_extra)))
    left = _expand(equation.lhs, dots[len(dots) - left_extra :])
    right = _expand(equation.rhs, dots[len(dots) - right_extra :])
    left, right = _broadcast(left, lhs, right, rhs, dots), _broadcast(right, rhs, left, lhs, dots)
    out = _result_labels(equation, dots)
    if result is not None and len(result) != len(out):
        raise HloVizError(f"the result has rank {len(result)}, but the equation gives it {spelled(out)}")
    return Contraction(left, right, out, _sizes((left, right, out), (lhs, rhs, result or ())), pair)


def _extra_rank(term: Labels, shape: Shape, side: int) -> int:
    """How many dimensions the term's `...` stands for."""
    extra = len(shape) - (len(term) - term.count(ELLIPSIS))
    if extra < 0 or (extra > 0 and ELLIPSIS not in term):
        raise HloVizError(f"{_TERM_NAMES[side]} has rank {len(shape)}, but its labels are {''.join(term)!r}")
    return extra


def _expand(term: Labels, dots: Labels) -> Labels:
    if ELLIPSIS not in term:
        return term
    at = term.index(ELLIPSIS)
    return term[:at] + dots + term[at + 1 :]


def _broadcast(term: Labels, shape: Shape, other: Labels, other_shape: Shape, dots: Labels) -> Labels:
    """The term's labels, with a new one for each dimension that is stretched.

    Under `...`, a size of 1 stretches to the other operand's. A label of its own has it summed away.
    """
    theirs = dict(zip(other, other_shape, strict=True))
    return tuple(
        f"{label}′" if label in dots and size == 1 and theirs.get(label, 1) != 1 else label
        for label, size in zip(term, shape, strict=True)
    )


def _result_labels(equation: Equation, dots: Labels) -> Labels:
    if equation.result is None:
        return dots + tuple(sorted((set(equation.lhs) ^ set(equation.rhs)) - {ELLIPSIS}))
    if dots and ELLIPSIS not in equation.result:
        raise HloVizError(f"'...' stands for {len(dots)} dimension(s), but the result has no '...'")
    return _expand(equation.result, dots)


def _sizes(terms: tuple[Labels, ...], shapes: tuple[Shape, ...]) -> dict[str, int | None]:
    sizes: dict[str, int | None] = dict.fromkeys(terms[0] + terms[1])
    seen_in: dict[str, str] = {}
    for name, term, shape in zip(_TERM_NAMES, terms, shapes, strict=True):
        for label, size in zip(term, shape, strict=False):
            if sizes[label] is None:
                sizes[label], seen_in[label] = size, name
            elif size not in (None, sizes[label]):
                raise HloVizError(
                    f"{label!r} has size {sizes[label]} in {seen_in[label]}, but {size} in {name}"
                )
    return sizes
