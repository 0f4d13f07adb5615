"""The machine code of a traced JAX function, which runs in the worker process."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import HloVizError
from ..mlir import machine_code
from ..mlir.compilation import Compilation
from ..mlir.eager import EagerFunction
from ..mlir.xla import CrashGuard, without_key_type
from ..rewrite.executable import EagerRun


@dataclass(frozen=True, eq=False)
class JitExecutable:
    """`name` is the function's. `eager` is None if it was traced with shapes alone."""

    name: str
    compilation: Compilation = field(repr=False)
    eager: EagerFunction | None = field(repr=False)
    _guard: CrashGuard = field(default_factory=CrashGuard, init=False, repr=False)

    @property
    def has_function(self) -> bool:
        return self.eager is not None

    def __call__(self, *arrays: Any) -> Sequence[Any]:
        taken = [np.asarray(without_key_type(x)) for x in arrays]
        results = self._guard.run(machine_code.run_if_loaded, self.compilation.key, taken)
        if results is None:
            return self._guard.run(machine_code.load_and_run, self.compilation, taken)
        return results

    def run_eagerly(self, arrays: Sequence[Any]) -> EagerRun:
        if self.eager is None:
            raise HloVizError(f"{self.name} was traced with shapes, and not with arrays")
        return EagerRun(*self.eager.run(arrays))

    def without(self, pass_name: str) -> JitExecutable:
        return replace(self, compilation=self.compilation.without(pass_name))

    def line_without(self, pass_name: str) -> str:
        options = self.compilation.without(pass_name).options
        entries = ", ".join(f"{_literal(name)}: {_literal(value)}" for name, value in options.items())
        return f"jax.jit({self.name if self.name.isidentifier() else 'f'}, compiler_options={{{entries}}})"


def _literal(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
