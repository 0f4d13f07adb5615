"""From text, bytes or a file to a Module."""

import io
import os
import re
from pathlib import Path

from jax.extend.mlir import ir

from ...errors import HloVizError
from ...ir import Module
from ...ir.phrases import type_in_words
from ...ir.syntax import shorten
from ...ir.torch_models import torch_advice
from ...options import in_python
from ..context import context_for, generic_text
from ..hlo.protos import is_hlo_proto, text_of_proto
from ..hlo.reader import HloReader
from ..hlo.texts import is_hlo_text, read_hlo
from ..tools.tool import TIMEOUT, Tool, ToolName, ToolRefusal, find_tool
from .archives import menu_of_files, unpacked
from .chunks import choose_chunk, require_chunk
from .converting import from_bytecode, holds_bytecode, without_vhlo
from .diagnostics import first_message, parse_error, pointing_at, position_of
from .hints import hint_for_tool
from .lifting import lift
from .limits import MAX_INPUT_BYTES, require_shallow, require_size
from .naming import ParsedText, without_locations
from .other_formats import other_format
from .pasting import as_written

_LOOKS_LIKE_A_PATH = re.compile(r'(?!//)[^\n{}%"=]*(\.(mlir|mlirbc|hlo|txt|pb|md|gz|zip)|[/\\][\w.-]+)')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
# A value's name that MLIR's printer would not have made up.
_AUTHORS_NAME = re.compile(r"%(?!(?:arg|c|cst|iterArg|values|indices)[\d_]*\b)[A-Za-z_]")


def parse(
    text: str, *, chunk: int | None = None, tool: ToolName | None = None, timeout: float = TIMEOUT
) -> Module:
    """Read MLIR, in custom or generic syntax, or XLA's HLO text. The text may be a file's bytes.

    `chunk` chooses among several programs, from 0, or from the end if it is negative: those between `//
    -----` lines, the dumps of a log, the code fences of Markdown, the graphs in torch_xla's log, or HLO
    modules that follow one another. A chunk of only comments doesn't count. `tool` names a program like
    mlir-opt, which then does the reading, in at most `timeout` seconds.

    Text is UTF-8, with any line ending. A byte-order mark, a CI log's timestamps and a web page's no-break
    spaces are passed over. Values keep their names, and a `dense_resource` runs with the numbers at the end
    of its text. HLO is converted to StableHLO, as `help("hlo_viz.mlir.hlo")` describes.
    """
    reader = None if tool is None else find_tool(tool, timeout)
    if isinstance(text, os.PathLike) or (isinstance(text, str) and _is_path(text.strip())):
        raise HloVizError(f"parse takes a program's text, but this is a path: use viz.load({str(text)!r})")
    if isinstance(text, bytes | bytearray):
        return read_bytes(bytes(text), "<bytes>", chunk, reader)
    if not isinstance(text, str):
        hint = _how_to_get_text(text)
        raise HloVizError(f"parse takes a program's text, but got {type_in_words(text)}: {hint}")
    return read_text(text, "<text>", chunk, reader)


def _how_to_get_text(given: object) -> str:
    for method in ("as_text", "mlir_module"):
        if hasattr(given, method):
            return f"call its .{method}()"
    if advice := torch_advice(given):
        return advice
    return "for a function, use viz.from_jax" if callable(given) else "try str(...) on it"


def load(
    path: str | os.PathLike[str],
    *,
    chunk: int | None = None,
    tool: ToolName | None = None,
    timeout: float = TIMEOUT,
) -> Module:
    """Read a file that holds what `parse` reads, bytecode, a jax.export or an HLO proto.

    Its content tells the format. A file whose name ends in .zip, .tar, .tgz, .gz, .bz2, .xz or the like is
    first unpacked in a temporary folder, and must hold one file. Bytecode, VHLO and HLO are converted in a
    second process, so a crash there is an error, and not the end of the kernel.
    """
    reader = None if tool is None else find_tool(tool, timeout)
    if not isinstance(path, str | os.PathLike):
        hint = torch_advice(path) or "for text, use viz.parse"
        raise HloVizError(f"load takes a file's path, but got {type_in_words(path)}: {hint}")
    if "\n" in str(path) or str(path).lstrip().startswith(("func.func ", "module ")):
        raise HloVizError("load takes a file's path, but this is a program's text: use viz.parse")
    given = Path(os.path.expanduser(path))
    with unpacked(given) as (file, name):
        if os.path.isdir(file):
            raise _not_one_file(str(path), file, is_packed=file != given)
        name = str(path) if file == given else name
        data = _content(file, name)
    return read_bytes(data, name, chunk, reader)


def _not_one_file(path: str, folder: Path, is_packed: bool) -> HloVizError:
    menu = menu_of_files(folder)
    if is_packed and not menu:
        return HloVizError(f"{path} is an archive with no file in it")
    problem = "holds several files. Unpack it and name" if is_packed else "is a folder. Name"
    other_way = in_python(", or give a compiler's dumps to viz.load_trace")
    return HloVizError(f"{path} {problem} one of its files{other_way}.{menu}")


