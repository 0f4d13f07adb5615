"""Has XLA compile a JAX function as `jax.jit` would, and traces its passes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import HloVizError
from ..mlir.compilation import DUMP_OPTIONS, Compilation
from ..mlir.jit_call import lower_call
from ..mlir.large_constants import constants_over
from ..rewrite import Trace
from ..rewrite.whole_module import trace_snapshots
from .jit_arguments import with_arguments_of
from .jit_constants import MOST_PRINTED
from .jit_dumps import dumped
from .jit_executable import JitExecutable


@dataclass(frozen=True, kw_only=True)
class Xla:
    """The XLA compiler. `options` are added to a jitted function's own `compiler_options`."""

    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.options, Mapping) or not all(isinstance(name, str) for name in self.options):
            example = '{"xla_disable_hlo_passes": "fusion"}'
            raise HloVizError(f"options must be a dict of XLA's options by name, such as {example}")
        if dumping := [name for name in self.options if name.startswith(DUMP_OPTIONS)]:
            raise HloVizError(
                f"a trace makes its own dumps, so it can't take {dumping[0]}. To keep XLA's dumps, give that "
                "option to jax.jit, and open the folder with viz.load_trace"
            )

    def trace(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
        """What XLA's passes do to a JAX function as jit compiles it for the CPU: a step for each change.

        The arguments are those of `from_jax`. `viz.check` ends by running the real executable.
        """
        call = lower_call(function, args, kwargs, "trace_xla", keep_unused=False)
        compilation = Compilation.of(call, self.options)
        has_large_constants = any(
            True for _ in constants_over(MOST_PRINTED, call.lowered.compiler_ir().operation)
        )
        with dumped(compilation, has_large_constants) as (snapshots, notes):
            trace = trace_snapshots(with_arguments_of(call, snapshots))
        return replace(trace, notes=notes, executable=JitExecutable.of(call, compilation))


trace_xla = Xla().trace
