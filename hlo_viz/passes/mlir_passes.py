"""Real MLIR passes, jaxlib's or an outside tool's, as steps of a trace."""

from collections.abc import Iterator
from functools import partial

from ..errors import HloVizError
from ..ir import Module
from ..mlir.tools.pipelines import require_in_jaxlib, run_pass, single_passes
from ..mlir.tools.tool import INSTALL_ADVICE, TIMEOUT, Tool, ToolName, find_tool, require_timeout
from ..mlir.tools.tool_passes import ToolPass, pattern_by_pattern, run_tool_pass, tool_passes
from ..options import advice
from ..rewrite import ModulePass
from ..rewrite.matching.renumbering import Renumbering
from ..rewrite.pass_run import PassRun
from ..rewrite.snapshot import Snapshot


def mlir(
    pipeline: str, *, tool: ToolName | None = None, each_pattern: bool = False, timeout: float = TIMEOUT
) -> ModulePass:
    """Real MLIR passes, a step for each, written as for mlir-opt: `"inline,canonicalize,cse"`.

    They are jaxlib's, or those of `tool`: the name or path of a program like mlir-opt, or a list of that and
    flags for every run. Options and nesting work, as in `"func.func(cse),canonicalize{max-iterations=1}"`,
    but a pass on functions needs no nesting. What `transform-preload-library` loads is there for the later
    passes. If the tool has no StableHLO, it carries those ops through unchanged.

    A pass that fails, crashes, or runs for more than `timeout` seconds gives a failed step. In jaxlib 0.10.2,
    `mhlo-collapse-elementwise-map` crashes on a body with a constant, and `inline` on a lowered FFT.

    With a tool, `each_pattern` gives a step for each C++ pattern, which holds the folds that follow it too.
    It searches with MLIR's debug counter, at a few runs of the tool for each step, and works with release
    builds. A step keeps the pass's name for folds that need no pattern, for a pass without patterns such as
    `cse`, for most of a conversion, which fails if it is stopped early, and for all that follows a pass's
    200th pattern.
    """
    if not isinstance(pipeline, str):
        raise HloVizError(f'expected the passes as text, such as "inline,cse", but got {pipeline!r}')
    require_timeout(timeout)
    names = single_passes(pipeline)
    if tool is not None:
        found = find_tool(tool, timeout)
        run = _pattern_steps if each_pattern else _tool_step
        passes = list(zip(names, tool_passes(found, names), strict=True))
        transforms = [(name, partial(run, found, each)) for name, each in passes]
        runs = {name: PassRun("tool", each.pipeline, found.command, timeout) for name, each in passes}
        return ModulePass(",".join(names), transforms, runs)
    if each_pattern:
        cure = advice("name a program that can, as in {}", "a program like mlir-opt can", tool="mlir-opt")
        raise HloVizError(f"jaxlib can't tell a pass's patterns apart: {cure}; {INSTALL_ADVICE}")
    require_in_jaxlib(names)
    runs = {name: PassRun("jaxlib", name, seconds=timeout) for name in names}
    return ModulePass(",".join(names), [(name, partial(_jaxlib_step, name, timeout)) for name in names], runs)


def _jaxlib_step(name: str, seconds: float, module: Module) -> Iterator[Snapshot]:
    yield Snapshot(name, run_pass(name, module, seconds), actor=f"MLIR's {name} pass")


def _tool_step(tool: Tool, each: ToolPass, module: Module) -> Iterator[Snapshot]:
    yield Snapshot(each.name, run_tool_pass(tool, each, module), actor=f"MLIR's {each.name} pass")


def _pattern_steps(tool: Tool, each: ToolPass, module: Module) -> Iterator[Snapshot]:
    for pattern, tagged in pattern_by_pattern(tool, each, module):
        # Each is a run from the pass's start, so its tags give names and sources, and not the step's ids.
        after, _ = Renumbering(module).follow(tagged)
        if pattern:
            actor = f"MLIR's {pattern} pattern, with any folds that follow it,"
        else:
            actor = f"MLIR's {each.name} pass, by folds or in work that it does as a whole,"
        yield Snapshot(pattern or each.name, after, actor=actor)
