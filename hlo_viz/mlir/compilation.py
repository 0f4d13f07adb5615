"""The compilation that `jax.jit` asks of XLA, as data that the worker process can carry out."""

from __future__ import annotations

import io
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import numpy as np
from jax.extend import backend
from jax.extend.mlir import ir

from .jit_call import JitCall

DISABLED_PASSES = "xla_disable_hlo_passes"
DUMP_OPTIONS = "xla_dump_"
# The name goes into that of each dump, with a pipeline's and two passes'.
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Compilation:
    """One program with XLA's settings for it.

    `code` is StableHLO as bytecode. `options` are jit's `compiler_options`. `defaults` is XLA's
    CompileOptions, with all that JAX's configuration and XLA_FLAGS set in this process. `key` names the
    compilation in the worker.
    """

    code: bytes = field(repr=False)
    defaults: Any
    options: Mapping[str, Any]
    devices: int
    key: str = field(default_factory=lambda: uuid4().hex)

    @staticmethod
    def of(call: JitCall, options: Mapping[str, Any]) -> Compilation:
        """The compilation of a call, with `options` added to the function's own."""
        settings, module = call.settings, call.lowered.compiler_ir()
        merged = _merged(settings.options, options)
        own = {name: value for name, value in merged.items() if not name.startswith(DUMP_OPTIONS)}
        assignment = np.arange(settings.devices).reshape(1, -1)
        defaults = backend.get_compile_options(1, settings.devices, assignment, own, detailed_logging=False)
        build = defaults.executable_build_options
        build.allow_spmd_sharding_propagation_to_parameters = settings.free_arguments
        build.allow_spmd_sharding_propagation_to_output = settings.free_results
        return Compilation(_bytecode(module), defaults, merged, settings.devices)

    def without(self, pass_name: str) -> Compilation:
        """The same compilation with one more pass turned off."""
        # The option takes the place of what XLA_FLAGS turned off.
        flagged = self.defaults.executable_build_options.debug_options.xla_disable_hlo_passes
        options = _merged(_merged({DISABLED_PASSES: flagged}, self.options), {DISABLED_PASSES: pass_name})
        return replace(self, options=options, key=uuid4().hex)


def _bytecode(module: Any) -> bytes:
    operation, code = module.operation, io.BytesIO()
    name = operation.attributes["sym_name"].value
    if len(name.encode()) > _LONGEST_NAME:
        operation = operation.clone(ip=False)
        shortened = name.encode()[:_LONGEST_NAME].decode(errors="ignore")
        operation.attributes["sym_name"] = ir.StringAttr.get(shortened, module.context)
    operation.write_bytecode(code)
    return code.getvalue()


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of options in one. The second's win, but a pass that either turns off stays off."""
    merged = {**first, **second}
    names = ",".join(str(each.get(DISABLED_PASSES, "")) for each in (first, second)).split(",")
    merged[DISABLED_PASSES] = ",".join(dict.fromkeys(filter(None, names)))
    if not merged[DISABLED_PASSES]:
        del merged[DISABLED_PASSES]
    return merged
