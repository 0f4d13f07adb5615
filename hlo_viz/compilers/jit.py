"""Has XLA compile a JAX function as `jax.jit` would, and traces its passes."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import HloVizError
from ..ir import Module
from ..mlir import machine_code
from ..mlir.compilation import Compilation
from ..mlir.eager import EagerFunction
from ..mlir.hlo.reader import HloReader
from ..mlir.jit_call import lower_call
from ..mlir.xla import CrashGuard
from ..rewrite import Trace
from ..rewrite.whole_module import trace_snapshots
from .jit_executable import JitExecutable
from .xla import snapshots_of
from .xla_dumps import modules_at


@dataclass(frozen=True, kw_only=True)
class Xla:
    """The XLA compiler. `options` are added to a jitted function's own `compiler_options`."""

    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.options, Mapping) or not all(isinstance(name, str) for name in self.options):
            example = '{"xla_disable_hlo_passes": "fusion"}'
            raise HloVizError(f"options must be a dict of XLA's options by name, such as {example}")

    def trace(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
        """What XLA's passes do to a JAX function as jit compiles it for the CPU: a step for each change.

        The arguments are those of `from_jax`. `viz.check` ends by running the real executable.
        """
        call = lower_call(function, args, kwargs, "trace_xla", keep_unused=True)
        compilation = Compilation.of(call, self.options)
        with tempfile.TemporaryDirectory(prefix="hlo_viz_") as folder:
            dumping = {
                "xla_dump_to": folder,
                "xla_dump_hlo_pass_re": ".*",
                "xla_dump_large_constants": True,
                "xla_dump_hlo_as_text": True,
            }
            CrashGuard().run(machine_code.load, compilation, dumping)
            # Any later ones are small modules that XLA compiled along the way.
            snapshots = snapshots_of(modules_at(Path(folder))[0].dumps, HloReader())
            trace = trace_snapshots(
                each._replace(module=call.attached_to(each.module))
                if isinstance(each.module, Module)
                else each
                for each in snapshots
            )
        eager = EagerFunction(call) if call.is_concrete else None
        return replace(trace, executable=JitExecutable(call.name, compilation, eager))


trace_xla = Xla().trace
