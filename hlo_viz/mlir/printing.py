"""Verifying and pretty-printing, both by real MLIR."""

import re

from jax.extend.mlir import ir

from ..ir import Module
from ..ir.generic import to_generic
from .context import context_for
from .reading.diagnostics import first_message, position_of


def to_text(module: Module) -> str:
    """MLIR's own rendering. Like MLIR, it falls back to generic form for a module that does not verify."""
    generic = to_generic(module)
    with context_for(generic):
        try:
            return str(ir.Module.parse(generic))
        except ir.MLIRError:
            return generic


def verify(*modules: Module) -> list[str | None]:
    """For each module, the verifier's complaint, or None if it has none."""
    return [_complaint(to_generic(module, resources=False)) for module in modules]


def blamed_op(module: Module) -> int | None:
    """The id of the op that MLIR refuses, if it refuses one and says which."""
    generic = to_generic(module, tag_ids=True, resources=False)
    with context_for(generic):
        try:
            ir.Module.parse(generic)
        except ir.MLIRError as error:
            # The verifier names the op's tag. The parser names a line, which a tag ends.
            places = "".join(str(each.location) for each in error.error_diagnostics[:1])
            if position := position_of(error):
                places = generic.split("\n")[position[0] - 1]
            tag = re.search(r'loc\("__(\d+)"\)$', places)
            return int(tag[1]) if tag else None
    return None


def _complaint(generic: str) -> str | None:
    with context_for(generic):
        try:
            ir.Module.parse(generic)
        except ir.MLIRError as error:
            return first_message(error)
    return None
