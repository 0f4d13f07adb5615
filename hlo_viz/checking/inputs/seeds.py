"""Seeded arguments for a function, guided by the numbers that the program itself mentions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import HloVizError, LimitError
from ...execute.arguments import tuple_elements
from ...execute.dialects.numbers import convert, kind_of
from ...execute.interpreter import MAX_RANK
from ...ir import Op, Type, memref
from ...options import advice
from .values import wrapped

# The first style makes a counterexample easy to read. Together they give ties, fractions, both
# signs, the domains of log and acos, and values that neither blow up nor die out in a deep program.
_STYLES = ("whole", "normal", "scaled", "positive", "wide", "unit", "negative", "near a constant")
_MAX_CONSTANTS = 48


class Seeds:
    """A numbered sequence of made-up arguments. `candidate(n)` is the same for the same program and seed."""

    def __init__(self, types: Sequence[Type], ops: Sequence[Op], seed: int, max_bytes: int) -> None:
        self.types, self.seed, self.max_bytes = types, seed, max_bytes
        self.constants = _constants(ops)
        cases = [k for op in ops for k in _case_indices(op)]
        whole = [int(c) for c in self.constants if c == int(c) and abs(c) < 2**62]
        near = [c + offset for offset in (0, 1, -1) for c in whole]
        # The index past the last branch comes early, since no new block would tell that it was missed.
        self.integers = list(dict.fromkeys([1, 0, 2, -1, 3, max(cases, default=4), 5, 7, *cases, *near]))
        self.floats = [c + offset for c in self.constants for offset in (0, 1, -1)] or [0.0]
        shaped = [v.type for op in ops for v in op.operands if v.type.shape]
        mentioned = {size for type in (*types, *shaped) for size in type.shape or () if size}
        fixed = sorted(mentioned) if shaped else []
        self.sizes = list(dict.fromkeys([3, 2, 4, 5, 1, *fixed[:8], 0]))

    @property
    def variety(self) -> int:
        """The number of candidates after which each special number has had its turn."""
        return 64 + 2 * len(self.integers) + len(self.floats)

    def candidate(self, number: int) -> tuple[Any, ...]:
        rng = np.random.default_rng([self.seed % 2**64, number])
        return tuple(self._value(type, number, place, rng) for place, type in enumerate(self.types))

    def _value(self, type: Type, number: int, place: int, rng: np.random.Generator) -> Any:
        if (elements := tuple_elements(type)) is not None:
            return tuple(self._value(inner, number, place + i, rng) for i, inner in enumerate(elements))
        if type.text in ("!stablehlo.token", "!mhlo.token"):
            return None
        if type.kind == "memref" and type.element_type.kind == "vector" and type.element_type.is_static:
            lanes = type.element_type
            return self._value(memref([*type.dims, *lanes.dims], lanes.element), number, place, rng)
        if not type.has_dtype:
            raise HloVizError(f"the checker can't make up a value of type {type}")
        if len(type.shape or ()) > MAX_RANK:
            raise HloVizError(
                f"the checker can't make up a value of rank {type.rank}: NumPy stops at {MAX_RANK}"
            )
        shape, kind = self._shape(type, number, rng), kind_of(type.dtype)
        if math.prod(shape) * max(type.dtype.itemsize, 8) > self.max_bytes:
            problem = f"making up a {type} would pass the limit of {self.max_bytes:,} bytes"
            raise LimitError(problem + advice("; raise it with {}", max_bytes=...))
        style = _STYLES[number % len(_STYLES)]
        if kind == "b":
            is_mixed = math.prod(shape) > 1 and style not in ("positive", "negative")
            # The first eight candidates give the first three booleans every combination.
            bit = (number >> place) & 1 if number < len(_STYLES) and place < 3 else rng.integers(2)
            return rng.random(shape) < 0.5 if is_mixed else np.full(shape, not bit)
        if kind in "iu":
            whole = self._integers(shape, style, number, place, rng)
            return wrapped(whole.flat, type).reshape(shape) if type.odd_width else whole.astype(type.dtype)
        reals = self._floats(shape, style, number, rng)
        if kind == "c":
            return np.asarray(reals + 1j * self._floats(shape, style, number, rng), type.dtype)
        return np.asarray(convert(reals, type.dtype))

    def _shape(self, type: Type, number: int, rng: np.random.Generator) -> tuple[int, ...]:
        """A shape for the type.

        Dynamic sizes that are equal likely agree, and the run rejects any that don't.
        """
        if type.shape is None and type.kind == "vector":
            raise HloVizError(f"the checker can't make up a value of type {type}")
        dims = (None, None) if type.shape is None else type.shape
        # Three candidates in four give every dynamic dimension the same size.
        if number % 4 != 3:
            turn = number - (number + 1) // 4
            return tuple(self.sizes[turn % len(self.sizes)] if size is None else size for size in dims)
        choices = [size for size in self.sizes if size > 1]
        free = [2 + axis if number == 3 else int(rng.choice(choices)) for axis in range(len(dims))]
        return tuple(guess if size is None else size for size, guess in zip(dims, free, strict=True))

    def _integers(
        self, shape: tuple[int, ...], style: str, number: int, place: int, rng: np.random.Generator
    ) -> Any:
        pool = self.integers
        if number >= len(_STYLES) and number % 4 == 2:
            # Where the integers are indices, few other candidates stay in bounds.
            return rng.integers(2 + number // 4 % 2, size=shape)
        if math.prod(shape) == 1:
            # The first lap gives each argument each number. Later ones try combinations.
            turn = (number + place) % len(pool) if number < len(pool) else rng.integers(len(pool))
            return np.full(shape, pool[turn])
        if style == "near a constant":
            return rng.choice(pool, shape) if number < len(_STYLES) else np.full(shape, rng.choice(pool))
        ranges = {"whole": (0, 6), "positive": (1, 100), "negative": (-9, 0), "wide": (-(2**62), 2**62)}
        return rng.integers(*ranges.get(style, (-8, 9)), shape)

    def _floats(self, shape: tuple[int, ...], style: str, number: int, rng: np.random.Generator) -> Any:
        if style == "whole":
            # As few repeats as can be, so that an element in the wrong place shows.
            digits = np.resize(1.0 + rng.permutation(9), math.prod(shape))
            return rng.permutation(digits).reshape(shape)
        if number >= len(_STYLES) and number % 2:
            return np.full(shape, self.floats[rng.integers(len(self.floats))])
        normal = np.asarray(rng.standard_normal(shape))
        by_style = {
            "normal": lambda: normal,
            "scaled": lambda: normal / math.sqrt(max(shape[-1:], default=1) or 1),
            "positive": lambda: 1 + 3 * np.abs(normal),
            "wide": lambda: 30 * normal,
            "unit": lambda: rng.random(shape),
            "negative": lambda: -np.abs(normal),
            "near a constant": lambda: np.where(normal > 0, rng.choice(self.floats, shape), 0.0),
        }
        return np.asarray(by_style[style]())


def _constants(ops: Sequence[Op]) -> list[float]:
    """The finite numbers that constants consist of. Those that are compared with something come first."""
    compared = {v for op in ops if op.short_name in ("compare", "cmpi", "cmpf") for v in op.operands}
    constants = [op for op in ops if op.info.constant and "value" in op.attributes and op.results]
    found: dict[float, None] = {}
    for op in sorted(constants, key=lambda op: op.results[0] not in compared):
        attribute, type = op.attributes["value"], op.results[0].type
        if attribute.length < 200 and type.has_dtype and not attribute.is_elided:
            array = np.asarray(attribute.value)
            if array.size and kind_of(array.dtype) in "iuf":
                first = array.flat[:1].item()
                if math.isfinite(first):
                    found[first] = None
        if len(found) == _MAX_CONSTANTS:
            break
    return list(found)


def _case_indices(op: Op) -> Sequence[int]:
    if op.short_name in ("case", "case_from"):
        first = op.attr("first", 0)
        return range(first, first + len(op.regions) + 1)
    return (*op.ints("cases", ()), *op.ints("case_values", ())) if op.dialect in ("scf", "cf") else ()
