"""Cases of scf, affine and memref."""

import math

from .case import listed, shaped

# Those that MLIR can lower.
_REDUCTIONS = {"f32": ("addf", "mulf", "maximumf", "minimumf"), "i32": ("addi", "muli", "andi", "ori")}
_ATOMICS = {
    "f32": ("assign", "addf", "maximumf", "minimumf", "maxnumf", "minnumf"),
    "i32": ("assign", "addi", "andi", "ori", "xori", "maxs", "maxu", "mins", "minu"),
}


def scf_loops(case):
    buffer, start = case.input("memref<12xi32>"), case.input("i32")
    lower, upper, step = (case.index(case.number(*ends)) for ends in ((0, 4), (2, 12), (1, 3)))
    one, limit = case.input("i32", 1), case.input("i32", between=(0, 40))
    total = case.op(
        f"""scf.for %i = {lower} to {upper} step {step} iter_args(%sum = {start}) -> i32 {{
          %x = memref.load {buffer}[%i] : {buffer.type}
          %less = arith.cmpi {case.pick("slt", "ult")}, %x, %sum : i32
          %next = scf.if %less -> i32 {{
            memref.store %sum, {buffer}[%i] : {buffer.type}
            scf.yield %x : i32
          }} else {{
            %more = arith.{case.pick("addi", "muli", "xori")} %x, %sum : i32
            scf.yield %more : i32
          }}
          scf.yield %next : i32
        }}""",
        "i32",
    )
    doubled = case.op(
        f"""scf.while (%x = {one}) : (i32) -> i32 {{
          %less = arith.cmpi slt, %x, {limit} : i32
          scf.condition(%less) %x : i32
        }} do {{
        ^bb0(%x: i32):
          %twice = arith.addi %x, %x : i32
          scf.yield %twice : i32
        }}""",
        "i32",
    )
    folded = case.op(
        f"""scf.parallel (%i) = ({lower}) to ({upper}) step ({step}) init ({start}) -> i32 {{
          %x = memref.load {buffer}[%i] : {buffer.type}
          scf.reduce(%x : i32) {{
          ^bb0(%a: i32, %b: i32):
            %c = arith.{case.pick("addi", "maxsi", "xori")} %a, %b : i32
            scf.reduce.return %c : i32
          }}
        }}""",
        "i32",
    )
    cases = f"case 1 {{ scf.yield {total} : i32 }} case 3 {{ scf.yield {doubled} : i32 }}"
    chosen = case.op(f"scf.index_switch {lower} -> i32 {cases} default {{ scf.yield {one} : i32 }}", "i32")
    case.give(total, doubled, folded, chosen)


def _expression(case, depth):
    if depth == 0:
        return case.pick("d0", "d1", "s0", str(case.number(-5, 5)))
    left, sign = _expression(case, depth - 1), case.pick("+", "-", "*", "mod", "floordiv", "ceildiv")
    return f"({left} {sign} {_expression(case, depth - 1) if sign in '+-' else case.number(1, 5)})"


def affine_maps(case):
    a, b, c = (case.index(case.number(-20, 20)) for _ in "abc")
    for name, count in ("apply", 1), ("apply", 1), ("min", 3), ("max", 2):
        results = listed(_expression(case, 3) for _ in range(count))
        case.give(case.op(f"affine.{name} affine_map<(d0, d1)[s0] -> ({results})>({a}, {b})[{c}]", "index"))
    condition = f"affine_set<(d0, d1)[s0] : ({_expression(case, 2)} >= 0)>({a}, {b})[{c}]"
    branches = f"{{ affine.yield {a} : index }} else {{ affine.yield {b} : index }}"
    case.give(case.op(f"affine.if {condition} -> index {branches}", "index"))
    basis, digits = case.shape(3, 2, 5), [case.fresh("index") for _ in range(3)]
    flat = case.index(case.number(0, math.prod(basis) - 1))
    case.add(
        f"{listed(digits)} = affine.delinearize_index {flat} into ({listed(basis)}) : index, index, index"
    )
    case.give(*digits, case.op(f"affine.linearize_index [{listed(digits[::-1])}] by (7, 9) : index", "index"))


