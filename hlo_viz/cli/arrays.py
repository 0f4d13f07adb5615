"""The arrays that `--input` names."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..execute.arguments import accept_arguments, find_entry
from ..ir import Module


def arrays_for(module: Module, flags: Namespace) -> tuple[Any, ...]:
    """The arrays of `--input`, which are refused here if the program can't take them."""
    arrays = tuple(map(_read, flags.inputs))
    if arrays:
        accept_arguments(find_entry(module, getattr(flags, "entry", None)), arrays)
    return arrays


def _read(name: str) -> Any:
    try:
        with Path(name).expanduser().open("rb") as file:
            return np.lib.format.read_array(file)
    except OSError as error:
        raise HloVizError(f"can't read {name}: {error.strerror}") from None
    except (ValueError, EOFError) as error:
        raise HloVizError(f"{name} is not an array as np.save writes it: {error}") from None
