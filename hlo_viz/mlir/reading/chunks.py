"""Texts that hold several programs, or one among other things: lit tests, logs and Markdown."""

import re
from collections.abc import Iterator
from numbers import Integral
from typing import Any, NamedTuple

from ...errors import HloVizError
from ...ir.syntax import shorten
from ...options import advice

_SEPARATOR = re.compile(r"^[ \t]*// -----(?:[ \t]*$|(?=// IR Dump ))", re.M)
_HLO_MODULE = re.compile(r"^[ \t]*HloModule\s", re.M)
_HLO_ENTRY = re.compile(r"^[ \t]*ENTRY\s", re.M)
_FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})[ \t]*(\w*)[^`^\n]*\n", re.M)
_OTHER_LANGUAGES = {"python", "py", "pycon", "bash", "sh", "shell", "console", "diff", "json", "yaml"}
_PROGRAM = re.compile(
    r'^[ \t]*(?:HloModule\s|ENTRY\s|ROOT\s|module\s+(?:[@{]|attributes)|"?\w+\.(?:func|module)|%[\w.:-]+ = )',
    re.M,
)
# torch_xla writes more about a graph before it closes it, and closes only those that it runs.
_GRAPH = re.compile(r"^## BEGIN_GRAPH[ \t]*\n", re.M)
_AFTER_GRAPH = re.compile(r"^(?:## END_GRAPH|Graph Hash:|#OUTPUT_SHARDING_BEGIN|\[\w+\][ \t]*$)|\Z", re.M)
_TITLE = re.compile(r"// IR Dump (.*?)\s*//-----|\s*HloModule\s+([^\s,]+)")
_CODE = re.compile(r"^[ \t]*(?!//)\S.*", re.M)
_SYMBOL = re.compile(r"^[ \t]*(?!//)\S[^@\n]*(@[\w.$]+)", re.M)
_LISTED = 12


class _Chunk(NamedTuple):
    lines_before: int
    text: str


Span = tuple[int, int]


def choose_chunk(text: str, filename: str, chunk: int | None) -> str:
    """One program of `text`, on the lines that it had. Chunks that hold only comments don't count."""
    chunks, where = [_Chunk(0, text)], ""
    for split, place in _SPLITS:
        parts = [part for whole in chunks for part in _parts(whole, list(split(whole.text)))]
        if not parts and split is _fenced:
            raise HloVizError(
                f"{filename} has Markdown's ``` lines, but no MLIR or HLO between a pair of them"
            )
        if len(parts) > 1 and not where:
            where = place
        chunks = parts
    chunks = [each for each in chunks if _CODE.search(each.text)]
    if not chunks:
        problem = "holds only comments" if text.strip() else "is empty"
        raise HloVizError(f"{filename} {problem}. Put a program in it")
    if chunk is None and len(chunks) > 1:
        choose = advice("Choose one with {}", "Keep only one", chunk=...)
        raise HloVizError(f"{filename} holds {len(chunks)} programs, {where}. {choose}:\n{_menu(chunks)}")
    require_chunk(chunk, len(chunks), filename)
    line, part = chunks[chunk or 0]
    return "\n" * line + part


def require_chunk(chunk: Any, count: int, filename: str) -> None:
    is_whole = isinstance(chunk, Integral) and not isinstance(chunk, bool)
    if chunk is not None and (not is_whole or not -count <= chunk < count):
        choices = f"its chunks are 0 to {count - 1}" if count > 1 else "it holds one program, chunk 0"
        raise HloVizError(f"{filename} has no chunk {chunk!r}: {choices}")


def _parts(whole: _Chunk, spans: list[Span]) -> Iterator[_Chunk]:
    line, counted = whole.lines_before, 0
    for start, end in spans:
        line, counted = line + whole.text.count("\n", counted, start), start
        yield _Chunk(line, whole.text[start:end])


def _fenced(text: str) -> Iterator[Span]:
    """Markdown's blocks of code that look like programs."""
    opener = _FENCE.search(text) if "```" in text or "~~~" in text else None
    if not opener:
        yield 0, len(text)
    while opener:
        closer = re.compile(rf"{opener[1]}+[ \t]*$|\Z", re.M).search(text, opener.end())
        assert closer
        span = opener.end(), closer.start()
        language = opener[2].lower()
        if language in ("mlir", "hlo") or (language not in _OTHER_LANGUAGES and _PROGRAM.search(text, *span)):
            yield span
        opener = _FENCE.search(text, closer.end())


def _graphs_of_torch_xla(text: str) -> Iterator[Span]:
    starts = [found.end() for found in _GRAPH.finditer(text)] if "## BEGIN_GRAPH" in text else []
    if not starts:
        yield 0, len(text)
    for start in starts:
        yield start, next(_AFTER_GRAPH.finditer(text, start)).start()


def _separated(text: str) -> Iterator[Span]:
    """The parts between `// -----` lines. To XLA those are comments, so they don't cut its one module."""
    start = 0
    if "// -----" in text and max(len(_HLO_MODULE.findall(text)), len(_HLO_ENTRY.findall(text))) != 1:
        for separator in _SEPARATOR.finditer(text):
            yield start, separator.start()
            start = separator.end()
    yield start, len(text)


def _hlo_modules(text: str) -> Iterator[Span]:
    later = [found.start() for found in _HLO_MODULE.finditer(text)][1:] if "HloModule" in text else []
    yield from zip([0, *later], [*later, len(text)], strict=True)


# From the outermost kind in, each with where its programs are said to be.
_SPLITS = (
    (_fenced, "in code fences"),
    (_graphs_of_torch_xla, "each after ## BEGIN_GRAPH"),
    (_separated, "between // ----- lines"),
    (_hlo_modules, "each from an HloModule line"),
)


def _menu(chunks: list[_Chunk]) -> str:
    rows = []
    for index, (line, part) in enumerate(chunks[:_LISTED]):
        code, title = _CODE.search(part), _TITLE.match(part) or _SYMBOL.search(part)
        assert code
        line += part.count("\n", 0, code.start()) + 1
        name = (title[1] or title[2]) if title else code[0].strip()
        rows.append(f"  {index}: line {line}, {shorten(name)}")
    if len(chunks) > _LISTED:
        rows.append(f"  … up to {len(chunks) - 1}")
    return "\n".join(rows)
