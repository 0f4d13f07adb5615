"""From text or a file to a Module."""

import os
from pathlib import Path

from jax.extend.mlir import ir

from ..errors import HloVizError
from ..ir import Module
from .context import generic_text, new_context
from .lifting import lift
from .naming import Source


def read_text(text: str, filename: str) -> Module:
    with new_context():
        try:
            generic = generic_text(ir.Module.parse(text))
        except ir.MLIRError as error:
            raise HloVizError(f"{filename}: {error}") from None
    return lift(generic, Source(text, filename))[0]


def parse(text: str) -> Module:
    """Read MLIR, in custom or generic syntax."""
    return read_text(text, "<text>")


def load(path: str | os.PathLike[str]) -> Module:
    """Read a file of MLIR."""
    return read_text(Path(path).read_text(encoding="utf-8-sig"), str(path))
