"""Seeded programs in MLIR's own dialects, with their inputs. None has undefined behaviour."""

from . import loops, scalars, tensors, tosa, vectors
from .case import PRINTERS, Case

FAMILIES = {
    "scalars": scalars.WRITERS,
    "loops": loops.WRITERS,
    "tensors": tensors.WRITERS,
    "vectors": vectors.WRITERS,
    "tosa": tosa.WRITERS,
}


def cases_of(family, rounds, seed):
    """`rounds` cases from each of the family's writers."""
    cases = []
    for write in FAMILIES[family] * rounds:
        case = Case(f"{write.__name__}_{len(cases)}", [seed, len(cases)])
        write(case)
        cases.append(case)
    return cases


def program_of(cases):
    """One module whose @main runs every case, so that a tool starts only once."""
    calls = "\n".join(f"func.call @run_{case.name}() : () -> ()" for case in cases)
    return "\n".join([PRINTERS, *map(str, cases), f"func.func @main() {{\n{calls}\nreturn\n}}"])
