"""A program with several moves, and patterns such as a student writes."""

import hlo_viz as viz

PROGRAM = """func.func @main(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %a = arith.muli %x, %one : i32
  %b = arith.muli %a, %two : i32
  %c = arith.muli %b, %x : i32
  %d = arith.muli %c, %one : i32
  return %d : i32
}"""


def chain(length):
    """A program that multiplies by 1 again and again."""
    body = "".join(f"%v{i + 1} = arith.muli %v{i}, %one : i32\n" for i in range(length))
    return (
        f"func.func @main(%v0: i32) -> i32 {{ %one = arith.constant 1 : i32\n{body}return %v{length} : i32 }}"
    )


@viz.pattern("arith.muli")
def times_one(op, b):
    x, factor = op.operands
    if not b.is_constant(factor, 1):
        b.decline(f"{factor} is not 1")
    return x


@viz.pattern("arith.muli", benefit=2)
def times_two(op, b):
    x, factor = op.operands
    if not b.is_constant(factor, 2):
        b.skip(f"{factor} is not 2")
    return b.op("arith.addi", [x, x], "i32")


@viz.pattern("arith.muli")
def forgets_the_factor(op, b):
    return op.operands[0]


@viz.pattern("func.return")
def crashes(op, b):
    return op.operands[5]
