"""What XLA's common passes are for, and what one of them did, in words."""

import re
from collections import defaultdict

from ..ir import Op
from ..ir.collectives import AXES, CAUSE
from ..ir.phrases import counted
from ..rewrite.matching.differences import Difference, tally
from ..rewrite.matching.module_index import is_fusion

_FUSIONS_TO_NAME = 3
_ATTRIBUTES = {
    **dict.fromkeys(("result_layout", "source_layout", "xla_shape"), "layout"),
    **dict.fromkeys(("sym_name", "xla.name"), "name"),
    "known_trip_count": "known trip count",
    **dict.fromkeys(("mhlo.sharding", "hlo_viz.sharding", "arg_attrs", "res_attrs"), "sharding"),
    **dict.fromkeys(("function_type", "hlo_viz.partitioned"), "signature"),
}
_PURPOSES = {
    "algsimp": "applies rules of algebra, such as x * 1 = x, and drops needless reshapes and broadcasts",
    "adding-copies-to-resolve-interference": "copies each value that might be overwritten while still needed",
    "adding-special-case-copies": "copies outputs that would share a buffer with an input or a constant",
    "all-reduce-combiner": "merges all-reduces, so that the devices talk less often",
    "async-collective-creator": "splits each collective into a start and a done, so that work can overlap it",
    "autotuner": "chooses each kernel's tiles. With no card to time them on, it takes the defaults",
    "batch-dot-simplification": "drops batch dimensions of size 1 from products",
    "batched-gather-scatter-normalizer": "turns the batch dimensions of a gather or a scatter into indices",
    "bitcast-dtypes-expander": "spells a bitcast between types of different widths with shifts and masks",
    "call-inliner": "puts each function's body in place of its calls, so that later passes see across them",
    "comparison-expander": "spells a total order on floats as a comparison of their bits",
    "conditional-canonicalizer": "makes every branch take and return a tuple",
    "conditional-to-select": "computes both branches and selects, where that is cheap",
    "config-aware-cse": "computes once what was computed twice from the same operands and settings",
    "config-assigner": "chooses each kernel's tiles. With no card to time them on, it takes the defaults",
    "constant-folding": "computes now what does not depend on the inputs",
    "conv-rewriter": "hands convolutions to cuDNN",
    "convert-async-collectives-to-sync": "marks a collective as blocking where nothing can overlap it",
    "convert-triton-gemm-config": "spells a product's tiling as the tile sizes and warps of its kernel",
    "convolution-canonicalization": "transposes a convolution's operands into the order that the CPU wants",
    "copy-insertion": "keeps only the copies that are needed to update buffers in place safely",
    "cse": "computes once what was computed twice from the same operands",
    "cse-barrier-expander": "drops the barriers that kept recomputed values from being shared again",
    "cublas-gemm-rewriter": "hands matrix products to cuBLAS",
    "cudnn-fused-convolution-rewriter": "lets cuDNN's convolution add the bias and apply the activation",
    "dce": "erases what nothing uses",
    "dot-decomposer": "reshapes and transposes a product's operands into plain matrices",
    "dot-library-rewriter": "wraps products and reductions in fusions that a tuned library runs",
    "dot-merger": "joins products that share an operand into one larger product",
    "dynamic-dimension-simplifier": "tidies the arithmetic on sizes, and drops reshapes that cancel",
    "dynamic-slice-copy-fusion-async-wrapper": "lets the copy of a slice run beside other work",
    "flatten-call-graph": "gives each call its own copy of the function, to be optimized for that call",
    "float-normalization": "computes in a wider type where the device has no arithmetic for a narrow one",
    "fusion": "merges ops into kernels, so that the values between them are never written to memory",
    "fusion-dynamic-memcpy-rewriter": "turns a kernel that only moves a slice into a plain copy",
    "fusion-wrapper": "wraps each op that is still alone in a fusion, as code is generated for fusions",
    "gather-expander": "turns a gather into slices, in a loop if need be",
    "gather-simplifier": "brings every gather into one standard form",
    "gemm-fusion-swap-operands": "swaps a product's operands, so that the card's matrix unit is used better",
    "gemv-rewriter": "turns a product with a vector into one with a matrix of one row or column",
    "hoist-fused-bitcasts": "moves bitcasts out of a product's kernel, whose tiles then match its operands",
    "latency-hiding-scheduler": "reorders the ops so that work goes on while data is sent or copied",
    "layout-assignment": "orders each array's dimensions in memory, and copies where two orders meet",
    "layout-normalization": "reorders dimensions so that every array has the default layout",
    "literal-canonicalizer": "lets equal large constants share their memory",
    "logistic-expander": "spells the logistic function with simpler ops",
    "loop-schedule-linearizer": "orders a loop's reads before its writes, so that it needs fewer copies",
    "multi-output-fusion": "merges kernels that read the same data, so that it is read once",
    "priority-fusion": "merges ops into kernels, first where a cost model expects to save the most",
    "reduce-decomposer": "copies the result of a reduction whose layout its kernel can't write",
    "reduce-window-rewriter": "reshapes running sums, and adds up long ones in blocks, in another order",
    "reduction-degenerate-dim-remover": "drops dimensions of size 1 from reductions",
    "reduction-dimension-grouper": "merges neighbouring dimensions of a reduction",
    "reduction-layout-normalizer": "puts a reduction's dimensions in their order in memory",
    "reduction-splitter": "splits a reduction over dimensions that lie apart into two",
    "rematerialization": "computes values again instead of keeping them, to fit in memory",
    "removing-unnecessary-copies": "takes back each copy that turns out not to be needed",
    "rename-fusions": "names each kernel after its kind and its main op, as a profile will show it",
    "reshape-decomposer": "turns a reshape into a bitcast, which moves no data, and a transpose if need be",
    "reshape-mover": "moves reshapes and transposes past elementwise ops, so that they can cancel",
    "rng-bit-generator-expander": "spells a random number generator as integer arithmetic",
    "scatter-expander": "turns a scatter into a loop of updates",
    "scatter-simplifier": "brings every scatter into one standard form",
    "scheduling": "fixes the order in which the ops run, so that few arrays are alive at once",
    "select-and-scatter-expander": "spells the gradient of pooling with a reduce_window and a scatter",
    "shardy-xla": "works out how each value is split, from the shardings of the arguments and the results",
    "sharding-remover": "drops the notes on sharding, since there is only one device",
    "simplify-conditional": "takes a branch whose condition is known, and drops unused results",
    "simplify-fp-conversions": "drops a conversion to a narrow float and straight back, and so its rounding",
    "simplify-sorts": "drops the operands of a sort whose results nothing uses",
    "simplify-while-loops": "drops what a loop carries but never changes or uses",
    "small-while-loop-hoisting": "moves a small loop into a function that is compiled as one kernel",
    "sort-iota-fusion": "lets a sort's kernel count its own indices",
    "sort-rewriter": "hands a long sort to the library CUB",
    "splitk-rewriter": "splits a product's long sum among more blocks, which changes the order of its sums",
    "spmd-partitioning": "turns the program into that of one device, with any collectives that it needs",
    "stable-sort-expander": "makes a sort stable by sorting the indices along, to break ties",
    "sub-byte-size-setter": "notes how integers narrower than a byte are packed",
    "topk-decomposer": "spells top-k as a sort and a slice",
    "topk-rewriter": "turns a sort and a slice into a call of a faster top-k",
    "transpose-dimension-grouper": "merges the dimensions that a transpose keeps together",
    "transpose-folding": "folds a transpose into the product that uses it",
    "tree-reduction-rewriter": "splits a long reduction into stages, which changes the order of its sums",
    "triton-gemm-rewriter": "wraps a product and its cheap neighbours in a kernel that Triton generates",
    "triton-softmax-rewriter": "wraps a softmax, or a norm of its shape, in one kernel that Triton generates",
    "tuple-simplifier": "cancels the packing and unpacking of tuples",
    "while-loop-constant-sinking": "moves constants into the loops that carry them, to be folded there",
    "while-loop-invariant-code-motion": "moves out of a loop what is the same in every round",
    "while-loop-trip-count-annotator": "notes how many rounds a loop runs, where that is known",
    "zero-sized-hlo-elimination": "replaces arrays with no elements by constants",
}