def _content(file: Path, path: str) -> bytes:
    try:
        require_size(file.stat().st_size, path)
        with file.open("rb") as opened:
            # A pipe has no size to ask for.
            return opened.read() if file.is_file() else opened.read(MAX_INPUT_BYTES + 1)
    except FileNotFoundError:
        place = "" if file.is_absolute() else f" in {Path.cwd()}"
        raise HloVizError(f"there is no file {path}{place}") from None
    except (OSError, ValueError) as error:
        raise HloVizError(f"can't read {shorten(path, 200)}: {getattr(error, 'strerror', error)}") from None


def read_bytes(data: bytes, filename: str, chunk: int | None = None, tool: Tool | None = None) -> Module:
    require_size(len(data), filename)
    _refuse_other_format(data, filename)
    if is_hlo_proto(data):
        require_chunk(chunk, 1, filename)
        return HloReader().read(text_of_proto(data, filename), filename)
    if holds_bytecode(data):
        require_chunk(chunk, 1, filename)
        if tool and b"StableHLO_v" not in data[:100] and data.startswith(b"ML"):
            return _lift_converted(_through_tool(tool, data, ParsedText("", filename)), filename)
        return _lift_converted(from_bytecode(data, filename), filename)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise HloVizError(
            f"{filename}:{line}: this is neither UTF-8 text nor MLIR bytecode. If it is UTF-16, as "
            "PowerShell's > writes, or in another encoding, save it as UTF-8."
        ) from None
    return read_text(text, filename, chunk, tool)


def read_text(text: str, filename: str, chunk: int | None = None, tool: Tool | None = None) -> Module:
    require_size(len(text), filename)
    require_plain_text(text, filename)
    text = io.StringIO(text, newline=None).read() if "\r" in text else text
    text = choose_chunk(as_written(text.removeprefix("\ufeff")), filename, chunk)
    _refuse_other_format(text, filename)
    if is_hlo_text(text):
        return read_hlo(text, filename)
    require_shallow(text, filename)
    source = ParsedText(text, filename)
    generic = without_vhlo(generic_form(text, source, tool), filename)
    if "loc(" not in text or not ('"-":' in text or _AUTHORS_NAME.search(text)):
        return lift(generic, source)[0]
    # The text's own locations hide where its names stand, so it is read once with and once without them.
    own = {} if '"-":' in text else lift(generic, source)[1]
    blanked = without_locations(text)
    generic = without_vhlo(generic_form(blanked, source, tool), filename)
    return lift(generic, ParsedText(blanked, filename), own)[0]


def _refuse_other_format(content: str | bytes, filename: str) -> None:
    if kind := other_format(content):
        raise HloVizError(f"{filename} is {kind}")


def _is_path(text: str) -> bool:
    return len(text) < 1000 and bool(_LOOKS_LIKE_A_PATH.fullmatch(text) or os.path.isfile(text))


def require_plain_text(text: str, filename: str) -> None:
    """Refuses a text that holds a NUL or a surrogate.

    MLIR's parser skips a NUL as if it were a space, and its bindings take no surrogate.
    """
    if "\0" in text or (not text.isascii() and _NOT_TEXT.search(text)):
        line = text.count("\n", 0, next(_NOT_TEXT.finditer(text)).start()) + 1
        problem = "holds what is not text, as a binary or UTF-16 file does"
        raise HloVizError(f"{filename}: line {line} {problem}: save it as UTF-8")


def _lift_converted(generic: str, filename: str) -> Module:
    require_size(len(generic), f"{filename}, as text,")
    require_shallow(re.sub(r" loc\(callsite\(.*", "", generic), f"{filename}, as text")
    # What its locations call "-" is some earlier text, not this file.
    return lift(generic.replace('loc("-":', 'loc("<text>":'), ParsedText("", filename))[0]


def generic_form(text: str, source: ParsedText, tool: Tool | None) -> str:
    """What the lifter reads, for a text that parses and verifies."""
    if tool is None:
        return _through_mlir(text, source)
    try:
        return _through_tool(tool, text, source)
    except HloVizError as error:
        # mlir-opt has no StableHLO, yet its passes can run on the rest of such a program.
        if not re.search(r"Dialect `(stablehlo|mhlo|chlo|vhlo|sdy)' not found", str(error)):
            raise
    return _through_mlir(text, source)


def _through_tool(tool: Tool, program: str | bytes, source: ParsedText) -> str:
    try:
        return tool.generic_text(program)
    except ToolRefusal as refusal:
        message, position = f"{tool.name} refuses it: {refusal}", refusal.position
    if position is None or not position[0]:
        raise HloVizError(f"{source.filename}: {shorten(message, 600)}")
    said = pointing_at(source.filename, position[0], *source.line_at(*position), message)
    cure = hint_for_tool(message, source.text, tool.name)
    raise HloVizError(f"{said}\n{cure}" if cure else said)


def _through_mlir(text: str, source: ParsedText) -> str:
    with context_for(text):
        try:
            return generic_text(ir.Module.parse(text))
        except ir.MLIRError as error:
            message, position = first_message(error), position_of(error)
    if "loc(" in text and (position is None or '"-":' in text):
        # The verifier blames the location that the op carries. Without those, it blames the op's line.
        with context_for(text):
            try:
                ir.Module.parse(without_locations(text))
            except ir.MLIRError as error:
                position = position_of(error) if first_message(error) == message else position
            except HloVizError:
                pass  # A location is not closed, which is the parser's own complaint.
    raise parse_error(source, message, position)
