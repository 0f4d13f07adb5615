import io
import random
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.mlir import ir

import hlo_viz as viz
from hlo_viz.ir.generic import to_generic
from hlo_viz.mlir.context import new_context
from hlo_viz.mlir.reading.programs import read_bytes

ADD = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %twice = stablehlo.add %x, %x : tensor<2xf32>
  return %twice : tensor<2xf32>
}
"""
LIT = f"""// RUN: mlir-opt %s -split-input-file | FileCheck %s

// -----

// CHECK-LABEL: func @first
{ADD.replace("main", "first")}
// -----

{ADD.replace("main", "second")}
// -----
"""
HLO = """HloModule m

ENTRY main {
  x = f32[2]{0} parameter(0)
  c = f32[2]{0} constant({1, 2})
  ROOT sum = f32[2]{0} add(x, c)
}
"""
WHOLE = {
    "complex": """func.func @c() -> tensor<2xcomplex<f32>> {
      %0 = stablehlo.constant dense<[(1.0,-2.0), (0x7FC00000,0.5)]> : tensor<2xcomplex<f32>>
      return %0 : tensor<2xcomplex<f32>> }""",
    "hex": """func.func @h() -> tensor<2xf32> {
      %0 = stablehlo.constant dense<"0x0000803F000080FF"> : tensor<2xf32>
      return %0 : tensor<2xf32> }""",
    "unknown dialect": """%a:2 = "my.op"() <{p = #my.thing<"a)b", [1 -> 2]>}> ({
      ^bb0(%x: !my.type<loc, (i1) -> i1>): "my.end"(%x) : (!my.type<loc, (i1) -> i1>) -> ()
      }, {}) {"odd key" = " loc(\\22", flag} : () -> (i1, (f32) -> f32)""",
    "opaque properties": '"my.op"() <[1, 2]> : () -> ()',
    "dynamic": """func.func private @d(tensor<?x3xf32>) -> tensor<*xf32>
      func.func @e(%a: tensor<?x3xf32>, %m: memref<4xf32, strided<[2], offset: ?>>) -> tensor<*xf32> {
      %0 = call @d(%a) : (tensor<?x3xf32>) -> tensor<*xf32>
      return %0 : tensor<*xf32> }""",
    "successors": """func.func @s(%c: i1, %a: i32) -> i32 {
      cf.br ^late
      ^use: cf.cond_br %c, ^end(%v : i32), ^late
      ^late: %v = arith.addi %a, %a : i32
      cf.br ^use
      ^end(%r: i32): return %r : i32 }""",
    "affine": """#set = affine_set<(d0)[s0] : (d0 - s0 >= 0)>
      "my.op"() {set = #set, map = affine_map<(d0, d1) -> (d1, d0)>} : () -> ()""",
    "resource": """"my.op"() {w = dense_resource<blob> : tensor<1xi32>} : () -> ()
      {-# dialect_resources: { builtin: { blob: "0x0400000007000000" } } #-}""",
    "elided": '%0 = "stablehlo.constant"() <{value = dense_resource<__elided__> : tensor<9xf32>}> : () -> '
    "tensor<9xf32>",
}


def refusal(read, *args, **options):
    with pytest.raises(viz.HloVizError) as caught:
        read(*args, **options)
    return str(caught.value)


def names(module):
    return [value.name for op in module.walk() for value in op.results]


def bytecode(text):
    with new_context():
        written = io.BytesIO()
        ir.Module.parse(text).operation.write_bytecode(written)
    return written.getvalue()


def artifact():
    return jax.export.export(jax.jit(jnp.sin))(np.ones(2, "f")).mlir_module_serialized


@pytest.mark.parametrize("text", WHOLE.values(), ids=WHOLE)
def test_text_comes_back_as_mlir_itself_prints_it(text):
    with new_context():
        expected = str(ir.Module.parse(text))
    module = viz.parse(text)
    assert [str(module), str(module), str(viz.parse(to_generic(module)))] == [expected] * 3


@pytest.mark.parametrize(
    "saved",
    [ADD.replace("\n", "\r\n").encode(), ADD.encode("utf-8-sig"), f"// é 分岐 {'[' * 300}\n{ADD}".encode()],
    ids=["crlf", "bom", "comment"],
)
def test_files_as_people_save_them(saved, tmp_path):
    (tmp_path / "ä b.mlir").write_bytes(saved)
    module = viz.load(tmp_path / "ä b.mlir")
    assert str(module) == str(viz.parse(ADD)) and names(module) == ["twice"]


