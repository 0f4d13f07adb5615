"""Python and MLIR as tokens, each with the name of its colour in the theme."""

from functools import lru_cache
from itertools import groupby
from typing import Any, ClassVar

from pygments import token
from pygments.lexer import Lexer, RegexLexer
from pygments.lexers.python import PythonLexer

from .messages import Token

_COLOURS = {
    token.Comment: "soft",
    token.Keyword: "matched",
    token.Keyword.Type: "soft",
    token.Operator.Word: "matched",
    token.Name.Decorator: "chain",
    token.Name.Function: "chain",
    token.Name.Class: "chain",
    token.String: "created",
    token.Number: "erased",
}


class _MlirLexer(RegexLexer):
    """A lexer for MLIR, which Pygments lacks."""

    tokens: ClassVar[Any] = {
        "root": [
            (r"//.*", token.Comment),
            (r'"\w+\.[\w.]+"(?=\()', token.Keyword),
            (r'"(?:[^"\\]|\\.)*"', token.String),
            (r"[%^#][\w.$#]+", token.Name.Variable),
            (r"@[\w.$]+", token.Name.Function),
            (
                r"(?:tensor|vector|memref)<(?:[^<>]|<[^<>]*>)*>|![\w.]+|(?:[su]?i|b?f)\d+\b",
                token.Keyword.Type,
            ),
            (r"[a-z_]\w*\.[\w.]+|(?:return|module|call)\b", token.Keyword),
            (r"-?\d[\w.]*(?:[-+]\d+)?", token.Number),
            (r"\w+|\s+|.", token.Text),
        ]
    }


_MLIR, _PYTHON = _MlirLexer(ensurenl=False, stripnl=False), PythonLexer(ensurenl=False)


def mlir_tokens(text: str) -> list[Token]:
    return _tokens(_MLIR, text)


# The changes of one step share most of their lines.
@lru_cache(maxsize=4096)
def python_tokens(text: str) -> list[Token]:
    return _tokens(_PYTHON, text)


def _tokens(lexer: Lexer, text: str) -> list[Token]:
    runs = groupby(lexer.get_tokens(text), key=lambda each: _colour(each[0]))
    return [(colour, "".join(part for _, part in run)) for colour, run in runs]


def _colour(kind: Any) -> str:
    if kind is None:
        return "ink"
    return _COLOURS.get(kind) or _colour(kind.parent)
