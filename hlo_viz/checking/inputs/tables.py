"""Test inputs for several operands at once. A table has a column for each, and a row for each case."""

import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import numpy as np

from ...execute.dialects.numbers import kind_of, width_of
from ...ir import Type
from ..compare.edges import is_special
from .values import Number, Pool, Tier, every_value, neighbours, pool, value_count, wrapped

_ROWS_FOR_ARRAYS = 512


def full_table(elements: Sequence[Type]) -> list[Any]:
    """Every combination of values."""
    return _product([every_value(element) for element in elements])


def combination_count(elements: Sequence[Type]) -> int:
    return math.prod(map(value_count, elements))


def table(
    elements: Sequence[Type], constants: tuple[Number, ...], tier: Tier, rows: int, rng: np.random.Generator
) -> list[Any]:
    """A column of values for each element type.

    Half of the rows combine the core values. The rest draw from all, and make some operands equal or
    adjacent.
    """
    pools = [pool(element, constants, tier) for element in elements]
    cores = [each.core for each in pools]
    if math.prod(map(len, cores)) <= rows // 2:
        combined = _product(cores)
    else:
        combined = [rng.choice(core, rows // 2) for core in cores]
    left = rows - len(combined[0])
    columns: list[Any] = []
    for element, values in zip(elements, pools, strict=True):
        column = _drawn(element, values, tier, left, rng)
        alike = [other for other, type in zip(columns, elements, strict=False) if type == element]
        if alike:
            related = np.stack(alike[-4:])[rng.integers(len(alike[-4:]), size=left), np.arange(left)]
            adjacent = neighbours(related, rng.choice([0, 0, 1, -1], left), element)
            column = np.where(rng.random(left) < 0.25, adjacent, column)
        columns.append(column)
    return [np.concatenate(parts) for parts in zip(combined, columns, strict=True)]


def tiers_for(elements: Sequence[Type]) -> list[Tier]:
    has_floats = any(kind_of(element.dtype) == "f" for element in elements)
    return list(Tier) if has_floats else [Tier.MODERATE, Tier.EXTREME]


def array_inputs(
    types: Sequence[Type], constants: tuple[Number, ...], tiers: Sequence[Tier], rng: np.random.Generator
) -> Iterator[tuple[Any, ...]]:
    """Endless inputs for static types. Elements at the same place of the arguments come from one row."""
    elements = [type.element_type for type in types]
    tables = {tier: table(elements, constants, tier, _ROWS_FOR_ARRAYS, rng) for tier in tiers}
    turns = [tier for tier in (*Tier, Tier.MODERATE, Tier.EXTREME) if tier in tiers]
    longest = max(type.size for type in types)
    cores = [pool(element, constants, tiers[-1]).core for element in elements]
    for number in count():
        lap, turn = divmod(number, len(turns))
        tier, columns = turns[turn], tables[turns[turn]]
        rows = rng.integers(_ROWS_FOR_ARRAYS, size=longest)
        if lap % 3 == 1:
            # Only a few rows, which makes ties.
            rows = rng.choice(rows[: 1 + lap // 3 % 3], longest)
        arrays = [column[rows[: type.size]] for column, type in zip(columns, types, strict=True)]
        if tier == Tier.SPECIAL and lap % 2 == 0:
            # A single special value among ordinary ones, since NaN spreads.
            arrays = [tables[Tier.MODERATE][n][rows[: type.size]] for n, type in enumerate(types)]
            place = lap // 8 % len(types)
            if arrays[place].size and is_special(cores[place][lap // 2 % 4 % len(cores[place])]):
                arrays[place][rng.integers(arrays[place].size)] = cores[place][lap // 2 % 4]
        elif tier == Tier.EXTREME and lap % 3 == 2:
            # Each argument has each core value in turn.
            visit, place = divmod(lap // 3, len(types))
            core = pool(elements[place], constants, tier).core
            arrays[place][:] = core[-1 - visit % len(core)]
        yield tuple(x.reshape(type.static_dims) for x, type in zip(arrays, types, strict=True))


def _product(columns: Sequence[Any]) -> list[Any]:
    rows, combined = np.arange(math.prod(map(len, columns))), []
    for column in columns:
        rows, digits = np.divmod(rows, len(column))
        combined.append(column[digits])
    return combined


def _drawn(element: Type, values: Pool, tier: Tier, rows: int, rng: np.random.Generator) -> Any:
    """A column with each of the pool's values, as far as there is room, and some core and random ones."""
    kind, share = kind_of(element.dtype), rows // 6
    if kind in "iu":
        bits = min(width_of(element), 8 if tier == Tier.MODERATE else 64)
        noise = rng.integers(-(2**63), 2**63, share) >> rng.integers(64 - bits, 64, share)
        random = noise.astype(element.dtype) if not element.odd_width else wrapped(noise, element)
    elif kind == "f":
        random = (rng.standard_normal(share) * 4.0 ** rng.integers(-1, 3, share)).astype(element.dtype)
        random = random[~is_special(random)]
    else:
        random = values.core
    listed = np.resize(rng.permutation(values.rest), rows)
    return rng.permutation(np.concatenate([random, rng.choice(values.core, share), listed])[:rows])
