"""Has XLA compile a JAX function as `jax.jit` would, and traces its passes."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..errors import HloVizError
from ..mlir import meshes
from ..mlir.compilation import DUMP_OPTIONS, Compilation
from ..mlir.gpu_cards import CARDS, require_plugin
from ..mlir.jit_call import lower_call
from ..mlir.large_constants import constants_over
from ..rewrite import Trace
from ..rewrite.snapshot import Snapshot
from ..rewrite.whole_module import trace_snapshots
from . import xla_launches
from .jit_arguments import with_arguments_of
from .jit_constants import MOST_PRINTED
from .jit_devices import on_mesh
from .jit_dumps import dumped
from .jit_executable import JitExecutable

_NO_STEPS = "No steps: XLA's passes left this program as it was."
_NO_CARD = "Compiled for an {} with no card and no autotuning, so a real one may get other kernels."


@dataclass(frozen=True, kw_only=True)
class Xla:
    """The XLA compiler. `options` are added to a jitted function's own `compiler_options`.

    `target` is "cpu", "h100" or "a100", and needs no card. `mesh`, such as `{"rows": 4}`, compiles for up to
    64 devices, which this process need not have.
    """

    target: str = "cpu"
    mesh: Mapping[str, int] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.target not in ("cpu", *CARDS):
            raise HloVizError(f"there is no target {self.target!r}: there are cpu, {', '.join(CARDS)}")
        if self.mesh is not None:
            meshes.abstract_mesh(self.mesh)
        if not isinstance(self.options, Mapping) or not all(isinstance(name, str) for name in self.options):
            example = '{"xla_disable_hlo_passes": "fusion"}'
            raise HloVizError(f"options must be a dict of XLA's options by name, such as {example}")
        if dumping := [name for name in self.options if name.startswith(DUMP_OPTIONS)]:
            raise HloVizError(
                f"a trace makes its own dumps, so it can't take {dumping[0]}. To keep XLA's dumps, give that "
                "option to jax.jit, and open the folder with viz.load_trace"
            )

    @property
    def abstract_mesh(self) -> Any:
        """The mesh as JAX's `AbstractMesh`, for a `NamedSharding` or a `shard_map` that wants one."""
        if self.mesh is None:
            raise HloVizError('this Xla has one device: give it a mesh, as in viz.Xla(mesh={"rows": 4})')
        return meshes.abstract_mesh(self.mesh)

    def shard(self, arrays: Any, spec: Any) -> Any:
        """An array, or a pytree of them, as an argument of `trace` that a `PartitionSpec` splits.

        A pytree takes one spec, or a pytree of specs, and an array may be a `jax.ShapeDtypeStruct`. The
        spec's axes must divide the dimensions that they split. XLA chooses how to split any other argument.
        """
        return meshes.shard(arrays, spec, self.abstract_mesh)

    def trace(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Trace:
        """What XLA's passes do to a JAX function as jit compiles it: a step for each change.

        The arguments are those of `from_jax`. A jitted function keeps its `compiler_options`, shardings,
        donation and static arguments. For the CPU, `viz.check` ends by running the real executable.

        XLA runs in a second process, which Ctrl-C stops and from which any card is hidden. It uses no
        compilation cache, and its dumps are deleted once they are read. A pass that runs a pipeline, as
        `spmd-partitioning` does, has a step for its own work, and the inner passes have theirs.
        """
        card = CARDS.get(self.target)
        mesh = self.abstract_mesh if self.mesh else None
        if mesh:
            meshes.require_mesh((args, kwargs), mesh)
        if card:
            require_plugin(self.target)
        platform = "cuda" if card else "cpu"
        call = lower_call(
            function, args, kwargs, "trace_xla", keep_unused=False, mesh=mesh, platform=platform
        )
        compilation = Compilation.of(call, self.options)
        large_constants = constants_over(MOST_PRINTED, call.lowered.compiler_ir().operation)
        has_large_constants = next(large_constants, None) is not None
        with dumped(compilation, has_large_constants, self.target) as (snapshots, notes, shardings):
            if compilation.devices > 1:
                named = meshes.mesh_of(call.lowered.compiler_ir(), compilation.devices)
                snapshots = on_mesh(named, shardings, snapshots)
            if card:
                snapshots = _with_caveat(_NO_CARD.format(card.name), snapshots)
            trace = trace_snapshots(with_arguments_of(call, snapshots))
        if not trace:
            notes = (_NO_STEPS, *notes)
        if card:
            return replace(trace, notes=(_NO_CARD.format(card.name), *notes))
        return replace(trace, notes=notes, executable=JitExecutable.of(call, compilation))


def _with_caveat(caveat: str, snapshots: Iterator[Snapshot]) -> Iterator[Snapshot]:
    """Puts the caveat in the step of the launches, whose picture travels without the trace's notes."""
    for each in snapshots:
        yield each._replace(actor=f"{caveat} {each.actor}") if each.title == xla_launches.TITLE else each


trace_xla = Xla().trace
