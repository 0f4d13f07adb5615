"""Values on which some ops differ by themselves, and inputs of the function that may bring them about."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...execute.dialects.numbers import kind_of
from ...ir import Value
from ..programs.arrays import Input, bytes_in, fingerprint, is_array
from .values import Number

_FOR_DIFFERENCES, _FOR_EDGES = 12, 6
_PROPOSED_BYTES = 2**25


class Suspect(NamedTuple):
    """Operands on which a step's ops differ by themselves.

    Each of `values` has the number of its argument, or None if it arises inside the ops.

    `before` and `after` are an element of a result on which the two sides then disagree, if that is known.
    """

    values: list[tuple[int | None, Any]]
    is_edge: bool
    before: Any = None
    after: Any = None


def proposals(
    suspects: Sequence[Suspect], sources: Sequence[Value], arguments: Sequence[Value], bases: Sequence[Input]
) -> list[Input]:
    """Inputs that are like `bases`, but hold the suspects' values.

    `sources` are the arguments of the ops on which those were found, and `arguments` the function's.
    """
    if not suspects or not bases:
        return []
    places = {value.id: place for place, value in enumerate(arguments)}
    by_place = [places.get(value.id) for value in sources]
    room = max(_PROPOSED_BYTES // max(bytes_in(bases[0].arguments), 1), 1)
    count = min(room, _FOR_EDGES if all(suspect.is_edge for suspect in suspects) else _FOR_DIFFERENCES)
    guesses = (each for base in bases for one in suspects for each in _guesses(one, by_place, base.arguments))
    return list({fingerprint(each): Input(each) for each in islice(guesses, count)}.values())


def numbers_in(suspects: Sequence[Suspect]) -> list[Number]:
    """A few of the suspects' numbers, as hints for a search."""
    arrays = (x for suspect in suspects[:2] for _, x in suspect.values if kind_of(x.dtype) in "iuf")
    numbers = (number for x in arrays for number in x.flat[:2].tolist())
    return [number for number in numbers if isinstance(number, int) or np.isfinite(number)][:4]


def _guesses(
    suspect: Suspect, by_place: Sequence[int | None], base: Sequence[Any]
) -> Iterator[tuple[Any, ...]]:
    """Arguments like `base` that hold the suspect's values.

    A value that is no argument may be one that was handed down, so it goes to the arguments of its type.
    """
    placed = [(None if n is None else by_place[n], x) for n, x in suspect.values]
    known = {place: x for place, x in placed if place is not None}
    loose = [x for place, x in placed if place is None]
    spare = [n for n, x in enumerate(base) if is_array(x) and n not in known]
    in_order: dict[int, Any] = {}
    for x in loose:
        free = [n for n in spare if base[n].dtype == x.dtype and n not in in_order]
        if free:
            in_order[free[0]] = x
    guesses = [in_order]
    for x in loose[:2]:
        everywhere = {n: x for n in spare if base[n].dtype == x.dtype}
        if len(loose) > 1 or everywhere.keys() != in_order.keys():
            guesses.append(everywhere)
    for guess in guesses:
        chosen = guess | known
        yield tuple(_filled(chosen[n], x) if n in chosen else x for n, x in enumerate(base))


def _filled(values: Any, like: Any) -> Any:
    if values.size == 1:
        return np.full(like.shape, values.flat[0], like.dtype)
    return np.resize(values, like.shape)
