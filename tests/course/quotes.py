"""What the lessons quote from their widgets. tests/browser/test_course.py looks for it on the screen."""

from typing import NamedTuple


class Quote(NamedTuple):
    """The output of the first cell that holds `code` shows `words`, once a student has done `actions`.

    An action is a key, or `click ` and the name of a button.
    """

    code: str
    words: list[str]
    actions: tuple[str, ...] = ()


MODES = ["Before/after", "Morph", "Text", "Picture", "Code"]
OPEN_THE_LIST = "click Show or hide the steps"

# By the lesson's number.
QUOTES = {
    0: [
        Quote('example("case")', [*MODES, "Values", "Source"]),
        Quote('example("case")', ["+6 ops"], ("click Before/after",)),
    ],
    1: [
        Quote("program = ", ["%sum: 3 f32"]),
        Quote("trace = ", ["Before", "After", "matched", "FLOP", "proved by z3"]),
        Quote("viz.check(trace)", ["same, proved"]),
        Quote("times_anything", ["different", "seeded"]),
    ],
    2: [Quote("EinsumLab", ["Equation", "Buggy pass", "batch", "contracting", "free", "Σ", "transpose"])],
    3: [Quote("leaky = ", ["broadcast_in_dim", "(·, 0)", "[] f32"])],
    4: [
        Quote('example("if")', ["scf.yield", "tensor.extract"]),
        Quote('example("while")', ["%value", "%current", "%loop#0", "%loop#1", "scf.condition"]),
        Quote("CaseLab", ["Branches", "%index", "case_from", "comparisons"]),
        Quote("0, 3.0", ["unchecked"]),
    ],
    5: [Quote("SortLab", ["Values", "1st", "2nd", "cmp(a, b)", "read", "compare", "swap"])],
    6: [
        Quote("UnrollLab", ["Tile", "Ops in the chain", "Buggy pass", "vec 4x6 f32", "clone", "factors"]),
        Quote("UnrollLab", ["Fork to slices"], (OPEN_THE_LIST,)),
        Quote("viz.explore", ["Undo", "Start over", "Let the driver finish", "Unroll into tiles"]),
    ],
    7: [
        Quote("viz.FftLab", ["Memory", "Plan", "Layout", "Signals", "Type", "Lengths", "Form"]),
        Quote("viz.FftLab", ["offset", "[20, 5, 1]", "streamify", "plan", "workspace", "fft.execute"]),
        Quote("viz.FftLab", ["lmhlo.fft"], ("ArrowLeft", "ArrowLeft")),
        Quote("viz.show(for_h100", ["launch", "fusion", "threads", "grid"]),
    ],
    8: [
        Quote("times_two), height", ["%t15", "Declined"], (OPEN_THE_LIST,)),
        Quote("def constant_to_the_right", ["failed", "invalid"]),
        Quote("def quarter_by_shift", ["trunc_divide"]),
        Quote("def minus_itself", ["edge", "subnormal"]),
    ],
    9: [
        Quote("viz.show(trace", ["different"]),
        Quote("EinsumLab", ["Sizes"]),
        Quote("UnrollLab", ["Shape", "Tile"]),
    ],
    10: [
        Quote("def my_function", ["call"]),
        Quote("def my_function", ["nan_last"], ("click Picture", "ArrowRight")),
        Quote("inline,cse", ["change 1 of 3"]),
    ],
    11: [
        Quote("viz.show(compiled", ["fusion", "Cost", "Bytes moved", "kFLOP", "with no jit", "executable"]),
        Quote("viz.show(best", ["broadcast", "gone"]),
        Quote("viz.show(recorded", ["goes wrong", "8388608"]),
        Quote("viz.check(compiled", ["drift"]),
    ],
    12: [
        Quote("viz.show(lowering)", ["%arg0", "%arg1", "%arg2", "mulf", "addf"], ("ArrowRight",)),
        Quote("viz.show(lowering)", ["Picture"], ("ArrowRight",)),
        Quote("CacheLab", ["Before", "After", "Cache lines", "Loops", "Order"]),
        Quote("one_loop", ["^bb1", "cond_br"]),
    ],
    13: [Quote("ShardLab", ["spmd-partitioning", "a by", "b by", "a @ b by", "Devices", "has", "gets"])],
}
