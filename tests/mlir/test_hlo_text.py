import itertools
import json
from random import Random

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import pallas

import hlo_viz as viz
from hlo_viz.mlir.hlo.reader import HloReader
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


def names(module):
    return [op.name for op in module.walk()]


NEGATE = "neg { a = f32[2] parameter(0) ROOT n = f32[2] negate(a) }"
FOREIGN = {
    "xla.add": "r = f32[3] add(x, x)",
    "xla.get_tuple_element": "r = f32[2] get-tuple-element(x), index=0",
    "xla.fusion": "r = f32[2] fusion(x, x), kind=kLoop, calls=neg",
    "xla.fusion_start": "r = ((f32[2]), f32[2], u32[]) fusion-start(x), kind=kLoop, calls=neg",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_what_jaxlib_cannot_convert_is_a_foreign_op_among_ordinary_ones(name, tmp_path):
    module = entry("x = f32[2] parameter(0)", FOREIGN[name], "y = f32[2] abs(x)", before=NEGATE)
    assert {name, "stablehlo.abs"} <= set(names(module)) and verify(module) == [None]
    assert viz.cost(module).flops >= 2
    assert name.removeprefix("xla.") in viz.export(module, tmp_path / "m.dot")[0].read_text()


def test_a_constant_that_is_a_tuple_runs():
    module = entry("r = (c64[], (s32[2], (), pred[])) constant(((1, 2), ({3, 4}, (), true)))")
    assert [each.tolist() for each in viz.run(module)] == [1 + 2j, [3, 4], True]


def test_a_foreign_op_says_why_it_is_one():
    module = entry("x = f32[2] parameter(0)", "y = f32[3] parameter(1)", "sum = f32[2] add(x, y)")
    (op,) = (op for op in module.walk() if op.name == "xla.add")
    assert "requires the same shape" in op.attr("unconverted") and "form" not in op.attr("unconverted")


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("  x", "\u200b x", "U+200B"),
        ("HloModule m", 'FileNames\n1 "a.py"\n', "first line, which starts with HloModule, is missing"),
        ("  x", "\x1b[1m x", "colour codes"),
        ("HloModule", "I0101 12:00:00 dump.cc:1] HloModule", "before HloModule"),
        ("\n}", "", "cut short"),
    ],
)
def test_hlo_that_was_harmed_in_copying_names_the_harm(right, wrong, hint):
    with pytest.raises(viz.HloVizError) as caught:
        viz.parse("HloModule m\nENTRY e {\n  x = f32[2] parameter(0)\n}".replace(right, wrong))
    assert hint in str(caught.value).split("\n")[-1]


def printed(instruction, header=""):
    body = f"  %x = f32[2]{{0}} parameter(0)\n  %new = {instruction}\n  ROOT %y = f32[2]{{0}} abs(%x)"
    layout = "entry_computation_layout={(f32[2]{0})->f32[2]{0}}"
    return f"HloModule m, {layout}{header}\n\nENTRY %e (x: f32[2]) -> f32[2] {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (printed("f32[2]{0} frobnicate(%x)"), "xla.frobnicate"),
        (printed("f32[2]{0} negate(%x), novelty={1}"), "xla.negate"),
        (printed("f5e2m2[2]{0} convert(%x)"), "xla.convert"),
        (printed("pred[2]{0} compare(%x, %x), direction=SIDEWAYS"), "xla.compare"),
        (printed("f32[2]{0} negate(%x)", ", novelty=true"), "stablehlo.negate"),
        (
            printed('f32[2]{0} custom-call(%x), custom_call_target="a", api_version=API_VERSION_UNSPECIFIED'),
            "xla.custom_call",
        ),
    ],
    ids=["opcode", "attribute", "type", "enum", "header", "api"],
)
def test_what_another_xla_printed_is_read_though_this_one_refuses_it(text, name):
    assert {name, "stablehlo.abs"} <= set(names(viz.parse(text)))