def test_names_and_columns_after_non_ascii_text():
    module = viz.parse('func.func @"分岐é"(%left: f32) { %sum = arith.addf %left, %left : f32 return }')
    add = module.functions["分岐é"].regions[0].block.ops[0]
    assert (add.result.name, add.operands[0].name, add.location) == ("sum", "left", "<text>:1:39")


def test_names_of_several_results_and_across_a_line_break():
    text = '%a, %b = "x.y"() : () -> (i1, i1)\n%c:2 = "x.y"() : () -> (i1, i1)\n%d =\n  "x.y"() : () -> i1'
    assert names(viz.parse(text)) == ["a", "b", "c#0", "c#1", "d"]


def test_debug_locations_and_names_both_survive():
    text = ADD.replace("%x : tensor<2xf32>\n", '%x : tensor<2xf32> loc("add"("src/model.py":7:3))\n')
    add = next(op for op in viz.parse(text).walk() if op.results)
    assert (add.result.name, add.location) == ("twice", "model.py:7:3")


def test_syntax_error_shows_the_line_and_a_caret(tmp_path):
    path = tmp_path / "bad.mlir"
    path.write_text(ADD.replace("stablehlo.add", "stablehlo.ad"))
    head, line, caret, way_out = refusal(viz.load, path).split("\n")
    assert head.startswith(f"{path}:2:12: ")
    assert line[caret.index("^") :].startswith("stablehlo.ad %x") and "mean stablehlo.add?" in way_out


@pytest.mark.parametrize(
    "location", ["", 'loc("model.py":70:3)', "loc(#far)", 'loc("-":1:1)', "loc(unknown)"]
)
def test_verifier_error_points_into_the_text(location):
    text = ADD.replace("return %twice : tensor<2xf32>", f"return {location}") + '#far = loc("a.py":9:9)'
    assert re.match(r"<text>:3:3: 'func.return' op .*\n +return", refusal(viz.parse, text))


def test_a_long_line_is_cut_around_the_caret():
    _, line, caret = refusal(viz.parse, f'"a.b"() {{x = [{"1, " * 5000}?]}} : () -> ()').split("\n")
    assert len(line) < 130 and line[caret.index("^") :].lstrip().startswith("?")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (ADD.replace("func.func", "func"), "older MLIR syntax.*func.func"),
        (ADD.replace("stablehlo", "xla_hlo"), "older MLIR syntax.*mhlo"),
        ("%0 = constant 1 : i32", "older MLIR syntax.*arith.constant"),
        (
            ADD.replace(
                "stablehlo.add %x, %x : tensor<2xf32>",
                '"stablehlo.reverse"(%x) {dimensions = dense<0> : tensor<1xi64>} : '
                "(tensor<2xf32>) -> tensor<2xf32>",
            ),
            "older MLIR syntax.*array<i64",
        ),
        (ADD.replace("stablehlo.add", "linalg.add"), "linalg dialect.*--mlir-print-op-generic"),
        ("%0 = stablehlo.constant dense<...> : tensor<9xf32>", "left out.*dense_resource<__elided__>"),
        ("%0 = “a.b”() : () -> i1", r"U\+201C"),
        ("", "is empty"),
        ("// RUN: nothing\n", "only comments"),
        ("models/big.mlir", r"path: use viz.load\('models/big.mlir'\)"),
        (Path("big"), "path: use viz.load"),
        (None, "got a NoneType"),
        (jnp.sin, "from_jax"),
        ("\ud800", "not text"),
    ],
)
def test_parse_names_the_cause_and_the_way_out(text, said):
    assert re.search(said, refusal(viz.parse, text))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_named(encoding):
    assert re.search("UTF-16.*save it as UTF-8", refusal(read_bytes, ADD.encode(encoding), "a.mlir"))


def test_load_refuses_what_is_not_a_file(tmp_path):
    assert "there is no file" in refusal(viz.load, tmp_path / "gone.mlir")
    assert "is a folder" in refusal(viz.load, tmp_path)
    assert "viz.parse" in refusal(viz.load, ADD)
    assert "got an int" in refusal(viz.load, 3)
    assert "can't read" in refusal(viz.load, "x" * 5000)


def test_elided_constant_reads_and_says_why_it_has_no_values():
    constant = list(viz.parse(WHOLE["elided"]).walk())[1]
    assert constant.attributes["value"].is_elided
    assert "in full" in refusal(constant.attr, "value")


def test_lit_file_needs_a_choice():
    said = refusal(viz.parse, LIT)
    assert "2 programs" in said and "0: line 6, @first" in said and "1: line 13, @second" in said
    assert [list(viz.parse(LIT, chunk=n).functions) for n in (0, 1, -1)] == [
        ["first"],
        ["second"],
        ["second"],
    ]
    assert list(viz.parse(LIT.replace("\n", "\r\n"), chunk=1).functions) == ["second"]