def affine_nest(case):
    source, target = case.input("memref<8x8xf32>"), case.input("memref<8x8xf32>")
    end = case.index(case.number(2, 7))
    case.add(f"""affine.for %i = {case.number(0, 2)} to {end} step {case.number(1, 2)} {{
      affine.for %j = 0 to min affine_map<(d0) -> (d0 + {case.number(1, 4)}, 7)>(%i) {{
        %x = affine.load {source}[%j + {case.number(0, 1)}, %i floordiv {case.number(1, 3)}] : {source.type}
        %y = affine.load {target}[%i, %j] : {target.type}
        %z = arith.{case.pick("addf", "subf", "mulf")} %x, %y : f32
        affine.store %z, {target}[%i + {case.number(0, 1)}, %j] : {target.type}
      }}
    }}""")


def affine_reductions(case):
    for element, kinds in _REDUCTIONS.items():
        buffer, end = case.input(f"memref<3x4x{element}>"), case.index(case.number(1, 4))
        for kind in kinds:
            loop = f'affine.parallel (%i, %j) = (1, 0) to (3, symbol({end})) step (1, 2) reduce ("{kind}")'
            body = f"%x = affine.load {buffer}[%i, %j] : {buffer.type}\naffine.yield %x : {element}"
            case.give(case.op(f"{loop} -> {element} {{\n{body}\n}}", element))


def atomics(case):
    for element, kinds in _ATOMICS.items():
        buffer = case.input(f"memref<4x{element}>")
        for kind in kinds:
            at = f"{case.input(element)}, {buffer}[{case.index(case.number(0, 3))}]"
            case.give(
                case.op(f"memref.atomic_rmw {kind} {at} : ({element}, {buffer.type}) -> {element}", element)
            )
    body = "^bb0(%old: i32):\n%new = arith.muli %old, %old : i32\nmemref.atomic_yield %new : i32"
    case.give(
        case.op(f"memref.generic_atomic_rmw {buffer}[{case.index(2)}] : {buffer.type} {{{body}}}", "i32")
    )


def views(case):
    buffer, x = case.input("memref<6x8xi32>"), case.input("i32", 99)
    (rows, columns), (down, across) = case.shape(2, 1, 3), case.shape(2, 1, 2)
    top, left = case.index(case.number(0, 1)), case.index(case.number(0, 3))
    type = f"memref<{rows}x{columns}xi32, strided<[{8 * down}, {across}], offset: ?>>"
    where = f"[{top}, {left}] [{rows}, {columns}] [{down}, {across}]"
    part = case.op(f"memref.subview {buffer}{where} : {buffer.type} to {type}", type)
    turned = f"memref<{columns}x{rows}xi32, strided<[{across}, {8 * down}], offset: ?>>"
    part = case.op(f"memref.transpose {part} (i, j) -> (j, i) : {type} to {turned}", turned)
    case.add(f"memref.store {x}, {part}[{case.index(columns - 1)}, {case.index(0)}] : {turned}")
    copied = case.input(shaped("memref", [columns, rows], "i32"))
    case.add(f"memref.copy {part}, {copied} : {turned} to {copied.type}")
    facts = [case.fresh("index") for _ in range(5)]
    types = f"{turned} -> memref<i32>, {listed(['index'] * 5)}"
    case.add(f"%base, {listed(facts)} = memref.extract_strided_metadata {part} : {types}")
    flat = case.op(
        f"memref.collapse_shape {buffer} [[0, 1]] : {buffer.type} into memref<48xi32>", "memref<48xi32>"
    )
    case.give(*facts, case.op(f"memref.load {flat}[{facts[0]}] : {flat.type}", "i32"))


def buffers_of_vectors(case):
    row = shaped("vector", case.shape(case.number(1, 2), 2), "f32")
    type, (first, second) = f"memref<?x{row}>", (case.index(number) for number in case.order(3)[:2])
    buffer = case.op(f"memref.alloc({case.index(3)}) : {type}", type)
    case.add(f"memref.store {case.input(row)}, {buffer}[{first}] : {type}")
    old = case.op(f"memref.load {buffer}[{first}] : {type}", row)
    case.add(f"memref.store {case.input(row)}, {buffer}[{first}] : {type}")
    case.add(f"affine.store {old}, {buffer}[symbol({second})] : {type}")
    case.give(old, *(case.op(f"affine.load {buffer}[symbol({at})] : {type}", row) for at in (first, second)))
    case.give(case.op(f"memref.dim {buffer}, {case.index(0)} : {type}", "index"))


WRITERS = [scf_loops, affine_maps, affine_nest, affine_reductions, atomics, views, buffers_of_vectors]
