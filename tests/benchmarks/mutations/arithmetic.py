"""Mutants of elementwise rewrites: an operand, a constant, a predicate or a signedness is changed."""

import re
from functools import partial

import numpy as np

import hlo_viz as viz

from .mutant import Mutant

KINDS = ("arithmetic", "arithmetic in a loop")
SAMPLES = 2**18
# Each side is ops in the form `result = name operands`. W is the width, and a number is a constant.
INTEGER_RULES = [
    ("r = muli x 8", "r = shli x 3"),
    ("r = remui x 16", "r = andi x 15"),
    ("r = divui x 4", "r = shrui x 2"),
    ("r = divsi x 4", "s = shrsi x W-1; b = andi s 3; t = addi x b; r = shrsi t 2"),
    ("r = remsi x 8", "q = divsi x 8; m = muli q 8; r = subi x m"),
    ("r = maxsi x y", "c = sgt x y; r = select c x y"),
    ("r = minui x y", "c = ult x y; r = select c x y"),
    ("l = maxsi x -5; r = minsi l 100", "c = slt x -5; d = sgt x 100; h = select d 100 x; r = select c -5 h"),
    (
        "a = sge x 10; b = slt x 50; c = and a b; r = select c x y",
        "t = subi x 10; c = ult t 40; r = select c x y",
    ),
    ("n = subi 0 x; r = maxsi x n", "s = shrsi x W-1; t = xori x s; r = subi t s"),
    ("r = addi x y", "a = andi x y; o = xori x y; d = shli a 1; r = addi o d"),
    ("c = ugt x y; d = subi x y; r = select c d 0", "m = maxui x y; r = subi m y"),
    ("s = addi x y; c = ult s x; r = select c -1 s", "n = xori x -1; m = minui y n; r = addi x m"),
    ("c = eq x 77; r = select c y x", "d = xori x 77; c = ne d 0; r = select c x y"),
    ("c = sle x y; r = select c 1 0", "c = sgt x y; r = select c 0 1"),
    ("r = floordivsi x 8", "r = shrsi x 3"),
    ("r = ceildivui x 4", "q = shrui x 2; m = andi x 3; c = ne m 0; e = select c 1 0; r = addi q e"),
]
FLOAT_RULES = [
    ("r = divf x 4.0", "r = mulf x 0.25"),
    ("r = mulf x 2.0", "r = addf x x"),
    ("r = maximumf x y", "c = ogt x y; r = select c x y"),
    (
        "l = maximumf x 0.0; r = minimumf l 6.0",
        "c = olt x 0.0; d = ogt x 6.0; h = select d 6.0 x; r = select c 0.0 h",
    ),
    ("c = olt x y; r = select c 1.0 3.0", "c = uge x y; r = select c 3.0 1.0"),
    ("c = oge x 1000.0; r = select c y x", "c = olt x 1000.0; r = select c x y"),
    ("a = mulf x 3.0; b = mulf y 3.0; r = addf a b", "s = addf x y; r = mulf s 3.0"),
]
SIGNED, UNSIGNED = ["slt", "sle", "sgt", "sge"], ["ult", "ule", "ugt", "uge"]
OTHER_SIGN = {"s": "u", "u": "s"}
PREDICATES = [*SIGNED, *UNSIGNED, "eq", "ne"]
FLOAT_PREDICATES = ["olt", "ole", "ogt", "oge", "oeq", "one"]


def ops_of(side):
    return [op.replace("=", "").split() for op in side.split(";")]


def is_float_comparison(name, element):
    return element[0] == "f" and len(name) == 3


