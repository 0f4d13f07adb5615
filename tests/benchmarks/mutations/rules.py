"""Right rewrites that move, reduce and store elements. `«kind text»` marks a place for a mutation.

A word in capitals is filled in: T is the element type, N a size, and the others are below.
"""

import re
from typing import NamedTuple


class Rule(NamedTuple):
    """A right rewrite, as lines of IR. Each side ends by defining `%r`, if there is a result."""

    arguments: str
    result: str
    before: str
    after: str


_WORDS = {
    "i32": {"ADD": "addi", "MUL": "muli", "MAX": "maxsi", "GREATER": "cmpi sgt,", "ZERO": "0", "ONE": "1",
            "LIMIT": "1000", "LEAST": str(-(2**31)), "MOST": str(2**31 - 1)},
    "f32": {"ADD": "addf", "MUL": "mulf", "MAX": "maximumf", "GREATER": "cmpf ogt,", "ZERO": "0.0",
            "ONE": "1.0", "LIMIT": "1000.0", "LEAST": "0xFF800000", "MOST": "0x7F800000"},
}  # fmt: skip


def written(rule, element, size):
    """The text of both sides."""
    words = {
        **_WORDS[element],
        "T": element,
        "N": str(size),
        "CELL": f"tensor<{element}>",
        "ROW": f"tensor<{size}x{element}>",
        "SQUARE": f"tensor<{size}x{size}x{element}>",
        "CUBE": f"tensor<{size}x{size}x{size}x{element}>",
        "LINE": f"memref<12x{element}>",
        "GRID": f"memref<{size}x{size}x{element}>",
    }
    returned = f"return %r : {rule.result}" if rule.result else "return"
    for side in rule.before, rule.after:
        text = f"func.func @main({rule.arguments}) -> ({rule.result}) {{\n{side.strip()}\n{returned}\n}}"
        yield re.sub(r"(?<![A-Z0-9])[A-Z]+(?![A-Z0-9])", lambda word: words.get(word[0], word[0]), text)


def _reduce(result, x, name, start, axes, given, made):
    return f"""
      %{result}_start = stablehlo.constant dense<{start}> : CELL
      %{result} = stablehlo.reduce(%{x} init: %{result}_start) applies stablehlo.{name}
        across dimensions = [{axes}] : ({given}, CELL) -> {made}"""


def _loop(counter, lower, upper, step="1", carrying="", result=""):
    """The opening lines of an `scf.for`."""
    ends = {"from": lower, "to": upper, "by": step}
    lines = [f"%{counter}_{name} = arith.constant {end} : index" for name, end in ends.items()]
    head = f"scf.for %{counter} = %{counter}_from to %{counter}_to step %{counter}_by"
    return "\n".join(
        [*lines, f"%{result} = {head} iter_args({carrying}) -> T {{" if result else f"{head} {{"]
    )


def _fold(result, name, start, *bounds):
    """A loop that folds the elements of `%m` into `start`."""
    return f"""{_loop(f"{result}_i", *bounds, carrying=f"%total = {start}", result=result)}
      %x = memref.load %m[%{result}_i] : LINE
      %next = arith.{name} %total, %x : T
      scf.yield %next : T
    }}"""


