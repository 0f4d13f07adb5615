"""Mutants of rewrites that move, reduce and store elements."""

import re
from functools import partial

import numpy as np

import hlo_viz as viz
from hlo_viz.ir import Attribute, parse_type, tensor, vector

from .mutant import Mutant
from .rules import RULES, written

# Each kind, and the word that marks its places in a rule. Every store is a place.
KINDS = {
    "a dimension": "«dimension",
    "a permutation": "«permutation",
    "a slice's bounds": "«slice",
    "a reduction's start": "«start",
    "a loop's bounds": "«loop",
    "a dropped or moved store": "memref.store",
}
ELEMENTS, SIZES, TRIALS = ("i32", "f32"), (3, 4, 6), 400
_PLACE = re.compile(r"«(\w+) (.*?)»")
_FRESH = re.compile(r"(%\w+) = (memref.alloc|tensor.empty)\(\) : (\S+)")


def mutant(kind, rng):
    """A random mutant that MLIR's verifier accepts, since any other is no test of the checker."""
    while True:
        rule = rng.choice([rule for rule in RULES if KINDS[kind] in rule.after])
        element = rng.choice(ELEMENTS)
        before, right = written(rule, element, rng.choice(SIZES))
        is_store = KINDS[kind] == "memref.store"
        after = plain(
            with_other_store(right, rng) if is_store else with_other(KINDS[kind], right, element, rng)
        )
        if after == plain(right):
            continue
        try:
            return Mutant(viz.parse(before), viz.parse(after), partial(is_real, before, after))
        except viz.HloVizError:
            continue


def right_rewrites():
    for rule in RULES:
        for element in ELEMENTS:
            yield [viz.parse(plain(side)) for side in written(rule, element, 4)]


def plain(text):
    return _PLACE.sub(r"\2", text)


def with_other(mark, text, element, rng):
    place = rng.choice([each for each in _PLACE.finditer(text) if each[0].startswith(mark)])
    kind, old = place.groups()
    if kind == "dimension":
        new = str(rng.randrange(3))
    elif kind == "permutation":
        new = ", ".join(rng.sample(old.split(", "), old.count(",") + 1))
    elif kind == "start":
        new = str(rng.choice([0, 1, -1, 100, -100, 10**6, -(10**6)])) + (".0" if element == "f32" else "")
    else:
        # Both ends of a slice move, since its type fixes its length.
        shift = rng.choice([-2, -1, 1, 2])
        new = ":".join(str(int(end) + shift) for end in old.split(":"))
    return text[: place.start()] + new + text[place.end() :]


def with_other_store(text, rng):
    """Drops a store, or moves it by a few lines, which may take it into a loop or out of one."""
    lines = text.splitlines()
    place = rng.choice([number for number, line in enumerate(lines) if "memref.store" in line])
    store = lines.pop(place)
    if rng.random() < 0.8:
        lines.insert(max(place + rng.choice([-3, -2, -1, 1, 2, 3, 4, 6]), 0), store)
    return "\n".join(lines)


def outputs(module, inputs):
    """The results, then the arguments as the run leaves them. None if the program fails."""
    arguments = [np.array(x) for x in inputs]
    try:
        return [*viz.run(module, *arguments), *arguments]
    except viz.HloVizError as error:
        assert not getattr(error, "cannot_run", False), error
        return None


def is_real(before, after):
    """Whether the mutant differs, by brute force, with junk in all memory that is new."""
    rng = np.random.default_rng(0)
    for _ in range(4):
        first, second = (viz.parse(_FRESH.sub(partial(_with_junk, rng), text)) for text in (before, after))
        types = [value.type for value in first.functions["main"].regions[0].block.arguments]
        for _ in range(TRIALS // 4):
            inputs = [_drawn(type, rng) for type in types]
            expected, found = outputs(first, inputs), outputs(second, inputs)
            if found is None or not all(map(partial(_agree, inputs), expected, found)):
                return True
    return False


def _with_junk(rng, match):
    name, op, type = match[1], match[2], parse_type(match[3])
    junk = rng.choice([-1, 1]) * rng.integers(1, 10 ** rng.integers(2, 8), type.shape)
    if op == "tensor.empty":
        return f"{name} = arith.constant {Attribute.constant(junk, tensor(type.shape, type.element))}"
    block, corner = vector(type.shape, type.element), ", ".join([f"{name}_at"] * type.rank)
    return f"""{match[0]}
      {name}_at = arith.constant 0 : index
      {name}_junk = arith.constant {Attribute.constant(junk, block)}
      vector.store {name}_junk, {name}[{corner}] : {type}, {block}"""


def _drawn(type, rng):
    """Numbers of one size or of many, of one sign or both, or with many ties."""
    sizes = 10.0 ** rng.integers(-1, 9, type.shape if rng.random() < 0.3 else ())
    numbers = rng.standard_normal(type.shape) * sizes
    forms = [numbers, numbers, abs(numbers) + sizes, -abs(numbers) - sizes, rng.integers(-2, 3, type.shape)]
    return np.asarray(forms[rng.integers(len(forms))]).astype(type.dtype)


def _agree(inputs, a, b):
    if a.dtype.kind != "f":
        return np.array_equal(a, b)
    scale = max(np.abs(x).max() for x in (a, *inputs) if x.dtype.kind == "f")
    return np.allclose(a, b, 1e-3, 1e-5 * scale, equal_nan=True)