def mutated(ops, element, rng):
    """The ops with one operand, constant, predicate or signedness changed."""
    while True:
        changed = [list(op) for op in ops]
        line = rng.randrange(len(ops))
        op, kind = changed[line], rng.choice(["operand", "constant", "predicate", "signedness"])
        place = rng.randrange(3 if op[1] == "select" else 2, len(op))
        if kind == "operand":
            numbers = [
                o[0] for o in ops[:line] if o[1] not in PREDICATES and not is_float_comparison(o[1], element)
            ]
            op[place] = rng.choice(["x", "y", *numbers])
        elif kind == "constant" and not op[place].isalpha():
            op[place] = rng.choice(["{}+1", "{}-1", "-({})", "2*({})"]).format(op[place])
        elif kind == "predicate" and (op[1] in PREDICATES or is_float_comparison(op[1], element)):
            op[1] = rng.choice(FLOAT_PREDICATES if element[0] == "f" else PREDICATES)
        elif kind == "signedness" and element[0] == "i":
            op[1] = re.sub(r"^[su](?=[lg][te]$)|[su](?=i$)", lambda m: OTHER_SIGN[m[0]], op[1])
        if changed != ops:
            return changed


def program(ops, element, length=None, in_a_loop=False):
    """The ops as text. A loop of one round keeps the checker from using lanes, and from the solver."""
    type = f"tensor<{length}x{element}>" if length else element
    flag, lines = type.replace(element, "i1"), []
    for result, name, *operands in ops:
        for place, operand in enumerate(operands):
            if not operand.isalpha():
                number = eval(operand, {"W": int(element[1:])})
                number = number if element[0] == "f" else np.array(number).astype(f"int{element[1:]}")
                operands[place] = f"{result}{place}"
                lines.append(
                    f"%{result}{place} = arith.constant {f'dense<{number}>' if length else number} : {type}"
                )
        listed = ", ".join(f"%{operand}" for operand in operands)
        if name in PREDICATES or is_float_comparison(name, element):
            lines.append(f"%{result} = arith.cmp{element[0]} {name}, {listed} : {type}")
        else:
            types = {"select": f"{flag}, {type}", "and": flag}.get(name, type)
            lines.append(f"%{result} = arith.{'andi' if name == 'and' else name} {listed} : {types}")
    if in_a_loop:
        bounds = ["%zero = arith.constant 0 : index", "%one = arith.constant 1 : index"]
        loop = f"%last = scf.for %round = %zero to %one step %one iter_args(%unused = %x) -> ({type}) {{"
        lines = [*bounds, loop, *lines, f"scf.yield %r : {type} }}"]
    head = f"func.func @main(%x: {type}, %y: {type}) -> {type} {{"
    return viz.parse("\n".join([head, *lines, f"return {'%last' if in_a_loop else '%r'} : {type} }}"]))


def is_real(before, after, element):
    """Whether the mutant differs, by brute force: on all pairs at 8 bits, and on many at full width."""
    rng = np.random.default_rng(0)
    grid = np.indices((256, 256)).reshape(2, -1) - 128
    if element[0] == "f":
        spread = rng.standard_normal((2, SAMPLES)) * 10.0 ** rng.integers(-3, 6, (2, SAMPLES))
        trials = {element: np.hstack([grid / 2, grid * 20.0, spread]).astype(f"float{element[1:]}")}
    else:
        spread = rng.integers(-(2**63), 2**63, (2, SAMPLES)) >> rng.integers(64, size=(2, SAMPLES))
        trials = {"i8": grid.astype("int8"), element: np.hstack([grid, spread]).astype(f"int{element[1:]}")}
    for each, (x, y) in trials.items():
        (a,), (b,) = (viz.run(program(ops, each, len(x)), x, y) for ops in (before, after))
        if not (
            np.allclose(a, b, 1e-3, 1e-6 * np.maximum(abs(x), abs(y))) if each[0] == "f" else (a == b).all()
        ):
            return True
    return False


def mutant(kind, rng):
    rule = rng.choice(INTEGER_RULES + FLOAT_RULES)
    element = rng.choice(["f32", "f64"] if rule in FLOAT_RULES else ["i16", "i32", "i64"])
    before, right = map(ops_of, rule)
    after, length = mutated(right, element, rng), rng.choice([None, 4])
    modules = (program(ops, element, length, kind == "arithmetic in a loop") for ops in (before, after))
    return Mutant(*modules, partial(is_real, before, after, element))


def right_rewrites():
    for rules, element in (INTEGER_RULES, "i32"), (FLOAT_RULES, "f32"):
        for rule in rules:
            for in_a_loop in False, True:
                yield [program(ops_of(side), element, 4, in_a_loop) for side in rule]
