"""What to write in place of a habit from Python, such as `%x + %x`, in a text that MLIR refuses.

A hint is given only if MLIR's message and the text at its caret both fit. So a line that merely looks like
Python, and has another fault, gets none.
"""

import re
from typing import NamedTuple

from ...ir.enums import COMPARISONS

_VALUE = r"%[\w$.#]+"
_NO_OP = "expected operation name in quotes"
_NO_EQUALS = "expected '=' after SSA name"
_ANY_UNKNOWN_OP = "custom op '.*' is unknown|not found for custom op"
_AFTER_EQUALS = rf"{_VALUE}\s*=\s*$"
_IN_INDEX = rf"{_VALUE}\[[^\]]*$"
_IN_AFFINE_INDEX = rf"affine\.(load|store)\b.*{_IN_INDEX}"

_CONSTANT = (
    "A number first needs an op of its own: %two = stablehlo.constant dense<2.0> : tensor<f32> for a tensor, "
    "or %two = arith.constant 2.0 : f32 for a scalar."
)
_ARRAY = "A tensor's numbers go in dense<...>, as in stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>."
_LOAD = (
    "An op reads an element: %v = affine.load %a[%i, %j] : memref<4x4xf32> from a memref, "
    "or %v = tensor.extract %a[%i, %j] : tensor<4x4xf32> from a tensor."
)
_STORE = "An op writes an element, and its value comes first: affine.store %v, %a[%i, %j] : memref<4x4xf32>."
_LOOP = "A loop is written affine.for %i = 0 to 4 { ... }, with its body between the braces."
_COMMENT = "A comment starts with //, not with #."
# For each of Python's operators, the op for tensors, that for floats and that for integers.
_OPERATORS = {
    "+": ("stablehlo.add", "arith.addf", "arith.addi"),
    "-": ("stablehlo.subtract", "arith.subf", "arith.subi"),
    "*": ("stablehlo.multiply", "arith.mulf", "arith.muli"),
    "/": ("stablehlo.divide", "arith.divf", "arith.divsi"),
    "**": ("stablehlo.power", "math.powf", "math.ipowi"),
}
_OPERATION = re.compile(rf"[(-]*(?:{_VALUE}|[\d.]+)[\s)]*(\*\*|[<>=!]=|[-+*@<>]|/(?![/*]))\s*[(-]*[%\d]")


class _Slip(NamedTuple):
    """Three regular expressions, and the hint to give if all fit.

    `message` is for what MLIR said, `before` for the line up to the caret, and `at` for the rest of it.
    """

    message: str
    before: str
    at: str
    hint: str