_LONG, _HALF = "tensor<12xT>", "tensor<6xT>"
_ON_TENSORS = [
    Rule("%x: CUBE", "SQUARE",
        _reduce("r", "x", "add", "ZERO", 2, "CUBE", "SQUARE"),
        "%t = stablehlo.transpose %x, dims = [«permutation 2, 0, 1»] : (CUBE) -> CUBE"
        + _reduce("r", "t", "add", "«start ZERO»", "«dimension 0»", "CUBE", "SQUARE")),
    Rule("%x: CUBE", "ROW",
        _reduce("r", "x", "maximum", "LEAST", "0, 1", "CUBE", "ROW"),
        _reduce("s", "x", "maximum", "«start LEAST»", "«dimension 0»", "CUBE", "SQUARE")
        + _reduce("r", "s", "maximum", "«start LEAST»", "«dimension 0»", "SQUARE", "ROW")),
    Rule("%x: SQUARE", "ROW",
        "%t = stablehlo.transpose %x, dims = [1, 0] : (SQUARE) -> SQUARE"
        + _reduce("r", "t", "multiply", "ONE", 0, "SQUARE", "ROW"),
        _reduce("r", "x", "multiply", "«start ONE»", "«dimension 1»", "SQUARE", "ROW")),
    Rule(f"%x: {_LONG}", "CELL",
        _reduce("r", "x", "minimum", "MOST", 0, _LONG, "CELL"),
        f"""%a = stablehlo.slice %x [«slice 0:6»] : ({_LONG}) -> {_HALF}
        %b = stablehlo.slice %x [«slice 6:12»] : ({_LONG}) -> {_HALF}
        %both = stablehlo.minimum %a, %b : {_HALF}"""
        + _reduce("r", "both", "minimum", "«start MOST»", 0, _HALF, "CELL")),
    Rule("%x: CUBE", "CUBE",
        """%t = stablehlo.transpose %x, dims = [1, 2, 0] : (CUBE) -> CUBE
        %r = stablehlo.transpose %t, dims = [0, 2, 1] : (CUBE) -> CUBE""",
        "%r = stablehlo.transpose %x, dims = [«permutation 1, 0, 2»] : (CUBE) -> CUBE"),
    Rule("%a: SQUARE, %b: SQUARE", "SQUARE",
        """%t = stablehlo.transpose %a, dims = [1, 0] : (SQUARE) -> SQUARE
        %r = stablehlo.dot_general %t, %b, contracting_dims = [1] x [0] : (SQUARE, SQUARE) -> SQUARE""",
        """%t = stablehlo.dot_general %b, %a, contracting_dims = [«dimension 0»] x [«dimension 0»]
          : (SQUARE, SQUARE) -> SQUARE
        %r = stablehlo.transpose %t, dims = [«permutation 1, 0»] : (SQUARE) -> SQUARE"""),
    Rule("%x: SQUARE, %y: CUBE", "CUBE",
        """%b = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (SQUARE) -> CUBE
        %t = stablehlo.transpose %b, dims = [2, 1, 0] : (CUBE) -> CUBE
        %r = stablehlo.maximum %t, %y : CUBE""",
        """%b = stablehlo.broadcast_in_dim %x, dims = [«permutation 2, 1»] : (SQUARE) -> CUBE
        %r = stablehlo.maximum %b, %y : CUBE"""),
    Rule("%x: SQUARE, %y: SQUARE", "SQUARE",
        """%i = stablehlo.iota dim = 0 : SQUARE
        %j = stablehlo.iota dim = 1 : SQUARE
        %below = stablehlo.compare GE, %i, %j : (SQUARE, SQUARE) -> tensor<NxNxi1>
        %r = stablehlo.select %below, %x, %y : tensor<NxNxi1>, SQUARE""",
        """%i = stablehlo.iota dim = «dimension 0» : SQUARE
        %j = stablehlo.iota dim = «dimension 1» : SQUARE
        %above = stablehlo.compare LT, %i, %j : (SQUARE, SQUARE) -> tensor<NxNxi1>
        %r = stablehlo.select %above, %y, %x : tensor<NxNxi1>, SQUARE"""),
    Rule("%x: tensor<8x8xT>", "tensor<3x4xT>",
        """%s = stablehlo.slice %x [1:4, 2:6] : (tensor<8x8xT>) -> tensor<3x4xT>
        %r = stablehlo.reverse %s, dims = [0] : tensor<3x4xT>""",
        """%t = stablehlo.reverse %x, dims = [«dimension 0»] : tensor<8x8xT>
        %r = stablehlo.slice %t [«slice 4:7», «slice 2:6»] : (tensor<8x8xT>) -> tensor<3x4xT>"""),
    Rule(f"%x: {_LONG}, %y: tensor<4xT>", _LONG,
        f"""%a = stablehlo.slice %x [0:3] : ({_LONG}) -> tensor<3xT>
        %b = stablehlo.slice %x [7:12] : ({_LONG}) -> tensor<5xT>
        %r = stablehlo.concatenate %a, %y, %b, dim = 0
          : (tensor<3xT>, tensor<4xT>, tensor<5xT>) -> {_LONG}""",
        f"""%at = stablehlo.constant dense<«slice 3»> : tensor<i32>
        %r = stablehlo.dynamic_update_slice %x, %y, %at : ({_LONG}, tensor<4xT>, tensor<i32>) -> {_LONG}"""),
    Rule(f"%x: {_LONG}", _HALF,
        f"%r = tensor.extract_slice %x[1] [6] [2] : {_LONG} to {_HALF}",
        f"""%a = tensor.extract_slice %x[«slice 1»] [3] [«slice 2»] : {_LONG} to tensor<3xT>
        %b = tensor.extract_slice %x[«slice 7»] [3] [«slice 2»] : {_LONG} to tensor<3xT>
        %new = tensor.empty() : {_HALF}
        %half = tensor.insert_slice %a into %new[«slice 0»] [3] [1] : tensor<3xT> into {_HALF}
        %r = tensor.insert_slice %b into %half[«slice 3»] [3] [1] : tensor<3xT> into {_HALF}"""),
]  # fmt: skip