def purpose_of(pass_name: str) -> str:
    """A sentence on what a pass is for. Empty for one that is not in the table."""
    key = re.sub(r"^(cpu|gpu|tpu)-|-(bf16|f16|f8\w*)$", "", pass_name.replace("_", "-"))
    key = key.replace("algebraic-simplifier", "algsimp")
    return f"This pass {_PURPOSES[key]}." if key in _PURPOSES else ""


def in_xlas_terms(found: Difference) -> str:
    """What a pass did. An op that only got another operand, or went with its region, is not news."""
    fusions = [op for op in found.created if is_fusion(op)]
    told = {inner.id for fusion in fusions for inner in fusion.walk()}
    told |= {inner.id for op in found.created if AXES in op.attributes for inner in op.walk()}
    attributes = defaultdict(list)
    for old, new in found.updated:
        names = {name for name, _ in old.attributes.items() ^ new.attributes.items()}
        for name in dict.fromkeys(_ATTRIBUTES.get(name, name) for name in sorted(names)):
            attributes[name].append(new)
    listed = {
        "erased": _outermost(found.erased),
        "created": _outermost([op for op in found.created if op.id not in told]),
        "moved": _outermost([op for _, op in found.moved if op.id not in told]),
        **{f"changed the {name} of": ops for name, ops in list(attributes.items())[:2]},
    }
    said = _collectives(found.created)
    if fusions:
        said.append(_fused(fusions))
    said += [f"{verb} {tally(map(_short, ops))}" for verb, ops in listed.items() if ops]
    if not said and found.updated:
        return f"gave other operands to {tally(_short(op) for op, _ in found.updated)}"
    return "; ".join(said)


def _collectives(created: list[Op]) -> list[str]:
    """A clause on the new collectives. They are what a partitioning is about, however few they are."""
    causes = {
        op: f" for {op.attr(CAUSE)}" if CAUSE in op.attributes else ""
        for op in created
        if AXES in op.attributes
    }
    listed = tally(f"{op.short_name} over {op.attr(AXES)}{cause}" for op, cause in causes.items())
    return [f"put in {listed}"] if listed else []


def _outermost(ops: list[Op]) -> list[Op]:
    inner = {child.id for op in ops for block in op.blocks for child in block.ops}
    return [op for op in ops if op.id not in inner and not op.is_terminator]


def _short(op: Op) -> str:
    return "function" if op.name == "func.func" else op.short_name


def _fused(fusions: list[Op]) -> str:
    count = sum(len(op.regions[0].block.ops) - 1 for op in fusions)
    names = [op.attr("xla.name") for op in fusions[:_FUSIONS_TO_NAME]]
    if len(fusions) > _FUSIONS_TO_NAME:
        names.append("...")
    return f"put {counted(count, 'op')} into {counted(len(fusions), 'fusion')} ({', '.join(names)})"
