"""What is kept out of a file unless its author saw it or asked for it: their arrays, and their folders."""

import html
import re
from dataclasses import replace
from typing import Any, TypeVar

from ..draw import pictures
from ..draw.marks.elements import escape
from ..errors import HloVizError
from ..rewrite import Step
from ..rewrite.attempt import PatternError
from ..views.messages import Input
from ..views.server import TraceServer
from .display import Display

_Data = TypeVar("_Data")
_NAME = r"""[^\s/\\:"'<>()\[\]{},;=&|*]+"""
_FILE = rf"{_NAME}\.[A-Za-z]\w*(?![\w/\\])"
# A folder's name may hold spaces and punctuation, but does not run on from a file's name into the sentence.
_FOLDER = rf"""(?!{_FILE}['\s,)])[^\s/\\:"<>](?:[^/\\:"<>\n]{{0,80}}[^\s/\\:"'<>])?[/\\]+"""
_FROM_THE_ROOT = rf"""(?<![^\s"'(\[=;>])(?:[A-Za-z]:|~)?[/\\]+(?:{_FOLDER})+"""
# In the program's own text a path must lead to a file, or it might be a scope.
_FOLDERS = re.compile(rf"{_FROM_THE_ROOT}(?={_FILE})")
_FOLDERS_IN_PROSE = re.compile(rf"""{_FROM_THE_ROOT}|(?<![^\s"'(])(?:{_NAME}[/\\])+(?={_FILE})""")
# The parts of a message that are sentences or titles.
_PROSE = ("explanation", "reason", "notice", "remark", "preview", "picture", "title", "passName", "history")
# The words of a drawing that have a slash. A box may have cut them short.
_WORDS_WITH_A_SLASH = re.compile(r">([^</\\]*[/\\][^<]*)")
_CUT_PATH = re.compile(rf"{_FROM_THE_ROOT}[^/\\]*(?=…)|{_FROM_THE_ROOT}")
# These parts are much of a message, and hold only numbers.
_NUMBERS = ("behaviours", "text", "ops")


def without_folders(data: _Data, is_prose: bool = False) -> _Data:
    """A text or a message, with each path cut to its file's name. In prose, relative paths are cut too."""
    cut: Any = data
    if isinstance(data, str):
        if "/" in data or "\\" in data:
            cut = (_FOLDERS_IN_PROSE if is_prose else _FOLDERS).sub("", data)
    elif isinstance(data, (list, tuple)):
        cut = [without_folders(each, is_prose) for each in data]
    elif isinstance(data, dict):
        is_row = "passName" in data  # A row of the step list has its title among its words.
        cut = dict(data)
        for key, value in data.items():
            if key == "markup":
                cut[key] = drawn_without_folders(value)
            elif key not in _NUMBERS:
                cut[key] = without_folders(value, is_row or key in _PROSE)
    return cut  # type: ignore[no-any-return]


def label_without_folders(label: str) -> str:
    return _CUT_PATH.sub("", label)


def drawn_without_folders(markup: str) -> str:
    def cut(words: re.Match[str]) -> str:
        return ">" + escape(label_without_folders(html.unescape(words[1])))

    has_none = markup.count("/") == markup.count("</") and "\\" not in markup
    return markup if has_none else _WORDS_WITH_A_SLASH.sub(cut, markup)


def explanation_without_code(step: Step) -> str:
    """A step's explanation, without the line of a failed pattern that it ends by quoting."""
    if isinstance(step.error, PatternError) and step.error.line and "\n    " in step.explanation:
        return step.explanation.rpartition("\n    ")[0]
    return step.explanation


def shows_own_values(display: Display) -> bool:
    """Whether the widget has the user's own arrays on screen."""
    inputs = (display.server.checks.input(display.step, which) for which in _inputs_on_screen(display))
    return display.shows_its_input or any(each and not each.is_made_up for each in inputs)


def without_own_values(display: Display) -> Display:
    """The same view, from a server that knows only made-up inputs."""
    server = display.server
    private = TraceServer(server.trace, settings=server.settings)
    private.scenes = server.scenes
    private.checks = server.checks.without_values()
    shown = display.shown.copy()
    if isinstance(chosen := shown.get("input"), int):
        own = sum(not each.is_made_up for each in server.checks.inputs)
        shown["input"] = max(chosen - own, 0)
    return replace(display, server=private, shown=shown)


def _inputs_on_screen(display: Display) -> list[Input]:
    chosen, step = display.shown.get("input"), display.server.step(display.step)
    if display.mode == "picture" and step and pictures.has_picture(step):
        try:
            used = display.server.drawing(display.step, chosen, True)[1]
        except HloVizError:
            used = None
        if used is not None:
            return [used]
    has_graphs = display.mode in ("compare", "morph", "picture")
    return [chosen or 0] if has_graphs and display.shown.get("values") else []
