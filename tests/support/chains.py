"""Programs of any length in which every op is rewritten once."""

import hlo_viz as viz

EQUATION = "ij,jk->ik"
TYPE = "tensor<2x2xf32>"


def einsum_chain(length):
    lines = [f"func.func @main(%v0: {TYPE}, %w: {TYPE}) -> {TYPE} {{"]
    for n in range(length):
        lines.append(
            f'%v{n + 1} = "stablehlo.einsum"(%v{n}, %w) {{einsum_config = "{EQUATION}"}} '
            f": ({TYPE}, {TYPE}) -> {TYPE}"
        )
    return viz.parse("\n".join([*lines, f"return %v{length} : {TYPE}", "}"]))