def test_a_slip_by_hand_is_an_error_with_its_place():
    with pytest.raises(viz.HloVizError, match=r"<text>:5:.*negat"):
        entry("x = f32[2] parameter(0)", "y = f32[2] negat(x)")
    with pytest.raises(viz.HloVizError, match=r"<text>:5:.*nothing above defines the operand q"):
        entry("x = f32[2] parameter(0)", "y = f32[2] add(x, q)")
    with pytest.raises(viz.HloVizError, match=r"<text>:5:"):
        viz.parse(printed("f32[2]{0} add(%x)"))


def test_an_instruction_that_crashes_the_converter_costs_only_itself():
    call = (
        'custom-call(x), custom_call_target="a", api_version=API_VERSION_TYPED_FFI, backend_config="no dict"'
    )
    calls = [f"call{size} = f32[{size}] {call}" for size in range(1, 20)]
    module = entry("x = f32[2] parameter(0)", *calls, 'y = f32[2] custom-call(x), custom_call_target="b"')
    assert [op.short_name for op in module.walk()].count("custom_call") == 20
    assert "stablehlo.custom_call" in names(module)


def test_many_shardings_are_not_deep_nesting():
    lines = [f"v{n + 1} = f32[8] negate(v{n}), sharding={{devices=[8]<=[8]}}" for n in range(300)]
    assert names(entry("v0 = f32[8] parameter(0)", *lines)).count("stablehlo.negate") == 300


def test_an_opaque_shape_is_a_foreign_type():
    module = entry("h = opaque[] parameter(0)", 'y = f32[2] custom-call(h), custom_call_target="use"')
    assert "!xla.opaque" in str(module) and verify(module) == [None]


def json_over_lines(random, depth=3):
    """Braces balance outside its strings, which is all that XLA's lexer asks."""
    pieces = [
        "\n",
        "\n  ",
        ",",
        "(",
        "]",
        "<",
        " = ",
        '"}"',
        '"\n}\n"',
        '"\\""',
        "  %x = f32[] abs(%y)",
        "// ",
    ]
    inner = [json_over_lines(random, depth - 1) for _ in range(random.randrange(3) if depth else 0)]
    parts = random.choices(pieces, k=random.randrange(5)) + inner
    return "{" + "".join(random.sample(parts, len(parts))) + "}"


def test_json_that_runs_over_lines_is_kept_whole():
    random = Random(0)
    configs = ['{"a":' + json_over_lines(random) + "}" for _ in range(100)]
    call = 'f32[2] custom-call(x), custom_call_target="a", backend_config='
    module = entry("x = f32[2] parameter(0)", *(f"call{n} = {call}{text}" for n, text in enumerate(configs)))
    read = {
        op.result.name: op.attr("backend_config") for op in module.walk() if op.short_name == "custom_call"
    }
    assert read == {f"call{n}": text for n, text in enumerate(configs)}


def test_a_dump_that_ends_anywhere_in_an_instruction_is_cut_short():
    text = 'ENTRY e {\n  x = f32[2] custom-call(), custom_call_target="a", backend_config={\n"a":{\n}\n}\n}'
    assert "stablehlo.custom_call" in names(HloReader().read(text, "dump"))
    for end in range(len("ENTRY e {"), len(text)):
        with pytest.raises(viz.HloVizError, match="cut short"):
            HloReader().read(text[:end], "dump")


