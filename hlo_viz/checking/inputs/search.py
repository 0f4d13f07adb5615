"""Looks for inputs on which two programs differ, with a careful tester's values and bounded work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np

from ...errors import HloVizError
from ...execute.dialects.numbers import kind_of
from ...execute.interpreter import TimeLimitError
from ...ir import Op, Type
from ...ir.known_rounding import rounding_of
from ..budget import ELEMENTS_PER_WORK, Budget
from ..compare.floats import is_only_nan
from ..compare.results import THOROUGH, ResultComparer
from ..outcomes import Agreement, Cause, Mismatch, Outcome, Silence, Why
from ..programs.arrays import Input, is_array
from ..programs.lanes import Lanes, in_lanes
from ..programs.pair import Pair, try_inputs
from .suspects import Suspect
from .tables import array_inputs, combination_count, full_table, table, tiers_for
from .values import Number, Tier, constants_in, oddness

# Lanes for each tier: 4,096 in all for integers, and 6,144 with floats. Long programs get fewer, so that
# lanes times ops stay within the second number.
_LANES, _LANE_WORK = 2_048, 2**21
# Every input is tried if there are at most so many: of elementwise ops, and of any others.
_ALL_LANES, _ALL_INPUTS = 2**16, 256
_MAX_INPUTS = 256
_WORK_PER_INPUT = 30
_MAX_BYTES = 2**24
_SUSPECTS = 3


@dataclass
class Findings:
    """What a search found.

    `agreed` counts the whole inputs that agreed, and `entered` has the blocks that they ran. `has_tried`
    holds even if only parts of the programs ran. `is_exact` says that all inputs gave the very same results,
    and `is_proof` that they were also all the inputs there are.
    """

    agreed: int = 0
    has_tried: bool = False
    is_exact: bool = True
    is_proof: bool = False
    entered: set[int] = field(default_factory=set)
    suspects: list[Suspect] = field(default_factory=list)


class Search:
    """Tries a tester's values on a pair of programs.

    `template` is an input that gives the dynamic sizes, and the arguments that are no arrays.
    """

    def __init__(self, pair: Pair, template: Sequence[Any], seed: int, hints: Sequence[Number] = ()) -> None:
        self.pair, self.template = pair, template
        self.rng = np.random.default_rng(seed % 2**64)
        old, new = constants_in(pair.old.ops), constants_in(pair.new.ops)
        changed = [number for number in (*old, *new) if (number in old) != (number in new)]
        self.constants = tuple(dict.fromkeys((*hints, *changed, *old)))
        self.found = Findings()
        self._edges: dict[Cause, Suspect] = {}
        self._has_gaps = False

    def run(self, budget: Budget, least_inputs: int = 1) -> Findings:
        """Tries lanes, and then whole arrays if the budget allows for `least_inputs` of them."""
        lanes = in_lanes(self.pair.old, self.pair.new)
        is_covered = False
        if lanes is not None:
            has_run = self._try_lanes(lanes, budget.share(0))
            is_covered = has_run and lanes.is_whole
        if not is_covered:
            self._try_arrays(budget, least_inputs)
        self.found.suspects.sort(key=lambda suspect: suspect.is_edge)
        self.found.is_exact &= not self.found.suspects
        self.found.is_proof &= self.found.is_exact
        return self.found

    def _try_lanes(self, lanes: Lanes, budget: Budget) -> bool:
        """Tries thousands of inputs in one run of each side. Returns whether both sides ran."""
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
        input = Input((*columns, *(np.resize(constant[:count], count) for constant in lanes.constants)))
        try:
            old, new = lanes.old.run(input, budget), lanes.new.run(input, budget)
        except TimeLimitError:
            raise
        except HloVizError:
            return False
        differences = ResultComparer(old, budget, in_lanes=True).sort_out(new, THOROUGH)
        for is_edge, causes in ((False, differences.real), (True, differences.edges)):
            for masks in (causes[cause] for cause in Cause if cause in causes):
                rows = np.flatnonzero(reduce(np.logical_or, masks.values(), np.zeros(count, bool)))
                scores = sum((oddness(column[rows]) for column in columns), np.zeros(len(rows)))
                for row in _spread_out(rows[np.argsort(scores, kind="stable")]):
                    output = next(number for number, mask in masks.items() if mask[row])
                    values = [(n, x[row, ...].copy()) for n, x in zip(lanes.places, columns, strict=True)]
                    results = old.outputs[output][row], new.outputs[output][row]
                    self.found.suspects.append(Suspect(values, is_edge, *results))
        self.found.has_tried = True
        tells_nothing = lanes.has_cuts or differences.is_undefined or is_only_nan(old.outputs)
        if not tells_nothing:
            self.found.agreed += count
        self.found.is_exact = not differences.drift
        self.found.is_proof = is_all and not differences.is_undefined
        return True

    def _try_arrays(self, budget: Budget, least: int) -> None:
        ops = self.pair.old.ops + self.pair.new.ops
        sizes = [type.size for op in ops for type in op.result_types if type.is_static]
        charge = _WORK_PER_INPUT + sum(x.size for x in self.template if is_array(x)) / ELEMENTS_PER_WORK
        if least * (len(ops) + sum(sizes) / ELEMENTS_PER_WORK + charge) > budget.left:
            return
        # A large integer may well make a loop endless, or ask for a huge array.
        max_bytes = max(_MAX_BYTES, 16 * max(sizes, default=0))
        tight = budget.share(budget.left, max(int(budget.left) // 3, 2 * len(ops)), max_bytes)

        def judge(input: Input, budget: Budget) -> Outcome:
            budget.spend(charge)
            return self.pair.judge(input, budget)

        inputs, are_all = self._inputs()
        has_ended = try_inputs(judge, inputs, tight, self._note)
        self.found.suspects += [self._edges[cause] for cause in Cause if cause in self._edges]
        self.found.is_proof = are_all and has_ended and not self._has_gaps and bool(self.found.agreed)

    def _note(self, outcome: Outcome) -> bool:
        """Counts an outcome, and returns whether the search is over."""
        found = self.found
        if isinstance(outcome, Agreement):
            found.agreed += 1
            found.entered |= outcome.entered
            found.is_exact &= outcome.is_exact
        elif isinstance(outcome, Mismatch):
            values = [(n, x) for n, x in enumerate(outcome.old.input.arguments) if is_array(x)]
            suspect = Suspect(list(values), outcome.is_edge, *outcome.first_elements)
            if not outcome.is_edge:
                found.suspects.append(suspect)
                return True
            self._edges.setdefault(outcome.cause, suspect)
        elif not (isinstance(outcome, Silence) and outcome.why in (Why.ONLY_NAN, Why.UNDEFINED)):
            self._has_gaps = True
            return False
        found.has_tried = True
        return False

    def _inputs(self) -> tuple[Iterator[Input], bool]:
        """The inputs to try, and whether they are all that there are."""
        declared = self.pair.old.types
        places = [n for n, x in enumerate(self.template) if is_array(x) and declared[n].has_dtype]
        types = [declared[n].with_shape(self.template[n].shape) for n in places]
        is_closed = all(type.is_static and type.kind != "memref" for type in declared)
        is_few = sum(type.size for type in types) < _ALL_INPUTS.bit_length()
        elements = [type.element_type for type in types for _ in range(type.size)] if is_few else []
        is_all = is_few and combination_count(elements) <= _ALL_INPUTS
        if is_all:
            arrays = _every_input(types, elements)
        else:
            is_moderate = any(map(_sums_products, self.pair.old.ops))
            tiers = [Tier.MODERATE] if is_moderate else tiers_for([type.element_type for type in types])
            arrays = islice(array_inputs(types, self.constants, tiers, self.rng), _MAX_INPUTS)
        filled = (dict(zip(places, each, strict=True)) for each in arrays)
        inputs = (Input(tuple(each.get(n, x) for n, x in enumerate(self.template))) for each in filled)
        return inputs, is_all and is_closed


def _sums_products(op: Op) -> bool:
    """Whether the op sums products of floats.

    The order of such a sum of floats is free, so at the edges it has no one right result.

    LAPACK may not even return from a matrix that holds an infinity.
    """
    has_floats = any(v.type.has_dtype and kind_of(v.type.dtype) in "fc" for v in op.operands)
    return has_floats and rounding_of(op) == "products"


def _every_input(types: Sequence[Type], elements: Sequence[Type]) -> Iterator[tuple[Any, ...]]:
    for row in zip(*full_table(elements), strict=True) if elements else [()]:
        rest = iter(row)
        yield tuple(np.array(list(islice(rest, t.size)), t.dtype).reshape(t.static_dims) for t in types)


def _spread_out(rows: Any) -> list[int]:
    """The first row and some far from it, in case the rest of the program hides the first."""
    return list(dict.fromkeys(int(rows[len(rows) * n // _SUSPECTS]) for n in range(_SUSPECTS)))