_SLIPS = [
    _Slip("invalid attribute name", r"(^|[^=<(\[\s])\s*$", r"#(\s|$)", _COMMENT),
    _Slip(_NO_OP, r"^\s*$|[^=\s]\s+$", r"#(?!\w+\.\w)[^=<]*$", _COMMENT),
    _Slip("in attribute alias definition", r"^#\w+\s*$", r"([A-Za-z][^=<]*)?$", _COMMENT),
    _Slip(_NO_OP, "", r"/\*", "A comment starts with //, and runs to the end of its line."),
    _Slip("empty operation name", "", '"""', "There are no docstrings. A comment starts with //."),
    _Slip("unexpected character", "", "'[^']*'", "A string stands in double quotes."),
    # Numbers
    _Slip(_NO_OP, _AFTER_EQUALS, r"(\[[-\d.,\s\[\]]*\]|dense<.*)\s*(:|//|$)", _ARRAY),
    _Slip(_NO_OP, _AFTER_EQUALS, r"-?\d[\d.e-]*\s*(:|//|$)", _CONSTANT),
    _Slip("expected SSA operand", "", r"-?\d", _CONSTANT),
    _Slip(
        _ANY_UNKNOWN_OP, _AFTER_EQUALS, r"(?i:true|false)\s*(:|//|$)", "Write arith.constant true, or false."
    ),
    _Slip(
        "expected (attribute value|element literal)",
        "",
        r"(True|False)\b",
        "Write true and false in lower case.",
    ),
    _Slip(
        "expected (attribute value|element literal)",
        "",
        r"(np\.)?(inf|nan)\b",
        "Infinity and NaN are written as their bits. In f32, they are 0x7F800000 and 0x7FC00000.",
    ),
    _Slip("", r"(?<![\w.%x])\d+$", r"e[-+]?\d", "A float needs its point: write 1.0e-3 for 1e-3."),
    _Slip(
        "three consecutive dots", r"(?<![\w.])\.$", r"\d", "A float starts with a digit: write 0.5 for .5."
    ),
    _Slip("floating point value not valid", "", r"\S+\s*:\s*(tensor|vector)<", _ARRAY),
    _Slip("floating point value not valid", "", "", "A number with a point needs a float type, such as f32."),
    _Slip("invalid kind of attribute", r"hlo\.constant\s*$", r"[-\[\d]", _ARRAY),
    # Indexing
    _Slip(_NO_OP, _AFTER_EQUALS, rf"{_VALUE}\[", _LOAD),
    _Slip(_NO_EQUALS, rf"^\s*{_VALUE}$", r"\[.*\]\s*[-+*/]?=", _STORE),
    _Slip("expected ','", rf"\.store\s+{_VALUE}$", r"\[", _STORE),
    _Slip(
        "expected ':'",
        rf"{_VALUE}\[[^\]]*\]$",
        r"\[",
        "All indices go in one pair of brackets, as in %a[%i, %j].",
    ),
    _Slip("expected", _IN_INDEX, r":[^\]<]*\]", "An index can't be a slice: this op reaches one element."),
    _Slip(
        r"in affine map|invalid SSA name",
        _IN_AFFINE_INDEX,
        r"(//?|%\s)[^\]]*\]",
        "In an index, write floordiv to divide, and mod for the remainder.",
    ),
    _Slip(
        r"expected '\]'$",
        rf"(memref\.load|memref\.store|tensor\.extract|tensor\.insert)\s.*{_IN_INDEX}",
        r"([-+*]|\d)[^\]]*\]",
        "This op takes each index as a value, which an op such as %i = arith.constant 0 : index makes first.",
    ),
    _Slip("must equal memref rank|incorrect number of indices", "", "", "Give one index for each dimension."),
    _Slip(
        r"'(affine|memref)\.(load|store)' invalid kind of type",
        "",
        "",
        "The type after the colon is that of the whole memref, as in : memref<4x4xf32>.",
    ),
    # Statements
    _Slip(
        _NO_OP,
        _AFTER_EQUALS,
        rf"{_VALUE}\.m?T\s*(:|//|$)",
        "An op transposes: stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>.",
    ),
    _Slip(
        _NO_OP,
        _AFTER_EQUALS,
        rf"{_VALUE}\s*(:|//|$)",
        "Only an op makes a value, so none can get a second name. Use the one that it has.",
    ),
    _Slip(
        _NO_OP, _AFTER_EQUALS, "", "An op's name follows the =, as in %y = stablehlo.abs %x : tensor<3xf32>."
    ),
    _Slip(
        _NO_EQUALS,
        "",
        r"[-+*/]=",
        "A value never changes. Make a new one with an op, as in %new = arith.addf %old, %x : f32.",
    ),
    _Slip(_ANY_UNKNOWN_OP, r"^\s*$", r"for\s.*\bin\b", _LOOP),
    _Slip("expected '='", rf"\.for\s+{_VALUE}\s*$", r"in\b", _LOOP),
    _Slip(
        _ANY_UNKNOWN_OP, r"^\s*$", r"if\s.*:\s*$", "A branch is written scf.if %holds { ... } else { ... }."
    ),
    _Slip("to begin a region", "", r":\s*$", "A body stands between { and }, with no colon before it."),
    _Slip("expected SSA operand", r"\w$", rf"\({_VALUE}", "Leave out the brackets around the operands."),
    _Slip("expected ','", rf"{_VALUE}\s*$", rf"[-+*/@]\s*{_VALUE}", "A comma goes between the operands."),
    _Slip(r"expected '\['", r"=\s*$", r"\(", "A list stands in square brackets, as in [1, 0]."),
    _Slip(
        "cannot name an operation with no results",
        "",
        "",
        "This op gives no value. Leave out the name and the =.",
    ),
    # Types
    _Slip(
        "expected non-function type|expected '<' in",
        r"\b(tensor|memref|vector)(<\()?$",
        r"\d|[\[(]",
        "Join the sizes and the element type with x, as in tensor<2x3xf32>.",
    ),
    _Slip(
        r"'arith\.\w+i' op operand.* but got '(\w+<[\dx?]*)?b?f\d",
        "",
        "",
        "This op is for integers. Those for floats end in f, as arith.addf does.",
    ),
    _Slip(
        r"'arith\.\w+f' op operand.* but got '(\w+<[\dx?]*)?i(\d|ndex)",
        "",
        "",
        "This op is for floats. Those for integers end in i, as arith.addi does.",
    ),
    _Slip(
        r"'(stablehlo|mhlo)\.\w+' op operand.* must be [\w ]*tensor.* but got '(b?f|i)\d+'",
        "",
        "",
        "This op takes tensors, such as tensor<f32>. The ops for scalars are in arith and math.",
    ),
]