_ON_BUFFERS = [
    Rule("%m: LINE", "T",
        "%start = arith.constant ZERO : T\n" + _fold("r", "ADD", "%start", 0, 12),
        "%start = arith.constant «start ZERO» : T\n" + _fold("s", "ADD", "%start", "«loop 0»", "«loop 5»")
        + "\n" + _fold("r", "ADD", "%s", "«loop 5»", "«loop 12»", "«loop 1»")),
    Rule("%m: LINE", "T",
        "%start = arith.constant LEAST : T\n" + _fold("r", "MAX", "%start", 0, 12),
        "%start = arith.constant «start LEAST» : T\n"
        + _fold("s", "MAX", "%start", "«loop 0»", "«loop 12»", 2)
        + "\n" + _fold("r", "MAX", "%s", "«loop 1»", "«loop 12»", "«loop 2»")),
    Rule("%a: GRID, %b: GRID", "",
        f"""{_loop("i", 0, "N")}
          {_loop("j", 0, "N")}
            %x = memref.load %a[%i, %j] : GRID
            memref.store %x, %b[%j, %i] : GRID
          }}
        }}""",
        f"""%copy = memref.alloc() : GRID
        {_loop("j", "«loop 0»", "«loop N»")}
          {_loop("i", "«loop 0»", "«loop N»", "«loop 1»")}
            %x = memref.load %a[«permutation %i, %j»] : GRID
            memref.store %x, %copy[«permutation %j, %i»] : GRID
          }}
        }}
        memref.copy %copy, %b : GRID to GRID"""),
    Rule("%a: GRID, %b: GRID, %c: GRID", "",
        f"""%zero = arith.constant ZERO : T
        {_loop("i", 0, "N")}
          {_loop("j", 0, "N")}
            {_loop("k", 0, "N", carrying="%total = %zero", result="sum")}
              %x = memref.load %a[%i, %k] : GRID
              %y = memref.load %b[%k, %j] : GRID
              %product = arith.MUL %x, %y : T
              %next = arith.ADD %total, %product : T
              scf.yield %next : T
            }}
            memref.store %sum, %c[%i, %j] : GRID
          }}
        }}""",
        f"""%zero = arith.constant «start ZERO» : T
        %sums = memref.alloc() : GRID
        {_loop("i", "«loop 0»", "N")}
          {_loop("j", 0, "«loop N»")}
            memref.store %zero, %sums[%i, %j] : GRID
            {_loop("k", "«loop 0»", "«loop N»")}
              %x = memref.load %a[«permutation %i, %k»] : GRID
              %y = memref.load %b[«permutation %k, %j»] : GRID
              %total = memref.load %sums[%i, %j] : GRID
              %product = arith.MUL %x, %y : T
              %next = arith.ADD %total, %product : T
              memref.store %next, %sums[%i, %j] : GRID
            }}
          }}
        }}
        memref.copy %sums, %c : GRID to GRID"""),
    Rule("%m: LINE", "",
        f"""%limit = arith.constant LIMIT : T
        {_loop("i", 0, 12)}
          %x = memref.load %m[%i] : LINE
          %over = arith.GREATER %x, %limit : T
          %y = arith.select %over, %limit, %x : T
          memref.store %y, %m[%i] : LINE
        }}""",
        f"""%limit = arith.constant LIMIT : T
        {_loop("i", "«loop 0»", "«loop 12»", "«loop 1»")}
          %x = memref.load %m[%i] : LINE
          %over = arith.GREATER %x, %limit : T
          scf.if %over {{
            memref.store %limit, %m[%i] : LINE
          }}
        }}"""),
    Rule("%m: LINE", "",
        f"""%last = arith.constant 11 : index
        %old = memref.alloc() : LINE
        memref.copy %m, %old : LINE to LINE
        {_loop("i", 0, 12)}
          %j = arith.subi %last, %i : index
          %x = memref.load %old[%j] : LINE
          memref.store %x, %m[%i] : LINE
        }}""",
        f"""%last = arith.constant 11 : index
        {_loop("i", "«loop 0»", "«loop 6»")}
          %j = arith.subi %last, %i : index
          %x = memref.load %m[%j] : LINE
          %y = memref.load %m[%i] : LINE
          memref.store %x, %m[%i] : LINE
          memref.store %y, %m[%j] : LINE
        }}"""),
    Rule("%m: LINE", "T",
        f"""%zero = arith.constant ZERO : T
        {_loop("i", 0, 12, carrying="%total = %zero", result="r")}
          %x = memref.load %m[%i] : LINE
          %next = arith.ADD %total, %x : T
          memref.store %total, %m[%i] : LINE
          scf.yield %next : T
        }}""",
        f"""%zero = arith.constant «start ZERO» : T
        %first = arith.constant 0 : index
        %cell = memref.alloc() : memref<1xT>
        memref.store %zero, %cell[%first] : memref<1xT>
        {_loop("i", "«loop 0»", "«loop 12»")}
          %total = memref.load %cell[%first] : memref<1xT>
          %x = memref.load %m[%i] : LINE
          memref.store %total, %m[%i] : LINE
          %next = arith.ADD %total, %x : T
          memref.store %next, %cell[%first] : memref<1xT>
        }}
        %r = memref.load %cell[%first] : memref<1xT>"""),
    # A count that an argument gives, split into a head and a tail.
    Rule("%m: LINE, %n: i32", "T",
        """%zero = arith.constant ZERO : T
        %wide = arith.index_castui %n : i32 to index
        %from = arith.constant 0 : index
        %by = arith.constant 1 : index
        %most = arith.constant 13 : index
        %count = arith.remui %wide, %most : index
        %r = scf.for %i = %from to %count step %by iter_args(%total = %zero) -> T {
          %x = memref.load %m[%i] : LINE
          %next = arith.ADD %total, %x : T
          scf.yield %next : T
        }""",
        """%zero = arith.constant «start ZERO» : T
        %wide = arith.index_castui %n : i32 to index
        %from = arith.constant «loop 0» : index
        %by = arith.constant 1 : index
        %most = arith.constant 13 : index
        %count = arith.remui %wide, %most : index
        %head = arith.constant «loop 8» : index
        %tail = arith.constant «loop 8» : index
        %middle = arith.minui %count, %head : index
        %s = scf.for %i = %from to %middle step %by iter_args(%total = %zero) -> T {
          %x = memref.load %m[%i] : LINE
          %next = arith.ADD %total, %x : T
          scf.yield %next : T
        }
        %r = scf.for %i = %tail to %count step %by iter_args(%total = %s) -> T {
          %x = memref.load %m[%i] : LINE
          %next = arith.ADD %total, %x : T
          scf.yield %next : T
        }"""),
]  # fmt: skip
RULES = _ON_TENSORS + _ON_BUFFERS
