"""Programs of a single op, written from the arrays that go in and come out."""

import hlo_viz as viz
from tests.support.xla import type_of


def one_op(name, operands, results, attributes="", kind="tensor"):
    """A program of one op. `operands` and `results` hold arrays, or types as text."""
    given, made = ([x if isinstance(x, str) else type_of(x, kind) for x in xs] for xs in (operands, results))
    names = [f"%a{n}" for n in range(len(given))]
    arguments = ", ".join(map(": ".join, zip(names, given, strict=True)))
    outputs = ", ".join(f"%r{n}" for n in range(len(made)))
    return f"""func.func @main({arguments}) -> ({", ".join(made)}) {{
      {outputs} = "{name}"({", ".join(names)}) {attributes} : ({", ".join(given)}) -> ({", ".join(made)})
      return {outputs} : {", ".join(made)}
    }}"""


def run_text(program, *arrays, **options):
    return viz.run(viz.parse(program), *arrays, **options)