def python_slip(message: str, text: str, line: str, column: int) -> str:
    """The hint for MLIR's `message` about `line[column]`, which is a line of `text`. Empty if none fits."""
    before, at = line[max(0, column - 300) : column], line[column : column + 300]
    before, at = before + at[: len(at) - len(at.lstrip())], at.lstrip()
    if (alias := re.match(r"#\w+", at)) and re.search(rf"^{alias[0]} =", text, re.M):
        return ""
    if said := _missing_percent(message, text, before, at) or _operator(message, before, at):
        return said
    for slip in _SLIPS:
        if re.search(slip.message, message) and re.search(slip.before, before) and re.match(slip.at, at):
            return slip.hint
    return ""


def start_of_fault(message: str, text: str, offset: int) -> int:
    """Where in `text` the fault starts that MLIR reports at `offset`, which may be on a neighbouring line."""
    if "floating point value not valid" in message:
        literals = re.finditer(r"-?\d+\.\d*(?:[eE][-+]?\d+)?(?=\s*:)", text[:offset])
        return max((found.start() for found in literals), default=offset)
    if _NO_OP in message and (gap := re.compile(r"(?:\s|//.*\n)*\n[ \t]*(?=#|/\*)").match(text, offset)):
        return gap.end()
    return offset


def _missing_percent(message: str, text: str, before: str, at: str) -> str:
    """The hint for a bare name where a value is wanted, if the text has that value or it is a new counter."""
    name = re.match(r"[A-Za-z_]\w*(?![\w.(])", at)
    is_in_an_index = re.search(_IN_INDEX, before) and not re.search(r"[\w)]\s+$", before)
    wants_an_index = is_in_an_index and re.search(r"undeclared identifier|expected '\]'", message)
    if not name or not (wants_an_index or "expected SSA operand" in message):
        return ""
    if re.search(r"\.for\s*$", before) or re.search(rf"%{name[0]}(?![\w$.])", text):
        return f"A value's name starts with %: write %{name[0]}."
    return ""


def _operator(message: str, before: str, at: str) -> str:
    """The hint for one of Python's operators in place of an op, or of a comparison's name."""
    if (sign := re.match(r"[<>=!]=|[<>]", at)) and re.search(r"(compare|cmp[fi])\s*$", before):
        return _comparison(sign[0])
    if _NO_OP not in message or not re.search(_AFTER_EQUALS, before):
        return ""
    operation = _OPERATION.match(at)
    if not operation:
        is_negation = re.match(rf"-{_VALUE}", at)
        return _op_for("-", "stablehlo.negate %a", "arith.negf") if is_negation else ""
    if operation[1] == "@":
        return "There is no operator @: a product of matrices is the op stablehlo.dot_general."
    if operation[1] in COMPARISONS:
        return _comparison(operation[1])
    tensors, floats, integers = _OPERATORS[operation[1]]
    return _op_for(operation[1], f"{tensors} %a, %b", f"{floats} for floats and {integers} for integers")


def _op_for(sign: str, on_tensors: str, on_scalars: str) -> str:
    return (
        f"There is no operator {sign}: each line names one op. For tensors, write {on_tensors} : "
        f"tensor<3xf32>, with their type. For scalars, there is {on_scalars}."
    )


def _comparison(sign: str) -> str:
    name = COMPARISONS[sign]
    for_integers = name.lower() if name in ("EQ", "NE") else f"s{name.lower()}"
    for_floats = "une" if name == "NE" else f"o{name.lower()}"
    return (
        f"There is no operator {sign}: write stablehlo.compare {name}, %a, %b for tensors, "
        f"arith.cmpf {for_floats}, %a, %b for floats or arith.cmpi {for_integers}, %a, %b for integers, "
        "and then the type."
    )
