"""The bundled example programs."""

from importlib.resources import files

from ..errors import HloVizError
from ..ir import Module
from ..mlir.reading.programs import read_text


def examples() -> list[str]:
    """The names that `example` takes."""
    names = (entry.name for entry in files(__name__).iterdir())
    return sorted(name.removesuffix(".mlir") for name in names if name.endswith(".mlir"))


def example(name: str) -> Module:
    """A small program that shows one rewrite."""
    if name not in examples():
        raise HloVizError(f"there is no example {name!r}; there are: {', '.join(examples())}")
    return read_text((files(__name__) / f"{name}.mlir").read_text(encoding="utf-8"), f"{name}.mlir")
