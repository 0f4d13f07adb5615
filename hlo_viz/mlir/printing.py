"""Verifying and pretty-printing, both by real MLIR."""

from jax.extend.mlir import ir

from ..ir import Module
from ..ir.generic import to_generic
from .context import context_for
from .reading.diagnostics import first_message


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


def _complaint(generic: str) -> str | None:
    with context_for(generic):
        try:
            ir.Module.parse(generic)
        except ir.MLIRError as error:
            return first_message(error)
    return None
