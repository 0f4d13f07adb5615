"""Reading IR, and a first rewrite."""

from typing import Any

from ...ir import Module
from .. import answers
from ..feedback import Mistake
from ..trials import inputs_for, require_same, require_same_program, running
from .registry import exercise


@exercise(
    "Write a line of Python for each op, with the same names. The order of subtract's operands matters."
)
def read_ir(program: Module, answer: Any) -> str:
    program = answers.program(program)
    return require_same(answers.function(answer), running(program), inputs_for(program), "a", "b")


@exercise("An op does one thing, so you need three: a sum, a difference and a product. Give each a new name.")
def write_ir(answer: Any) -> str:
    module = answers.program(answer)
    return require_same(running(module), lambda a, b: (a + b) * (a - b), inputs_for(module), "%a", "%b")


@exercise("Both products have the factor %a. Take it out of the sum.")
def rewrite_by_hand(program: Module, answer: Any) -> str:
    old, new = answers.program(program), answers.program(answer)
    tried, before, after = require_same_program(new, old), _work(old), _work(new)
    if after >= before:
        raise Mistake(f"The results are right, but it takes {after} ops, and the original takes {before}.")
    return f"{tried} It takes {after} ops in place of {before}."


def _work(module: Module) -> int:
    return sum(bool(op.results) for op in module.walk())
