"""Turns MLIR's complaint about a text into an error that shows the place and the way out."""

import re
from typing import Any

from ..errors import HloVizError
from ..ir.syntax import shorten
from .naming import Source, position_in_source

_EXCERPT_WIDTH = 120
_OLDER = "This is an older MLIR syntax."
_FOREIGN = re.compile(r"Dialect [`']([^']+)' not found|(?:custom op|unregistered operation) '(\w+)\.")
# What the offending line looks like, and what to do about it. The first that fits is given.
_WAYS_OUT = [
    (r"\x1b\[", "The line holds a terminal's colour codes. Save the program again with colour turned off."),
    (r"^\s*```", "This is a Markdown code fence. Leave out the ``` lines."),
    (r"^\s*\{ lambda ", "This is a jaxpr, not MLIR. Give the function itself to viz.from_jax."),
    (
        r"dense<\s*(\.\.\.|…)|opaque<\"(_|elided\w*)\"",
        "This constant's values were left out when the program was printed. Print it again in full, or "
        "write dense_resource<__elided__> in its place to draw and rewrite the program without them.",
    ),
    (r"^\s*func\s+(private\s+|public\s+)?@", f"{_OLDER} Write func.func for func."),
    (r"\bxla_l?hlo\.", f"{_OLDER} The xla_hlo dialect is now mhlo, and xla_lhlo is lmhlo."),
    (r"\bloop\.(for|if|yield|parallel)\b", f"{_OLDER} The loop dialect is now scf."),
    (
        r"\bstd\.\w|=\s*(constant|(add|sub|mul|div|rem|cmp)[fi]|select|index_cast|alloc|load|dim)\s*[^\w\s.]"
        r"|=\s*constant\s|^\s*(store|dealloc)\s",
        f"{_OLDER} The standard dialect was split up: write arith.constant, memref.load, and so on.",
    ),
    (r"#\w*hlo<\"", f"{_OLDER} Drop the quotes, as in #mhlo<comparison_direction GT>."),
    (
        r"\b(comparison_direction|compare_type|fft_type) = \"",
        f"{_OLDER} Enums are no longer strings: write #mhlo<comparison_direction GT> or the like.",
    ),
    (
        r"dimension_numbers = \{",
        f"{_OLDER} Dimension numbers now have a type: #mhlo.dot<lhs_contracting_dimensions = [1], ...>.",
    ),
]
_DENSE_FOR_ARRAY = f"{_OLDER} Write array<i64: 0, 1> for dense<[0, 1]> : tensor<2xi64>."
_GENERIC = (
    "Print the program with a tool that has it, using --mlir-print-op-generic, and read that: "
    "ops in generic form are drawn and carried through whatever their dialect."
)


def first_message(error: Any) -> str:
    """The first of an MLIRError's diagnostics, on one line."""
    messages = [" ".join(str(each.message).split()) for each in error.error_diagnostics]
    return messages[0] if messages else "MLIR gave no reason"


def position_of(error: Any) -> tuple[int, int] | None:
    """The line and byte column in the parsed text at which an MLIRError points."""
    found = error.error_diagnostics
    return position_in_source(str(found[0].location)) if found else None


def refusal(source: Source, message: str, position: tuple[int, int] | None) -> HloVizError:
    if position is None:
        return HloVizError(f"{source.filename}: {shorten(message, 600)}")
    line, column = source.line_at(*position)
    way_out = _way_out(message, line[max(0, column - 1000) : column + 1000])
    said = pointing_at(source.filename, position[0], line, column, message)
    return HloVizError(f"{said}\n{way_out}" if way_out else said)


def pointing_at(filename: str, number: int, line: str, column: int, message: str) -> str:
    """The message, then the line with a caret under `line[column]`. A long line is cut around that."""
    start = max(0, min(column - _EXCERPT_WIDTH // 2, len(line) - _EXCERPT_WIDTH))
    lead = "…" if start else ""
    excerpt = lead + shorten(line[start:].rstrip(), _EXCERPT_WIDTH)
    excerpt = excerpt.replace("\x1b", "␛")
    indent = re.sub(r"[^\t]", " ", lead + line[start:column])
    return f"{filename}:{number}:{column + 1}: {shorten(message, 600)}\n  {excerpt}\n  {indent}^"


def _way_out(message: str, line: str) -> str:
    for shape, way_out in _WAYS_OUT:
        if re.search(shape, line):
            return way_out
    if "dense<" in line and re.search(r"dense array attribute|in property conversion: dense<", message):
        return _DENSE_FOR_ARRAY
    foreign = _FOREIGN.search(message)
    if foreign and foreign[1]:
        return f"jaxlib can't parse the custom syntax of the {foreign[1]} dialect. {_GENERIC}"
    if foreign and ("is unknown" in message or "unregistered" in message):
        return (
            f"jaxlib's {foreign[2]} dialect has no such op. Check the spelling, or the version that wrote it."
        )
    if unusual := re.search("[“”‘’\u00a0\u200b]", line) if "unexpected character" in message else None:
        return (
            f"The line holds U+{ord(unusual[0]):04X}, as text from a slide or a web page does. Type it again."
        )
    return ""
