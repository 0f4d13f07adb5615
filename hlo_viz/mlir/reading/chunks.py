"""Lit tests and --mlir-print-ir-after-all dumps, which hold several programs between `// -----` lines."""

import re
from numbers import Integral
from typing import Any

from ...errors import HloVizError
from ...ir.syntax import shorten
from ...options import advice

_SEPARATOR = re.compile(r"^[ \t]*// -----(?:[ \t]*$|(?=// IR Dump ))", re.M)
_DUMP_TITLE = re.compile(r"// IR Dump (.*?)\s*//-----")
_CODE = re.compile(r"^[ \t]*(?!//)\S.*", re.M)
_SYMBOL = re.compile(r"^[ \t]*(?!//)\S[^@\n]*(@[\w.$]+)", re.M)
_LISTED = 12


def choose_chunk(text: str, filename: str, chunk: int | None) -> str:
    """One program of `text`, on the lines that it had. Chunks that hold only comments don't count."""
    chunks: list[tuple[int, str]] = []
    line = 0
    for part in _SEPARATOR.split(text) if "// -----" in text else [text]:
        if _CODE.search(part):
            chunks.append((line, part))
        line += part.count("\n")
    if not chunks:
        problem = "holds only comments" if text.strip() else "is empty"
        raise HloVizError(f"{filename} {problem}. Put a program in it")
    if chunk is None and len(chunks) > 1:
        problem = f"{filename} holds {len(chunks)} programs, between // ----- lines"
        choose = advice("Choose one with {}", "Keep only one", chunk=...)
        raise HloVizError(f"{problem}. {choose}:\n{_menu(chunks)}")
    require_chunk(chunk, len(chunks), filename)
    line, part = chunks[chunk or 0]
    return "\n" * line + part


def require_chunk(chunk: Any, count: int, filename: str) -> None:
    is_whole = isinstance(chunk, Integral) and not isinstance(chunk, bool)
    if chunk is not None and (not is_whole or not -count <= chunk < count):
        choices = f"its chunks are 0 to {count - 1}" if count > 1 else "it holds one program, chunk 0"
        raise HloVizError(f"{filename} has no chunk {chunk!r}: {choices}")


def _menu(chunks: list[tuple[int, str]]) -> str:
    rows = []
    for index, (line, part) in enumerate(chunks[:_LISTED]):
        code, symbol = _CODE.search(part), _DUMP_TITLE.match(part) or _SYMBOL.search(part)
        assert code
        line += part.count("\n", 0, code.start()) + 1
        rows.append(f"  {index}: line {line}, {shorten(symbol[1] if symbol else code[0].strip())}")
    return "\n".join(rows) + (f"\n  … up to {len(chunks) - 1}" if len(chunks) > _LISTED else "")
