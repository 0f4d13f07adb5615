"""jaxlib's own MLIR passes, as steps of a trace."""

from functools import partial

from ..errors import HloVizError
from ..mlir.pipelines import run_pass, single_passes
from ..rewrite import ModulePass


def mlir(pipeline: str, *, timeout: float = 60) -> ModulePass:
    """Real MLIR passes, a step for each, written as for mlir-opt: `"inline,canonicalize,cse"`.

    A pass that fails, crashes, or runs for more than `timeout` seconds gives a failed step.
    """
    if not isinstance(pipeline, str):
        raise HloVizError(f'expected the passes as text, such as "inline,cse", but got {pipeline!r}')
    if not isinstance(timeout, int | float) or not 0 < timeout <= 1e6:
        raise HloVizError(f"timeout is a number of seconds above 0 and up to a million, not {timeout!r}")
    names = single_passes(pipeline)
    return ModulePass(",".join(names), [(name, partial(run_pass, name, seconds=timeout)) for name in names])
