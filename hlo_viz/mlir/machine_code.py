"""Jobs for the worker process: it carries out a `Compilation`, keeps the machine code and runs it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxlib import xla_client
from numpy.typing import NDArray

from ..errors import HloVizError
from ..ir.devices import Sharding
from .compilation import DISABLED_PASSES, Compilation
from .jax_internals import sharding_over
from .xla import compile_here, cpu_devices

# Each holds its program's constants.
_KEPT = 4
_loaded: OrderedDict[str, "_MachineCode"] = OrderedDict()


class Shardings(NamedTuple):
    """How a compiled program's arguments and results are split, as XLA writes it."""

    arguments: list[str]
    results: list[str]


class _MachineCode:
    def __init__(self, compilation: Compilation, dumping: Mapping[str, Any]) -> None:
        self._devices = cpu_devices(compilation.devices)
        self._compiled = compile_here(compilation.code, self._devices, options_of(compilation, dumping))
        self.shardings = shardings_of(self._compiled)

    def __call__(self, arrays: Sequence[Any]) -> list[NDArray[Any]]:
        with jax.enable_x64(True):
            if len(self._devices) > 1:
                return self._run_on_many(arrays)
            results = self._compiled.execute([jax.device_put(x, self._devices[0]) for x in arrays])
            return [np.array(result) for result in results]

    def _run_on_many(self, arrays: Sequence[Any]) -> list[NDArray[Any]]:
        splits = [sharding_over(self._devices, x) for x in self._compiled.get_parameter_shardings() or ()]
        inputs = [
            jax.make_array_from_callback(x.shape, split, x.__getitem__)
            for x, split in zip(arrays, splits, strict=True)
        ]
        results = self._compiled.execute_sharded(inputs).disassemble_into_single_device_arrays()
        wholes = []
        for text, shards in zip(self.shardings.results, results, strict=True):
            if not (sharding := Sharding.parse(text, len(self._devices))):
                raise HloVizError(f"a result has the sharding {text}, whose parts can't be joined")
            wholes.append(sharding.join([np.asarray(shard) for shard in shards]))
        return wholes


def options_of(compilation: Compilation, more: Mapping[str, Any]) -> Any:
    """XLA's CompileOptions, in which `more` has the last word."""
    options = deepcopy(compilation.defaults)
    overrides = {**dict(options.env_option_overrides), **more}
    if disabled := compilation.options.get(DISABLED_PASSES):
        overrides[DISABLED_PASSES] = disabled
    options.env_option_overrides = list(overrides.items())
    return options


def shardings_of(compiled: Any) -> Shardings:
    def as_text(protos: Any) -> list[str]:
        return [str(xla_client.HloSharding.from_proto(proto)) for proto in protos or ()]

    return Shardings(as_text(compiled.get_parameter_shardings()), as_text(compiled.get_output_shardings()))


def load(compilation: Compilation, dumping: Mapping[str, Any]) -> Shardings:
    """Compiles a program and keeps its machine code. `dumping` are more of XLA's options."""
    _loaded[compilation.key] = _MachineCode(compilation, dumping)
    if len(_loaded) > _KEPT:
        _loaded.popitem(last=False)
    return _loaded[compilation.key].shardings


def run_if_loaded(key: str, arrays: Sequence[Any]) -> list[NDArray[Any]] | None:
    """Runs machine code that is still kept, or gives None. That spares sending a model's weights again."""
    if key not in _loaded:
        return None
    _loaded.move_to_end(key)
    return _loaded[key](arrays)


def load_for_running(compilation: Compilation) -> None:
    if compilation.key not in _loaded:
        # XLA_FLAGS may ask for dumps, but not of this.
        load(compilation, {"xla_enable_dumping": False})


def load_and_run(compilation: Compilation, arrays: Sequence[Any]) -> list[NDArray[Any]]:
    load_for_running(compilation)
    return _loaded[compilation.key](arrays)
