"""The exercises of lesson 1, on reading and writing IR."""

from typing import Any

from ...ir import Module, tensor
from .. import answers
from ..feedback import Mistake
from ..grading import exercise
from ..structure import count_work
from ..trials import inputs_of, require_same


@exercise(
    "Write a line of Python for each op, with the same names. The order of subtract's operands matters."
)
def read_ir(program: Module, answer: Any) -> str:
    return require_same(answers.as_function(answer), answers.as_program(program))


@exercise("An op does one thing, so you need three: a sum, a difference and a product. Give each a new name.")
def write_ir(answer: Any) -> str:
    inputs = inputs_of(tensor([3], "f32"), tensor([3], "f32"))
    return require_same(answers.as_program(answer), lambda a, b: (a + b) * (a - b), inputs, "%a", "%b")


@exercise("Both products have the factor %a. Take it out of the sum.")
def rewrite_by_hand(program: Module, answer: Any) -> str:
    old, new = answers.as_program(program), answers.as_program(answer)
    tried = require_same(new, old)
    before, after = count_work(old), count_work(new)
    if after >= before:
        raise Mistake(f"The results are right, but it takes {after} ops, and the original takes {before}.")
    return f"{tried} It takes {after} ops in place of {before}."
