"""Real MLIR passes, jaxlib's or an outside tool's, as steps of a trace."""

from collections.abc import Iterator
from functools import partial

from ..errors import HloVizError
from ..ir import Module
from ..mlir.tools.pipelines import require_in_jaxlib, run_pass, single_passes
from ..mlir.tools.tool import INSTALL_ADVICE, TIMEOUT, Tool, ToolName, find_tool, require_timeout
from ..mlir.tools.tool_passes import anchored, pattern_by_pattern, run_tool_pass
from ..options import advice
from ..rewrite import ModulePass
from ..rewrite.pattern import PartOfPass


def mlir(
    pipeline: str, *, tool: ToolName | None = None, each_pattern: bool = False, timeout: float = TIMEOUT
) -> ModulePass:
    """Real MLIR passes, a step for each, written as for mlir-opt: `"inline,canonicalize,cse"`.

    They are jaxlib's, or those of `tool`, a program like mlir-opt. With that, `each_pattern` gives a
    step for each C++ pattern. A pass that fails, crashes, or runs for more than `timeout` seconds gives
    a failed step.
    """
    if not isinstance(pipeline, str):
        raise HloVizError(f'expected the passes as text, such as "inline,cse", but got {pipeline!r}')
    require_timeout(timeout)
    names = single_passes(pipeline)
    if tool is not None:
        found = find_tool(tool, timeout)
        run = _pattern_steps if each_pattern else run_tool_pass
        runs = [partial(run, found, each) for each in anchored(found, names)]
        return ModulePass(",".join(names), list(zip(names, runs, strict=True)))
    if each_pattern:
        cure = advice("name a program that can, as in {}", "a program like mlir-opt can", tool="mlir-opt")
        raise HloVizError(f"jaxlib can't tell a pass's patterns apart: {cure}; {INSTALL_ADVICE}")
    require_in_jaxlib(names)
    return ModulePass(",".join(names), [(name, partial(run_pass, name, seconds=timeout)) for name in names])


def _pattern_steps(tool: Tool, name: str, module: Module) -> Iterator[PartOfPass]:
    for pattern, after in pattern_by_pattern(tool, name, module):
        if pattern:
            yield PartOfPass(pattern, f"MLIR's {pattern} pattern, with any folds that follow it,", after)
        else:
            yield PartOfPass(name, f"MLIR's {name} pass, by folds or in work that it does as a whole,", after)
