"""Evaluates a z3 formula on many inputs at once: as a circuit, with a bit of a big integer for each."""

import operator
from functools import reduce

import numpy as np
import z3

# Not the global one, just as in a proof.
CONTEXT = z3.Context()
_GATES = {
    z3.Z3_OP_TRUE: lambda: -1,
    z3.Z3_OP_FALSE: lambda: 0,
    z3.Z3_OP_NOT: operator.invert,
    z3.Z3_OP_AND: lambda *xs: reduce(operator.and_, xs),
    z3.Z3_OP_OR: lambda *xs: reduce(operator.or_, xs),
    z3.Z3_OP_XOR: lambda *xs: reduce(operator.xor, xs),
    z3.Z3_OP_EQ: lambda a, b: ~(a ^ b),
    z3.Z3_OP_ITE: lambda condition, a, b: (condition & a) | (~condition & b),
}


class Circuit:
    def __init__(self, lanes):
        self.lanes, self.wires = lanes, {}

    def input(self, numbers, width):
        """A bit vector that has each of these unsigned numbers in turn."""
        bits = []
        for place in range(width):
            name = f"in{len(self.wires)}"
            column = np.packbits((numbers >> place) & 1 != 0, bitorder="little")
            self.wires[name] = int.from_bytes(column, "little")
            bits.append(
                z3.If(z3.Bool(name, CONTEXT), z3.BitVecVal(1, 1, CONTEXT), z3.BitVecVal(0, 1, CONTEXT))
            )
        return z3.Concat(*reversed(bits)) if width > 1 else bits[0]

    def holds(self, formula):
        """Whether the formula is true, for each input. What z3 leaves open is taken to be 0."""
        z3.set_param("rewriter.hi_fp_unspecified", True)
        try:
            gates = z3.Then("simplify", "fpa2bv", "simplify", "bit-blast", ctx=CONTEXT)(formula).as_expr()
        finally:
            z3.set_param("rewriter.hi_fp_unspecified", False)
        context, known = gates.ctx_ref(), {}

        def value(gate):
            # The C functions, since z3's Python objects cost ten times as much.
            if gate.value not in known:
                declaration = z3.Z3_get_app_decl(context, gate)
                function = _GATES.get(z3.Z3_get_decl_kind(context, declaration))
                if function:
                    count = z3.Z3_get_app_num_args(context, gate)
                    bits = function(*[value(z3.Z3_get_app_arg(context, gate, n)) for n in range(count)])
                else:
                    bits = self.wires.get(z3.Z3_ast_to_string(context, gate), 0)
                known[gate.value] = bits
            return known[gate.value]

        bits = (value(gates.as_ast()) % 2**self.lanes).to_bytes(-(-self.lanes // 8), "little")
        return np.unpackbits(np.frombuffer(bits, "u1"), count=self.lanes, bitorder="little") != 0
