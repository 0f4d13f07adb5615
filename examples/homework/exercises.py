"""The exercises of this assignment. Students get this file, so it holds no answer."""

import hlo_viz as viz
from hlo_viz.course import Mistake, as_function, as_program, exercise, require_rewrites, require_same

POLYNOMIAL = viz.parse("""
func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
  %square = stablehlo.multiply %x, %x : tensor<4xi32>
  %cube = stablehlo.multiply %square, %x : tensor<4xi32>
  %fourth = stablehlo.multiply %cube, %x : tensor<4xi32>
  %result = stablehlo.subtract %fourth, %square : tensor<4xi32>
  return %result : tensor<4xi32>
}""")


@exercise("Write a line of Python for each op.")
def in_numpy(answer):
    return require_same(as_function(answer), POLYNOMIAL)


@exercise("You have the square already. What is its square?")
def fewer_ops(answer):
    program = as_program(answer)
    tried = require_same(program, POLYNOMIAL)
    ops = len([op for op in program.walk() if op.results])
    if ops > 3:
        raise Mistake(f"The results are right, but it takes {ops} ops.")
    return f"{tried} It takes {ops} ops."


def times(factor, element="i32"):
    type = f"tensor<3x{element}>"
    return f"""
    func.func @main(%x: {type}) -> {type} {{
      %factor = stablehlo.constant dense<{factor}> : {type}
      %result = stablehlo.multiply %x, %factor : {type}
      return %result : {type}
    }}"""


@exercise("A power of two has one bit set. Does a shift work for floats?")
def multiply_by_shift(pattern):
    return require_rewrites(
        pattern,
        fires=[(program, "shift_left") for program in (times(8), times(2, "i64"), times([4, 64, 2], "ui8"))],
        declines=[times(6), times(0), times(-4), times([2, 3, 4]), times(8.0, "f32")],
    )