@pytest.mark.parametrize("chunk", [2, -3, "1", 1.0, True])
def test_lit_file_has_no_such_chunk(chunk):
    assert "chunks are 0 to 1" in refusal(viz.parse, LIT, chunk=chunk)


def test_a_chunk_keeps_the_line_numbers_of_its_file():
    assert viz.parse(LIT, chunk=1).functions["second"].location == "<text>:13:1"
    assert refusal(viz.parse, LIT.replace(".add", ".ad"), chunk=1).startswith("<text>:14:12: ")


def test_one_program_with_separators_needs_no_choice():
    assert list(viz.parse(f"// RUN: x\n// -----\n{ADD}// ----------\n// -----\n").functions) == ["main"]


def test_a_dump_after_each_pass_is_a_chunk_named_for_the_pass():
    dump = "".join(
        f"// -----// IR Dump After {name} //----- //\n{ADD.replace('add', op)}\n"
        for name, op in [("CSE (cse)", "add"), ("Inliner (inline)", "multiply")]
    )
    assert "1: line 8, After Inliner (inline)" in refusal(viz.parse, dump)
    assert "stablehlo.multiply" in str(viz.parse(dump, chunk=-1))


def test_a_lone_carriage_return_ends_a_line():
    assert viz.parse(LIT.replace("\n", "\r"), chunk=1).functions["second"].location == "<text>:13:1"
    assert "limit" in refusal(viz.parse, '// A comment.\r"a.b"() {x = ' + "[" * 200_000)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (f"{ADD}\n```\n", "Markdown's ``` lines"),
        (f"\x1b[1m{ADD}", "colour codes"),
        (str(jax.make_jaxpr(jnp.sin)(1.0)), "jaxpr.*viz.from_jax"),
        (jax.jit(jnp.sin).lower(1.0), r"\.as_text\(\)"),
        (jax.export.export(jax.jit(jnp.sin))(1.0), r"\.mlir_module\(\)"),
    ],
    ids=["fence", "colour", "jaxpr", "lowered", "exported"],
)
def test_what_is_nearly_a_program(given, said):
    assert re.search(said, refusal(viz.parse, given))


def test_a_serialized_export():
    pytest.importorskip("flatbuffers")
    exported = jax.export.export(jax.jit(jnp.sin))(1.0)
    for order in (0, 1):
        assert str(viz.parse(exported.serialize(order))) == str(viz.parse(exported.mlir_module_serialized))


def test_bytecode_in_another_wrapper():
    assert ".mlir_module_serialized" in refusal(viz.parse, b"header" + bytecode(ADD))


def test_hlo_text_without_its_first_line():
    text = jax.jit(jnp.sort).lower(jnp.ones(3)).as_text("hlo").partition("\n")[2]
    assert "stablehlo.sort" in str(viz.parse(text))


def test_bytecode_and_portable_artifact():
    assert str(read_bytes(bytecode(ADD), "a.mlirbc")) == str(viz.parse(ADD))
    assert "stablehlo.sine" in [op.name for op in read_bytes(artifact(), "a.mlirbc").walk()]


@pytest.mark.parametrize("make", [lambda: bytecode(ADD), artifact], ids=["bytecode", "artifact"])
def test_damaged_bytecode_is_refused_and_the_process_lives(make):
    data, rng = make(), random.Random(0)
    for length in (4, 5, len(data) // 2, len(data) - 1):
        assert "cut short" in refusal(read_bytes, data[:length], "a.mlirbc")
    refused = 0
    for _ in range(10):
        damaged = bytearray(data)
        damaged[rng.randrange(4, len(data))] ^= 1 << rng.randrange(8)
        try:
            str(read_bytes(bytes(damaged), "a.mlirbc"))
        except viz.HloVizError:
            refused += 1
    assert refused


def test_hlo_text():
    ops = viz.parse(f"// A comment.\n{HLO}").functions["main"].regions[0].block.ops
    assert [op.name for op in ops] == ["stablehlo.constant", "stablehlo.add", "func.return"]
    assert ops[0].attr("value").tolist() == [1, 2]


def test_hlo_error_has_its_place():
    head, line, caret = refusal(viz.parse, HLO.replace("add(", "ad(")).split("\n")
    assert head.startswith("<text>:6:24: ") and line[caret.index("^") :].startswith("ad(")


def test_elided_hlo_constant_gets_no_made_up_values():
    constant = viz.parse(HLO.replace("{1, 2}", "{...}")).functions["main"].regions[0].block.ops[0]
    assert constant.name == "stablehlo.constant" and constant.attributes["value"].is_elided
