import itertools

import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.mlir.printing import verify


def entry(*lines, before=""):
    return viz.parse(f"HloModule m\n{before}\nENTRY e {{\n" + "\n".join(lines) + "\n}")


def test_a_bitcast_keeps_the_bytes_under_any_layouts():
    orders = list(itertools.permutations(range(3)))
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    for source, result in zip(orders, orders[2:] + orders[:2], strict=True):
        layouts = [",".join(map(str, order)) for order in (source, result)]
        module = entry(
            f"x = f32[2,3,4]{{{layouts[0]}}} parameter(0)", f"y = f32[4,2,3]{{{layouts[1]}}} bitcast(x)"
        )
        (y,) = viz.run(module, x)
        assert y.transpose(result[::-1]).tobytes() == x.transpose(source[::-1]).tobytes()


def test_top_k_puts_nan_first_and_keeps_ties_in_order():
    module = entry("x = f32[6] parameter(0)", "y = (f32[5], s32[5]) topk(x), k=5, largest=true")
    _, indices = viz.run(module, np.array([-0.0, 1, np.nan, 0, 1, -2], np.float32))
    assert indices.tolist() == [2, 1, 4, 3, 0]


def test_nested_tuples_are_spread_out_and_branches_use_their_operands():
    branches = "a { p = (f32[], s32[]) parameter(0)\n ROOT r = f32[] get-tuple-element(p), index=0 }\n"
    branches += "b { q = f32[] parameter(0)\n ROOT s = f32[] negate(q) }"
    module = entry(
        "t = (pred[], (f32[], s32[])) parameter(0)",
        "flag = pred[] get-tuple-element(t), index=0",
        "pair = (f32[], s32[]) get-tuple-element(t), index=1",
        "x = f32[] get-tuple-element(pair), index=0",
        "y = f32[] conditional(flag, pair, x), true_computation=a, false_computation=b",
        before=branches,
    )
    assert [viz.run(module, flag, 2.0, 0)[0] for flag in (True, False)] == [2, -2]


def test_effects_and_shardings_are_kept():
    module = entry(
        "x = f32[4] parameter(0), sharding={devices=[2]<=[2]}",
        "t = token[] after-all()",
        'c = () custom-call(x), custom_call_target="log", custom_call_has_side_effect=true',
        "s = (f32[4], u32[], token[]) send(x, t), channel_id=2",
        "d = token[] send-done(s), channel_id=2",
    )
    names = [op.short_name for op in module.walk()]
    assert {"custom_call", "send", "send_done"} <= set(names) and verify(module) == [None]
    assert "devices=[2]" in module.functions["main"].attributes["arg_attrs"].text


def test_an_instruction_that_is_wrong_is_named():
    with pytest.raises(viz.HloVizError, match="can't turn %sum into StableHLO"):
        entry("x = f32[2] parameter(0)", "y = f32[3] parameter(1)", "sum = f32[2] add(x, y)")
