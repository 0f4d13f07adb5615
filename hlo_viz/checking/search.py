"""Looks for inputs on which two programs differ, with a careful tester's values and bounded work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ..errors import HloVizError
from ..execute.dialects.numbers import kind_of
from ..execute.interpreter import TimeLimitError
from ..ir import Op, Type
from ..ir.fragment import referenced_symbols
from .checked_function import Inputs, Settings, reachable
from .comparison import THOROUGH, Comparison
from .edges import ZERO_SIGN, is_special
from .lanes import Lanes, in_lanes
from .pairs import ONLY_NAN, Pair, Program
from .runs import Run, is_array
from .special_values import Number, Tier, constants_in, oddness
from .tables import array_inputs, combination_count, full_table, table, tiers_for
from .undefined import rules_of, undefined_in

# Lanes for each tier. Long programs get fewer, so that lanes times ops stay within the second number.
_LANES, _LANE_WORK = 2_048, 2**21
_ALL_LANES, _ALL_INPUTS = 2**16, 256
_MAX_INPUTS = 256
# A run's work is its executed ops, more for those on many elements, and a charge for each input.
_WORK_PER_INPUT, _ELEMENTS_PER_WORK = 30, 200
_MAX_BYTES = 2**24
_SUSPECTS = 3
_PRODUCT_SUMS = (
    "dot",
    "einsum",
    "convolution",
    "contract",
    "matmul",
    "fft",
    "cholesky",
    "triangular",
    "lapack",
)


class Suspect(NamedTuple):
    """Values on which the programs differ. Each has the number of its argument, if it is one."""

    values: list[tuple[int | None, Any]]
    is_edge: bool


@dataclass
class Findings:
    """`is_proof` if the inputs tried were all there are, and each gave the very same results."""

    tried: int = 0
    is_proof: bool = False
    suspects: list[Suspect] = field(default_factory=list)

    @property
    def has_difference(self) -> bool:
        return any(not suspect.is_edge for suspect in self.suspects)


class Search:
    """`template` is an input that gives the dynamic sizes, and the arguments that are no arrays."""

    def __init__(
        self,
        old: Program,
        new: Program,
        template: Inputs,
        settings: Settings,
        seed: int,
        hints: Sequence[Number] = (),
    ) -> None:
        self.old, self.new, self.template, self.settings = old, new, template, settings
        self.rng = np.random.default_rng(seed % 2**64)
        self.old_ops, self.new_ops = _ops_of(old), _ops_of(new)
        a, b = constants_in(self.old_ops), constants_in(self.new_ops)
        changed = [number for number in (*a, *b) if (number in a) != (number in b)]
        self.constants = tuple(dict.fromkeys((*hints, *changed, *a)))
        self.found = Findings()

    def run(self, work: int) -> Findings:
        lanes = in_lanes(self.old, self.new)
        is_covered = lanes is not None and self._try_lanes(lanes) and lanes.is_whole
        if not is_covered:
            self._try_arrays(work)
        self.found.suspects.sort(key=lambda suspect: suspect.is_edge)
        return self.found

    def _try_lanes(self, lanes: Lanes) -> bool:
        elements = [value.type.element_type for value in lanes.free]
        room = _LANE_WORK // (lanes.op_count + len(elements))
        is_all = lanes.is_whole and combination_count(elements) <= min(_ALL_LANES, room)
        if is_all or not elements:
            columns = full_table(elements)
        else:
            tiers = tiers_for(elements)
            each = min(_LANES, room // len(tiers))
            tables = [table(elements, self.constants, tier, each, self.rng) for tier in tiers]
            columns = [np.concatenate(parts) for parts in zip(*tables, strict=True)]
        count = len(columns[0]) if columns else 1
        arguments = (*columns, *(np.resize(constant[:count], count) for constant in lanes.constants))
        pair = Pair(lanes.old, lanes.new, self.settings.limits, is_made_up=True)
        try:
            old, new = pair.run_old(arguments), pair.run_new(arguments)
        except TimeLimitError:
            raise
        except HloVizError:
            return False
        compared = Comparison(
            old, new, lambda: _either(map(is_special, columns), count), batches=THOROUGH, in_lanes=True
        )
        groups = (compared.real, False), (compared.at_edge, True), (compared.zero_signs, True)
        for masks, is_edge in groups:
            if masks:
                rows = np.flatnonzero(_either(masks.values(), count))
                scores = sum((oddness(column[rows]) for column in columns), np.zeros(len(rows)))
                for row in _spread_out(rows[np.argsort(scores, kind="stable")]):
                    values = [
                        (place, x[row, ...].copy()) for place, x in zip(lanes.places, columns, strict=True)
                    ]
                    self.found.suspects.append(Suspect(values, is_edge))
        self.found.tried += 0 if lanes.has_cuts else count
        is_exact = not (self.found.suspects or compared.drift or compared.is_undefined)
        self.found.is_proof = is_all and is_exact and self._stays_defined(old, new)
        return True

    def _try_arrays(self, work: int) -> None:
        ops = self.old_ops + self.new_ops
        sizes = [type.size for op in ops for type in op.result_types if type.is_static]
        weight = 1 + sum(sizes) / len(ops) / _ELEMENTS_PER_WORK
        charge = _WORK_PER_INPUT + sum(x.size for x in self.template if is_array(x)) / _ELEMENTS_PER_WORK
        if len(ops) * weight + charge > work:
            return
        limits = self.settings.limits
        # A large integer may well make a loop endless, or ask for a huge array.
        limits["max_ops"] = min(limits["max_ops"], max(work // 3, 2 * len(ops)))
        limits["max_bytes"] = min(limits["max_bytes"], _MAX_BYTES)
        pair = Pair(self.old, self.new, limits, is_made_up=True)
        inputs, is_proof = self._inputs()
        edges: dict[bool, Suspect] = {}
        spent = 0.0
        for arguments in inputs:
            if spent > work:
                is_proof = False
                break
            try:
                verdict = pair.judge(arguments, pair.run_old(arguments))
            except TimeLimitError:
                raise
            except HloVizError:
                spent, is_proof = spent + pair.executed * weight + charge, False
                continue
            # Sorting out a difference takes some more runs.
            spent += (pair.executed * weight + charge) * (5 if verdict.edge else 2 if verdict.drift else 1)
            suspect = Suspect([(n, x) for n, x in enumerate(arguments) if is_array(x)], bool(verdict.edge))
            if verdict.status == "different":
                self.found.suspects.append(suspect)
                return
            if verdict.edge:
                edges.setdefault(verdict.reason == ZERO_SIGN, suspect)
            self.found.tried += verdict.status == "same"
            is_proof &= not verdict.drift and (verdict.status == "same" or verdict.reason == ONLY_NAN)
        self.found.suspects += [edges[is_sign] for is_sign in sorted(edges)]
        self.found.is_proof = is_proof and not self.found.suspects and not any(map(rules_of, self.new_ops))

    def _inputs(self) -> tuple[Iterator[Inputs], bool]:
        """And whether they are all there are."""
        declared = [value.type for value in self.old.arguments]
        places = [n for n, x in enumerate(self.template) if is_array(x)]
        types = [declared[n].with_shape(self.template[n].shape) for n in places]
        is_closed = all(type.is_static and type.kind != "memref" for type in declared)
        is_few = sum(type.size for type in types) < _ALL_INPUTS.bit_length()
        elements = [type.element_type for type in types for _ in range(type.size)] if is_few else []
        is_all = is_few and combination_count(elements) <= _ALL_INPUTS
        if is_all:
            arrays = _every_input(types, elements)
        else:
            is_moderate = any(map(_sums_products, self.old_ops))
            tiers = [Tier.MODERATE] if is_moderate else tiers_for([type.element_type for type in types])
            arrays = islice(array_inputs(types, self.constants, tiers, self.rng), _MAX_INPUTS)
        filled = (dict(zip(places, each, strict=True)) for each in arrays)
        inputs = (tuple(each.get(n, x) for n, x in enumerate(self.template)) for each in filled)
        return inputs, is_all and is_closed

    def _stays_defined(self, old: Run, new: Run) -> bool:
        if not any(map(rules_of, self.new_ops)):
            return True
        was, now = undefined_in(old), undefined_in(new)
        return bool(was and now) and not any(
            (b & ~a).any() for a, b in zip(was or (), now or (), strict=True)
        )


def _sums_products(op: Op) -> bool:
    """The order of such a sum of floats is free, so at the edges it has no one right result.

    LAPACK may not even return from a matrix that holds an infinity.
    """
    has_floats = any(v.type.has_dtype and kind_of(v.type.dtype) in "fc" for v in op.operands)
    return has_floats and any(word in op.name + op.attr("call_target_name", "") for word in _PRODUCT_SUMS)


def _ops_of(program: Program) -> list[Op]:
    """Those of the function, and of all that it calls."""
    own = list(program.function.walk())
    names = dict.fromkeys(name for op in own for name in referenced_symbols(op))
    return own + [op for callee in reachable(program.symbol, *names).values() for op in callee.walk()]


def _every_input(types: Sequence[Type], elements: Sequence[Type]) -> Iterator[Inputs]:
    for row in zip(*full_table(elements), strict=True) if elements else [()]:
        rest = iter(row)
        yield tuple(np.array(list(islice(rest, t.size)), t.dtype).reshape(t.static_dims) for t in types)


def _either(masks: Any, count: int) -> Any:
    return reduce(np.logical_or, masks, np.zeros(count, bool))


def _spread_out(rows: Any) -> list[int]:
    """The first, and some far from it, in case the rest of the program hides that one."""
    return list(dict.fromkeys(int(rows[len(rows) * n // _SUSPECTS]) for n in range(_SUSPECTS)))
