"""Reads anyone's HLO text. XLA parses and prints it first, so that we meet one spelling."""

import re
from contextlib import suppress

from ...errors import HloVizError
from ...ir import Module
from ..reading.converting import hlo_as_printed
from ..reading.diagnostics import pointing_at
from ..reading.hints import character_hint
from ..reading.limits import require_shallow
from .reader import HloReader

_KEYWORD = re.compile(r"^[ \t]*(?:HloModule\b|ENTRY\s)", re.M)
_COMMENTS = r"//[^\n]*+|/\*.*?\*/"
# XLA needs neither keyword. Then the first `=` outside the comments has an array's shape after it.
_FIRST_INSTRUCTION = re.compile(
    rf'(?:{_COMMENTS}|<=|[^="])*+=(?:[\s(]|{_COMMENTS})*+(?:pred|token|opaque|bf16|[sufc]\d\w*)\[', re.S
)
_ONLY_COMMENTS = re.compile(rf"(?:\s|{_COMMENTS})*+", re.S)
_UNDEFINED = re.compile(r"instruction does not exist: (\S+)")
_ERROR = re.compile(r"was parsing (\d+):(\d+): error: (.*)")
_PRINTED = re.compile(r"^HloModule .*entry_computation_layout=", re.M)
_UNKNOWN_WORD = re.compile(
    r"\bunknown|unexpected attribute|\binvalid|expects? \w.* but sees|expected primitive type", re.I
)
_NO_API_VERSION = "Invalid API version: API_VERSION_UNSPECIFIED"
# XLA's parser makes up values for `constant({...})`, so such a constant crosses it as a call.
_ELIDED = re.compile(r"constant\s*\(\s*\{\s*\.\.\.\s*\}\s*\)")
_ELIDED_AS_CALL = 'custom-call(), custom_call_target="hlo_viz.elided"'


def is_hlo_text(text: str) -> bool:
    has_keyword = ("HloModule" in text or "ENTRY" in text) and _KEYWORD.search(text)
    return bool(has_keyword or _FIRST_INSTRUCTION.match(text))


def read_hlo(text: str, filename: str) -> Module:
    try:
        printed = _reprinted(text, filename)
    except HloVizError as refusal:
        # A newer XLA prints words that this one does not know, and even this one prints one that it refuses.
        if (_PRINTED.search(text) and _UNKNOWN_WORD.search(str(refusal))) or _NO_API_VERSION in str(refusal):
            with suppress(HloVizError):
                return HloReader().read(text, filename)
        raise
    return HloReader().read(printed, filename)


def _reprinted(text: str, filename: str) -> str:
    try:
        printed = hlo_as_printed(_ELIDED.sub(_ELIDED_AS_CALL, text))
    except HloVizError as error:
        require_shallow(text, filename)  # XLA may have run out of stack, or met a limit of its own.
        lines, found = text.split("\n"), _ERROR.search(str(error))
        if found and 0 < int(found[1]) <= len(lines):
            line = lines[int(found[1]) - 1]
            column = min(max(int(found[2]) - 1, 0), len(line))
            undefined = _UNDEFINED.search(str(error))
            message = f"nothing above defines the operand {undefined[1]}" if undefined else found[3]
            said = pointing_at(filename, int(found[1]), line, column, message)
            raise HloVizError(f"{said}\n{_hint(text, line)}".rstrip("\n")) from None
        raise HloVizError(f"{filename}: XLA can't read this HLO text: {error}") from None
    return printed.replace(_ELIDED_AS_CALL, "constant({...})")


def _hint(text: str, line: str) -> str:
    start = text.find("HloModule")
    if said := character_hint(line):
        return said
    if start < 0 and line.strip() == "FileNames":
        return "The text's first line, which starts with HloModule, is missing. Put HloModule m before it."
    if start > 0 and not _ONLY_COMMENTS.fullmatch(text, 0, start):
        return "What comes before HloModule is no part of the program. Leave it out."
    return "A } is missing: the text may have been cut short." if text.count("{") > text.count("}") else ""