@pytest.mark.parametrize(
    "text",
    ["// RUN: a = b\nf { x = f32[2] parameter(0) ROOT y = f32[2] abs(x) }", "y = f32[2] abs(f32[2] x)"],
)
def test_hlo_needs_no_keyword(text):
    assert viz.run(viz.parse(text), [-1, 2])[0].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("mesh", "groups"),
    [
        ("mesh['a'=2,'b'=2] {'b'}", [[0, 1], [2, 3]]),
        ("mesh['a'=2,'b'=2] {'b','a'}", [[0, 2, 1, 3]]),
        ("mesh['a'=2,'one'=1,'b'=2] {'a','one'}", [[0, 2], [1, 3]]),
        ("mesh['a'=4] {'a':(1)2}", [[0, 2], [1, 3]]),
        ("mesh['a'=2,'b'=2], device_ids=([2,2]T(1,0)) {'b'}", [[0, 2], [1, 3]]),
        ("mesh['a'=2,'b'=2], device_ids=(3,1,2,0) {'b'}", [[3, 1], [2, 0]]),
    ],
)
def test_the_axes_of_a_mesh_become_groups_of_devices(mesh, groups):
    gather = f"y = f32[{len(groups[0])}] all-gather(x), dimensions={{0}}, replica_groups={mesh}"
    module = entry("x = f32[1] parameter(0)", gather)
    (op,) = (op for op in module.walk() if op.short_name == "all_gather")
    assert op.attr("replica_groups").tolist() == groups and verify(module) == [None]


def test_a_collective_in_two_halves_costs_what_it_does_whole():
    add = "add { a = f32[] parameter(0) b = f32[] parameter(1) ROOT c = f32[] add(a, b) }"
    whole = ["y = f32[6] all-reduce(x), replica_groups={{0,1}}, to_apply=add"]
    halves = [
        "s = f32[6] all-reduce-start(x), replica_groups={{0,1}}, to_apply=add",
        "y = f32[6] all-reduce-done(s)",
    ]
    for lines in whole, halves:
        cost = viz.cost(entry("x = f32[6] parameter(0)", *lines, before=add))
        assert (cost.flops, cost.bytes, cost.unknown) == (6, 48, ())


def test_a_proto_reads_as_its_text_does(tmp_path):
    lowered = jax.jit(lambda x: jnp.cos(x) + np.arange(40.0)).lower(np.ones(40, "f"))
    dumping = {"xla_dump_hlo_as_proto": True, "xla_dump_hlo_as_text": True, "xla_dump_large_constants": True}
    lowered.compile(compiler_options={"xla_dump_to": str(tmp_path), **dumping})
    (wrapped,) = tmp_path.glob("*after_optimizations.hlo.pb")
    (text,) = tmp_path.glob("*after_optimizations.txt")
    assert str(viz.load(wrapped)) == str(viz.load(text))
    assert [op.source for op in viz.load(wrapped).walk()] == [op.source for op in viz.load(text).walk()]
    bare = lowered.compiler_ir("hlo").as_serialized_hlo_module_proto()
    assert "stablehlo.cosine" in names(viz.parse(bare))
    with pytest.raises(viz.HloVizError, match="an HLO proto that jaxlib can't read"):
        viz.parse(bare[: len(bare) // 2])


def test_a_snapshot_of_a_run_holds_its_program(tmp_path):
    x = np.ones(2, "f")
    jax.jit(jnp.cos).lower(x).compile({"xla_dump_to": str(tmp_path), "xla_dump_hlo_snapshots": True})(x)
    (snapshot,) = tmp_path.glob("*snapshot*.pb")
    assert "stablehlo.cosine" in names(viz.load(snapshot))


def test_a_pallas_call_with_metadata():
    def kernel(x, y):
        y[...] = x[...] * 2

    x = np.ones((8, 128), "f")
    call = pallas.pallas_call(kernel, jax.ShapeDtypeStruct(x.shape, x.dtype), metadata={"blocks": "8"})
    text = jax.jit(call).trace(x).lower(lowering_platforms=("tpu",)).as_text("hlo")
    assert "kernel_metadata={\n" in text
    (op,) = (op for op in viz.parse(text).walk() if op.short_name == "custom_call")
    assert json.loads(op.attr("mhlo.frontend_attributes")["kernel_metadata"]) == {"blocks": "8"}
