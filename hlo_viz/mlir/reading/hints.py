"""What to do about a text that MLIR refuses, in words for someone who is new to it."""

import re

from ...ir import parse_type
from ...ir.syntax import STRING
from ...options import advice
from ..tools.tool import INSTALL_ADVICE
from .op_names import closest, is_python_name, likely_op, with_twin
from .python_slips import python_slip

_COLOUR = "The line holds a terminal's colour codes. Save the program again with colour turned off."
_OLDER = "This is an older MLIR syntax."
# What the offending line looks like, and what to do about it. The first that fits is given.
_BY_LINE = [
    (r"\x1b\[", _COLOUR),
    (r"^\s*\{ lambda ", "This is a jaxpr, not MLIR. In Python, viz.from_jax takes the function itself."),
    (
        r"dense<\s*(\.\.\.|…)|opaque<\"(_|elided\w*)\"",
        "This constant's values were left out when the program was printed. Print it again in full, or "
        "write dense_resource<__elided__> in its place to draw and rewrite the program without them.",
    ),
    (r"^\s*def\s", "A function starts with func.func, as in func.func @main(%x: f32) -> f32 {."),
    (r"^\s*func\s+(private\s+|public\s+)?@", f"{_OLDER} Write func.func for func."),
    (r"(?<![\w%@.])xla_l?hlo\.", f"{_OLDER} The xla_hlo dialect is now mhlo, and xla_lhlo is lmhlo."),
    (r"(?<![\w%@.])loop\.(for|if|yield|parallel)\b", f"{_OLDER} The loop dialect is now scf."),
    (
        r"(?<![\w%@.])std\.\w"
        r"|=\s*(constant|(add|sub|mul|div|rem|cmp)[fi]|select|index_cast|alloc|load|dim)\s*[^\w\s.]"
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
# What MLIR said, and what to do about it.
_BY_MESSAGE = [
    (
        "undeclared SSA value",
        "Nothing above makes this value. Check its name, and that it is in this region.",
    ),
    ("redefinition of SSA value", "A value is set only once. Give this one a new name."),
    ("expected SSA operand", "An operand is the name of a value that an earlier op made, such as %x."),
    (
        "expects different type than prior uses",
        "The type after the colon must be the one that this value has.",
    ),
    ("block with no terminator", "The last op must hand back the results, as in return %y : tensor<3xf32>."),
    ("expected 'x' in dimension list", "Join the sizes and the element type with x, as in tensor<2x3xf32>."),
    ("expected '>' in", "This type lacks its closing >."),
    ("expected valid '@'-identifier", "A function's name starts with @, as in @main."),
    ("integer literal for a floating point", "A float needs its point: write 1.0 for 1."),
    ("'return' is unknown", "This return is outside any function. Is the function's opening { missing?"),
]
_UNKNOWN_OP = re.compile(
    r"(?:not found for custom op|unregistered operation) '(.+?)'|custom op '(.+?)' is unknown"
)
_TYPE_NAMES = {"float": "f32", "double": "f64", "half": "f16", "int": "i32", "long": "i64", "bool": "i1"}
_TYPE_NAMES |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}
_DENSE_FOR_ARRAY = f"{_OLDER} Write array<i64: 0, 1> for dense<[0, 1]> : tensor<2xi64>."
_GENERIC = (
    "Or print the program with such a tool, using --mlir-print-op-generic, and read that: "
    "ops in generic form are drawn and carried through whatever their dialect."
)
# What follows an op in place of `loc(...)`: a place, a call site or `[unknown]`.
_PRETTY_LOCATION = re.compile(
    r"^#loc\d* = (?!\s*loc\()|^(?!.*//).*[\w>)}] (?:\[unknown\]|[^\s\"]+:\d+:\d+)(?: at)? *$", re.M
)
_PRETTY_DEBUGINFO = (
    "This was printed with --mlir-pretty-debuginfo, which no MLIR can read back. "
    "Print it again without that flag."
)
_TRITON_DIALECTS = ("tt", "ttg", "ttng", "triton_gpu", "triton_nvidia_gpu", "gluon")
_TRITON = (
    "This is Triton's IR, which jaxlib, mlir-opt and iree-opt can't read. Only triton-opt can, "
    "and it is not in Triton's wheel: it comes from building Triton's source."
)
# The dialects that mlir-opt lacks too, by the program that has them.
_TOOLS = {
    "torch-mlir-opt": ("torch", "torch_c", "tm_tensor"),
    "iree-opt": ("util", "flow", "stream", "hal", "vm", "iree_linalg_ext", "iree_codegen", "iree_tensor_ext"),
    "tf-opt": ("tf", "tf_executor", "tf_device", "tfl"),
    "onnx-mlir-opt": ("onnx", "krnl"),
    "triton-opt": _TRITON_DIALECTS,
}
_PROGRAM_START = re.compile(r'^(?:#\w+ = |module\b|func\.func |"builtin\.module")', re.M)
_MISSING_DIALECT = re.compile(r"Dialect `(\w+)' not found")


def hint_for_tool(message: str, text: str, tool: str) -> str:
    """What to do about an outside tool's `message` on `text`. Empty if we have no hint."""
    if missing := _MISSING_DIALECT.search(message):
        better = _tool_for(missing[1])
        return _with_a_tool(missing[1]) if better not in ("mlir-opt", tool) else ""
    return _PRETTY_DEBUGINFO if _is_pretty(text) else ""


def _is_pretty(text: str) -> bool:
    return any(_PRETTY_LOCATION.search(line) for line in text[:100_000].split("\n") if len(line) < 2000)


def _tool_for(dialect: str) -> str:
    return next((tool for tool, dialects in _TOOLS.items() if dialect in dialects), "mlir-opt")


def _with_a_tool(dialect: str) -> str:
    tool = _tool_for(dialect)
    naming = advice("Name a program that can, as in {}", f"A program like {tool} can", tool=tool)
    if dialect in _TRITON_DIALECTS:
        return _TRITON + advice(" If you have built it, pass {}.", tool=tool)
    problem = f"jaxlib can't parse the custom syntax of the {dialect} dialect"
    install = f"; {INSTALL_ADVICE}" if tool in ("mlir-opt", "iree-opt") else ""
    return f"{problem}. {naming}{install}. {_GENERIC}"


def hint(message: str, text: str, line: str, column: int) -> str:
    """What to do about MLIR's `message` on `line[column]`, a line of `text`. Empty if we have no hint."""
    nearby = _without_comment(line[max(0, column - 1000) : column + 1000])
    rest = _without_comment(line[column : column + 1000]).strip()
    if _is_pretty(text):
        return _PRETTY_DEBUGINFO
    if said := python_slip(message, text, line, column):
        return said
    for shape, said in _BY_LINE:
        if re.search(shape, nearby):
            return said
    if (start := _PROGRAM_START.search(text)) and _is_stray(line, text[: start.start()]):
        return (
            f"The program starts on line {_line_number(text, start.start())}. Leave out what comes before it."
        )
    if "dense<" in nearby and re.search(r"dense array attribute|in property conversion: dense<", message):
        return _DENSE_FOR_ARRAY
    for shape, said in _BY_MESSAGE:
        if re.search(shape, message):
            return said
    if message == "expected ':'" and re.match(r"$|\}|\(|tensor<|memref<|vector<|b?f\d|i\d|index", rest):
        return "The type is missing, or the colon before it: end the op as in : tensor<3xf32>."
    if message == "expected ','" and re.match(r"$|[%:]", rest):
        return "An operand is missing, or the comma before it."
    if unknown := _UNKNOWN_OP.search(message):
        return _unknown_op(unknown[1] or unknown[2], rest, is_foreign=bool(_MISSING_DIALECT.search(message)))
    if "expected non-function type" in message:
        return unknown_type(rest)
    if "unexpected character" in message:
        if said := character_hint(nearby):
            return said
        return "An op ends with its line: leave out the semicolon." if rest.startswith(";") else ""
    return _unmatched_brace(text) if message.startswith("expected") else ""


def _without_comment(line: str) -> str:
    return re.sub(f"({STRING})|//.*", lambda found: found[1] or "", line)


def _is_stray(line: str, before_program: str) -> bool:
    """Whether the line is prose that stands ahead of the program, such as a warning."""
    is_code = any(sign in line for sign in "%{") or line.lstrip().startswith(("#", "!"))
    return bool(line.strip()) and line in before_program and not is_code


def character_hint(line: str) -> str:
    """The hint for a refused line that holds something which came along when it was copied, if it does."""
    if unusual := re.search("[“”‘’\u200b]", line):
        code = f"U+{ord(unusual[0]):04X}"
        return f"The line holds {code}, as text from a slide or a web page does. Type it again."
    return _COLOUR if "\x1b[" in line else ""


def _unknown_op(name: str, rest: str, is_foreign: bool) -> str:
    dialect, dot, _ = name.partition(".")
    if re.match(r"\w+\s*=", rest):
        return f"A value's name starts with %: write %{name}."
    if is_foreign and _tool_for(dialect) != "mlir-opt":
        return _with_a_tool(dialect)
    keyword = None if dot else closest(name, ("return", "call", "module"))
    if meant := keyword or likely_op(name):
        return f"There is no op {name}: did you mean {with_twin(meant)}?"
    if is_python_name(name):
        return f"{name} is Python's. An op belongs to one of MLIR's dialects, as stablehlo.add does."
    if is_foreign:
        return _with_a_tool(dialect)
    if not dot:
        return "An op's name starts with its dialect, as in stablehlo.add."
    return f"jaxlib's {dialect} dialect has no such op. Check the spelling, or the version that wrote it."


def unknown_type(rest: str) -> str:
    """The hint for a text that goes on with `rest` where MLIR expects a type."""
    examples = "Types look like f32, i32, i1 and tensor<2x3xf32>."
    written = re.match(r"\w+", rest)
    if not written:
        return f"A type is missing here. {examples}"
    word = written[0].lower()
    meant = _TYPE_NAMES.get(word) or word.replace("float", "f").replace("int", "i")
    if not parse_type(meant).has_dtype:
        meant = closest(word, ("tensor", "vector", "memref", "index")) or ""
    return f"There is no type {written[0]}" + (f": did you mean {meant}?" if meant else f". {examples}")


def _unmatched_brace(text: str) -> str:
    opened: list[int] = []
    for found in re.finditer(rf"{STRING}|//[^\n]*|[{{}}]", text):
        if found[0] == "{":
            opened.append(found.start())
        elif found[0] == "}":
            if not opened:
                return f"The }} on line {_line_number(text, found.start())} closes nothing."
            opened.pop()
    if not opened:
        return ""
    return f"A }} is missing: the {{ on line {_line_number(text, opened[-1])} is never closed."


def _line_number(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
