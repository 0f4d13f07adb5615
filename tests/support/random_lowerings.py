"""Seeded random programs in `arith`, `scf`, `memref` and `linalg`, each with a pipeline that changes it."""

from itertools import count

BUFFER = "memref<4x4xi32>"
_TIDYING = ["canonicalize", "cse", "loop-invariant-code-motion", "sccp"]


def program(rng):
    """Statements on three buffers. Each loop has constants of its own, as a lowering leaves them."""
    names = (f"%v{n}" for n in count())

    def constant(lines, value, type):
        lines.append(f"{(name := next(names))} = arith.constant {value} : {type}")
        return name

    def buffers(number):
        return rng.sample(["%a", "%b", "%c"], number)

    def scalar(lines, values):
        for _ in range(rng.randint(1, 3)):
            other = constant(lines, rng.randint(0, 3), "i32") if rng.random() < 0.5 else rng.choice(values)
            name, kind = next(names), rng.choice(["addi", "muli", "xori", "subi"])
            lines.append(f"{name} = arith.{kind} {values[-1]}, {other} : i32")
            values = [*values, name]
        return values[-1]

    def fill(lines):
        lines.append(f"linalg.fill ins({scalar(lines, ['%x'])} : i32) outs({buffers(1)[0]} : {BUFFER})")

    def copy(lines):
        source, target = buffers(2)
        lines.append(f"linalg.copy ins({source} : {BUFFER}) outs({target} : {BUFFER})")

    def binary(lines):
        (a, b, c), name = buffers(3), rng.choice(["matmul", "add"])
        lines.append(f"linalg.{name} ins({a}, {b} : {BUFFER}, {BUFFER}) outs({c} : {BUFFER})")

    def loops(lines):
        (source, target), (i, j, loaded) = buffers(2), [next(names) for _ in range(3)]
        for index in i, j:
            low, high, step = (constant(lines, n, "index") for n in (0, rng.randint(2, 4), 1))
            lines.append(f"scf.for {index} = {low} to {high} step {step} {{")
        lines.append(f"{loaded} = memref.load {source}[{i}, {j}] : {BUFFER}")
        lines += [f"memref.store {scalar(lines, ['%x', loaded])}, {target}[{i}, {j}] : {BUFFER}", "}", "}"]

    def branch(lines):
        lines.append("scf.if %p {")
        rng.choice([fill, copy, loops])(lines)
        lines.append("}")

    def call(lines):
        lines.append(f"func.call @helper({', '.join(buffers(3))}, %x, %p) : ({types}) -> ()")

    def body(kinds, length):
        lines = []
        for _ in range(length):
            rng.choice(kinds)(lines)
        return "\n".join([*lines, "return"])

    types = f"{BUFFER}, {BUFFER}, {BUFFER}, i32, i1"
    head = f"(%a: {BUFFER}, %b: {BUFFER}, %c: {BUFFER}, %x: i32, %p: i1)"
    helper = body([fill, copy, loops], 1)
    main = body([fill, copy, binary, loops, branch, call], rng.randint(2, 5))
    return f"func.func private @helper{head} {{\n{helper}\n}}\nfunc.func @main{head} {{\n{main}\n}}\n"


def pipeline(rng):
    def tidying():
        passes = rng.sample(_TIDYING, rng.randint(0, 2))
        return [f"func.func({','.join(passes)})"] if passes and rng.random() < 0.5 else passes

    start = rng.sample(["inline", "linalg-generalize-named-ops"], rng.randint(0, 2))
    lowering = rng.choice(
        [
            ["convert-linalg-to-loops"],
            ["convert-linalg-to-affine-loops", "func.func(affine-loop-unroll{unroll-factor=2})"],
            ["func.func(convert-linalg-to-affine-loops)", *tidying(), "lower-affine"],
            ["convert-linalg-to-affine-loops", "func.func(affine-loop-tile{tile-size=2},lower-affine)"],
        ]
    )
    return ",".join([*tidying(), *start, *lowering, *tidying(), "canonicalize"])
