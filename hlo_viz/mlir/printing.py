"""Verifying and pretty-printing, both by real MLIR."""

import re

from jax.extend.mlir import ir

from ..ir import Module
from ..ir.generic import to_generic
from .context import new_context


def to_text(module: Module) -> str:
    """MLIR's own rendering. Like MLIR, it falls back to generic form for a module that does not verify."""
    generic = to_generic(module)
    with new_context():
        try:
            return str(ir.Module.parse(generic))
        except ir.MLIRError:
            return generic


def verify(*modules: Module) -> list[str | None]:
    """For each module, the verifier's complaint, or None if it has none."""
    with new_context():
        return [_complaint(module) for module in modules]


def _complaint(module: Module) -> str | None:
    try:
        ir.Module.parse(to_generic(module))
    except ir.MLIRError as error:
        return re.sub(r"\s+", " ", str(error.error_diagnostics[0].message))
    return None
