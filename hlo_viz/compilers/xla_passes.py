"""What XLA's common passes are for."""

import re

_PURPOSES = {
    "algsimp": "applies rules of algebra, such as x * 1 = x, and drops reshapes and broadcasts that do nothing",
    "adding-copies-to-resolve-interference": "copies each value that might be overwritten while still needed",
    "adding-special-case-copies": "copies outputs that would share a buffer with an input or a constant",
    "all-reduce-combiner": "merges all-reduces, so that the devices talk less often",
    "batch-dot-simplification": "drops batch dimensions of size 1 from products",
    "call-inliner": "puts each function's body in place of its calls, so that later passes see across them",
    "comparison-expander": "spells a total order on floats as a comparison of their bits",
    "conditional-canonicalizer": "makes every branch take and return a tuple",
    "conditional-to-select": "computes both branches and selects, where that is cheap",
    "constant-folding": "computes now what does not depend on the inputs",
    "conv-rewriter": "hands convolutions to cuDNN",
    "copy-insertion": "adds the copies that let buffers be updated in place, and be shared by a loop's rounds",
    "cse": "computes once what was computed twice from the same operands",
    "cublas-gemm-rewriter": "hands matrix products to cuBLAS",
    "dce": "erases what nothing uses",
    "dot-decomposer": "reshapes and transposes a product's operands into plain matrices",
    "dot-library-rewriter": "wraps products and reductions in fusions that a tuned library runs",
    "dot-merger": "joins products that share an operand into one larger product",
    "flatten-call-graph": "gives each call its own copy of the function, to be optimized for that call",
    "float-normalization": "computes in a wider type where the device has no arithmetic for a narrow one",
    "fusion": "merges ops into kernels, so that the values between them are never written to memory",
    "fusion-wrapper": "wraps each op that is still alone in a fusion, as code is generated for fusions",
    "gather-expander": "turns a gather into slices, in a loop if need be",
    "layout-assignment": "chooses the order of each array's dimensions in memory, and copies where two disagree",
    "layout-normalization": "reorders dimensions so that every array has the default layout",
    "logistic-expander": "spells the logistic function with simpler ops",
    "multi-output-fusion": "merges kernels that read the same data, so that it is read once",
    "priority-fusion": "merges ops into kernels, first where a cost model expects to save the most",
    "rematerialization": "computes values again instead of keeping them, to fit in memory",
    "removing-unnecessary-copies": "takes back each copy that turns out not to be needed",
    "reshape-decomposer": "turns a reshape into a bitcast, which moves no data, and a transpose if need be",
    "reshape-mover": "moves reshapes and transposes past elementwise ops, so that they can cancel",
    "rng-bit-generator-expander": "spells a random number generator as integer arithmetic",
    "scatter-expander": "turns a scatter into a loop of updates",
    "scatter-simplifier": "brings every scatter into one standard form",
    "select-and-scatter-expander": "spells the gradient of pooling with a reduce_window and a scatter",
    "simplify-conditional": "takes a branch whose condition is known, and drops unused results",
    "simplify-fp-conversions": "drops a conversion to a narrow float and straight back, and so its rounding",
    "simplify-sorts": "drops the operands of a sort whose results nothing uses",
    "simplify-while-loops": "drops what a loop carries but never changes or uses, and loops of one round",
    "small-while-loop-hoisting": "moves a small loop into a function that is compiled as one kernel",
    "spmd-partitioning": "turns the program into that of one device, with collectives between the shards",
    "topk-decomposer": "spells top-k as a sort and a slice",
    "topk-rewriter": "turns a sort and a slice into a call of a faster top-k",
    "transpose-folding": "folds a transpose into the product that uses it",
    "tree-reduction-rewriter": "splits a long reduction into stages, which changes the order of its additions",
    "tuple-simplifier": "cancels the packing and unpacking of tuples",
    "while-loop-constant-sinking": "moves constants into the loops that carry them, where they can be folded",
    "while-loop-invariant-code-motion": "moves out of a loop what is the same in every round",
    "while-loop-trip-count-annotator": "notes how many rounds a loop runs, where that is known",
    "zero-sized-hlo-elimination": "replaces arrays with no elements by constants",
}


def purpose_of(pass_name: str) -> str:
    """A sentence, or nothing for a pass that is not in the table."""
    key = re.sub(r"^(cpu|gpu|tpu)-|-(bf16|f16|f8\w*)$", "", pass_name.replace("_", "-"))
    return f"XLA's {pass_name} pass {_PURPOSES[key]}." if key in _PURPOSES else ""
