"""Runs an outside tool's passes, whole or one pattern at a time. Our ids cross it in the ops' locations."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from ...errors import HloVizError
from ...ir import Module
from ...ir.generic import to_generic
from ...progress import with_progress
from .scratch import scratch_folder
from .tagged import TaggedModule
from .tool import Tool, ToolCrash, ToolRefusal

# Each costs a few runs of the tool. What a pass does after so many is one step.
MAX_PATTERN_STEPS = 200

_UNKNOWN = re.compile(r"'(.*)' does not refer to a registered pass")
_ANCHOR = re.compile(r"restricted to '([\w.]+)'")
_ATTEMPT = re.compile(r"begins .*?`apply-pattern pattern: ?(.*?)(?: \(|$)", re.M)
# Clang, GCC and MSVC each spell a namespace with no name in their own way.
_NAMESPACE = re.compile(r"(?:\b\w+|\(anonymous namespace\)|\{anonymous\}|`anonymous[ -]namespace')::")


class ToolPass(NamedTuple):
    """One pass of a tool. `pipeline` runs it by itself, after any that load what it needs."""

    name: str
    pipeline: str


def tool_passes(tool: Tool, names: list[str]) -> list[ToolPass]:
    """The named passes, ready to run. Raises if the tool lacks one of them, or an option."""
    passes: list[ToolPass] = []
    # What these load lives as long as the tool's process, and each pass has a process of its own.
    loaders: list[str] = []
    for name in _all_anchored(tool, names):
        passes.append(ToolPass(name, ",".join([*loaders, name])))
        if name.startswith("transform-preload-library"):
            loaders.append(name)
    return passes


def _all_anchored(tool: Tool, names: list[str]) -> list[str]:
    """Each pass, nested under the ops that it runs on."""
    with suppress(ToolRefusal, ToolCrash):
        tool.output("", _pipeline(",".join(names)))
        return names
    return [_anchored(tool, name) for name in names]


def _anchored(tool: Tool, name: str) -> str:
    try:
        # A pass that crashes on the empty program was set up, and its step will tell of the crash.
        with suppress(ToolCrash):
            tool.output("", _pipeline(name))
    except ToolRefusal as refusal:
        said = str(refusal)
        if unknown := _UNKNOWN.search(said):
            raise HloVizError(
                f"{tool.name} has no pass named {unknown[1]!r}; its --help lists them"
            ) from None
        if not name.endswith(")") and (anchor := _ANCHOR.search(said)):
            return _anchored(tool, f"{anchor[1]}({name})")
        if not name.endswith(")") and re.search("(trying|unable) to schedule", said):
            return f"any({name})"
        # With a position, it is about the empty program, on which a sound pass may well fail.
        if refusal.position is None:
            problem = re.sub(r"^<[\w-]+>: ", "", said)
            raise HloVizError(f"{tool.name} can't set up the pass {name!r}: {problem}") from None
    return name


def run_tool_pass(tool: Tool, each: ToolPass, module: Module) -> Module | TaggedModule:
    """The module after one pass: the very same one, if the pass changed nothing."""
    tagged = to_generic(module, tag_ids=True)
    given, made = _before_and_after(tool, each, tagged)
    return module if made == given else TaggedModule(given, made)


def pattern_by_pattern(
    tool: Tool, each: ToolPass, module: Module
) -> Iterator[tuple[str | None, TaggedModule]]:
    """The module after each pattern that changed it. What no single pattern did has the name None.

    MLIR's debug counter lets a pass make only its first attempts. Most fail, so bisection finds the rest.
    """
    tagged = to_generic(module, tag_ids=True)
    given, made = _before_and_after(tool, each, tagged)
    attempts = _attempts(tool, each, tagged) if made != given else []

    @lru_cache(maxsize=32)
    def after(count: int) -> str | None:
        """The program after so many attempts, or None if the pass gives up there, as a conversion may."""
        counter = f"--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={count}"
        try:
            return tool.generic_text(tagged, _pipeline(each.pipeline), "--mlir-disable-threading", counter)
        except ToolRefusal:
            return None

    def next_change(low: int) -> int | None:
        if after(low) == after(len(attempts)):
            return None
        # The next change is near as a rule, so the steps double before they halve.
        reach = 1
        while low + reach < len(attempts) and after(low + reach) == after(low):
            reach *= 2
        high = min(low + reach, len(attempts))
        return bisect_left(range(high), True, low + reach // 2 + 1, key=lambda n: after(n) != after(low))

    latest = given
    count = 0 if attempts else None
    for _ in with_progress(range(MAX_PATTERN_STEPS + 1), f"Following {each.name}: change"):
        if count is None:
            break
        if (text := after(count)) and text != latest:
            is_alone = count > 0 and after(count - 1) == latest
            yield (attempts[count - 1] if is_alone else None), TaggedModule(given, text)
            latest = text
        count = next_change(count)
    if made != latest or made == given:
        yield None, TaggedModule(given, made)


def _pipeline(name: str) -> str:
    return f"--pass-pipeline=builtin.module({name})"


def _before_and_after(tool: Tool, each: ToolPass, tagged: str) -> tuple[str, str]:
    doing = f"{tool.name} refuses the program before {each.name}"
    try:
        given = tool.generic_text(tagged)
        doing = f"{tool.name}'s {each.name} pass failed"
        return given, tool.generic_text(tagged, _pipeline(each.pipeline))
    except ToolRefusal as refusal:
        raise HloVizError(f"{doing}: {refusal}") from None


def _attempts(tool: Tool, each: ToolPass, tagged: str) -> list[str]:
    """The name of the pattern in each attempt that the pass makes."""
    with scratch_folder() as folder:
        log = folder / "actions"
        log.touch()
        try:
            tool.output(
                tagged, _pipeline(each.pipeline), "--mlir-disable-threading", f"--log-actions-to={log}"
            )
        except ToolRefusal as refusal:
            raise HloVizError(f"{tool.name} can't list the patterns of {each.name}: {refusal}") from None
        text = log.read_text(encoding="utf-8", errors="replace")
    return [found or "unnamed pattern" for found in _ATTEMPT.findall(_NAMESPACE.sub("", text))]
