"""Seeded programs of `arith` ops on two bytes, and what MLIR's documentation says they compute.

The meaning here shares no code with the interpreter, the hazards or the encodings, so it can judge them.
"""

from typing import NamedTuple

import numpy as np

PLAIN = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minui"]
RISKY = ["divsi", "divui", "remsi", "remui", "shli", "shrui", "shrsi", "addi nsw", "subi nuw", "muli nsw"]
CONSTANTS = {"zero": 0, "one": 1, "minus": -1, "seven": 7, "eight": 8, "least": -128}
PREDICATES = {"eq": np.equal, "ne": np.not_equal, "slt": np.less, "sgt": np.greater}
ALL_PAIRS = np.indices((256, 256)).reshape(2, -1) - 128


class Line(NamedTuple):
    """One op of a program, whose `name` may end in a flag. With a predicate it is `a <pred> b ? c : d`."""

    name: str
    operands: tuple


def random_lines(rng, count):
    names, lines = ["x", "y"], []
    for number in range(count):
        name = rng.choice([rng.choice(PLAIN), rng.choice(RISKY), rng.choice(list(PREDICATES))])
        operands = [names[-1], *(rng.choice([*names, rng.choice(list(CONSTANTS))]) for _ in range(3))]
        lines.append(Line(name, tuple(operands if name in PREDICATES else operands[:2])))
        names.append(f"v{number}")
    return lines


def mutant(rng, lines):
    """The program with one line changed: in a flag, in an operand, or to another op."""
    place = rng.randrange(len(lines))
    name, operands = lines[place]
    change = rng.choice(["flag", "flag", "operand", "swap", "op"])
    if change == "flag" and name.split()[0] in ("addi", "subi", "muli", "shli"):
        name = rng.choice([name.split()[0] + flag for flag in ("", " nsw", " nuw")])
    elif change == "op":
        name = rng.choice(list(PREDICATES) if name in PREDICATES else PLAIN + RISKY)
    elif change == "swap":
        operands = (operands[1], operands[0], *operands[2:])
    else:
        operands = (*operands[:-1], rng.choice(["x", "y", *CONSTANTS]))
    return [*lines[:place], Line(name, operands), *lines[place + 1 :]]


def body_of(lines):
    text = [f"%{name} = arith.constant {number} : i8" for name, number in CONSTANTS.items()]
    for number, (name, operands) in enumerate(lines):
        a, b, *choices = (f"%{operand}" for operand in operands)
        if name in PREDICATES:
            text.append(f"%c{number} = arith.cmpi {name}, {a}, {b} : i8")
            text.append(f"%v{number} = arith.select %c{number}, {', '.join(choices)} : i8")
        else:
            name, _, flag = name.partition(" ")
            text.append(f"%v{number} = arith.{name} {a}, {b} {f'overflow<{flag}>' if flag else ''} : i8")
    return "\n".join(text)


def text_of(lines):
    return f"func.func @main(%x: i8, %y: i8) -> i8 {{\n{body_of(lines)}\nreturn %v{len(lines) - 1} : i8 }}"


def meaning(lines, x, y):
    """For each input: the result, whether it is poison, and whether the run is undefined."""
    clean = np.zeros(np.shape(x), bool)
    values = {"x": (x, clean), "y": (y, clean), **{n: (x * 0 + c, clean) for n, c in CONSTANTS.items()}}
    fails = clean
    for number, (name, operands) in enumerate(lines):
        (a, poison_a), (b, poison_b), *choices = (values[operand] for operand in operands)
        poison, (name, _, flag) = poison_a | poison_b, name.partition(" ")
        if name in PREDICATES:
            holds = PREDICATES[name](a, b)
            exact, poison = (np.where(holds, *pair) for pair in zip(*choices, strict=True))
            poison = poison | poison_a | poison_b
        else:
            is_unsigned = name.endswith("ui") or flag == "nuw"
            exact = _exact(name, *((a % 256, b % 256) if is_unsigned else (a, b)))
            if name.startswith(("div", "rem")):
                fails = fails | (b == 0) | poison_b | (name.endswith("si") & (a == -128) & (b == -1))
            if name.startswith("sh"):
                poison = poison | (b % 256 > 7)
            if flag:
                poison = (
                    poison | (exact < (0 if is_unsigned else -128)) | (exact > (255 if is_unsigned else 127))
                )
        values[f"v{number}"] = (exact + 128) % 256 - 128, poison
    return (*values[f"v{len(lines) - 1}"], fails)


def _exact(name, a, b):
    divisor = np.where(b == 0, 1, b)
    quotient = np.trunc(a / divisor).astype(int)
    by_name = {
        **{"addi": a + b, "subi": a - b, "muli": a * b, "andi": a & b, "ori": a | b, "xori": a ^ b},
        **{"maxsi": np.maximum(a, b), "minui": np.minimum(a, b), "shli": a << b % 8},
        **dict.fromkeys(("shrui", "shrsi"), a >> b % 8),
        **dict.fromkeys(("divsi", "divui"), quotient),
        **dict.fromkeys(("remsi", "remui"), a - quotient * divisor),
    }
    return by_name[name]


def goes_wrong(before, after, x, y):
    """For each input: whether `before` has a defined result, which `after` does not give."""
    (old, old_poison, old_fails), (new, new_poison, new_fails) = (meaning(s, x, y) for s in (before, after))
    return ~old_fails & (new_fails | (~old_poison & (new_poison | (old != new))))
