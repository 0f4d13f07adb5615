"""Reads a module that some compiler printed and verified, whatever its dialects and their versions."""

import re

from jax.extend.mlir import ir

from ...ir import Module, SourceLocation
from ..context import bare_context, generic_text
from ..tools.tool import Tool
from .diagnostics import first_message, parse_error, position_of
from .lifting import lift
from .limits import require_shallow, require_size
from .naming import ParsedText, position_in_source
from .programs import generic_form, require_plain_text

_DEFINITION = re.compile(r"^(?!#loc\d* )([#!][\w$-]+) = (.*)", re.M)
_USE = re.compile(r"[#!](?<=.[#!])[\w$-]+(?![\w$.<-])")
_MEMORY_SPACE = re.compile(r', (#\w+[.<][^<>"\n]*(?:<[^<>"\n]*>)?)>')
_HIDDEN = re.compile(r'"hlo_viz hid ([^"]*)"')


class _PrintedSource(ParsedText):
    """The text of a dump, whose lines say nothing of where its ops came from."""

    def locate(self, location: str, own: str | None) -> SourceLocation | None:
        return None if position_in_source(location) else super().locate(location, own)


def read_dump(text: str, place: str, is_generic: bool, tool: Tool | None) -> Module:
    """The module that a dump's text holds. `place` names the dump in errors."""
    require_size(len(text), place)
    require_plain_text(text, place)
    require_shallow(text, place)
    if tool or not is_generic:
        source = _PrintedSource(text, place)
        return lift(generic_form(text, source, tool), source)[0]
    # MLIR takes no unknown dialect's attribute for a memref's memory space, but it takes a string.
    source = _PrintedSource(_MEMORY_SPACE.sub(r', "hlo_viz hid \1">', _with_aliases_written_out(text)), place)
    with bare_context():
        try:
            generic = generic_text(ir.Module.parse(source.text))
        except ir.MLIRError as error:
            raise parse_error(source, first_message(error), position_of(error)) from None
    return lift(_HIDDEN.sub(r"\1", generic), source)[0]


def _with_aliases_written_out(text: str) -> str:
    """The text with each alias replaced. MLIR leaves those inside an unknown dialect's types."""
    aliases: dict[str, str] = {}

    def written_out(part: str) -> str:
        return _USE.sub(lambda use: aliases.get(use[0], use[0]), part) if aliases else part

    for name, value in _DEFINITION.findall(text):
        aliases[name] = written_out(f" {value}")[1:]
    return written_out(text)
