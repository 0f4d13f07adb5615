"""A program gives the same module however it is wrapped, or a message that names the wrapping."""

import bz2
import gzip
import lzma
import shutil

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.mlir import ir

import hlo_viz as viz
from hlo_viz.cli import main
from hlo_viz.mlir.context import new_context

MLIR = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.abs %x : tensor<2xf32>
  return %y : tensor<2xf32>
}
"""
HLO = "HloModule first\n\nENTRY e {\n  x = f32[2] parameter(0)\n  ROOT y = f32[2] abs(x)\n}\n"
NEGATING = HLO.replace("abs", "negate").replace("first", "second")
LOG = "".join(
    f"// -----// IR Dump {moment} Flip (flip) //----- //\n{text}\n"
    for moment, text in (("Before", MLIR), ("After", MLIR.replace("abs", "negate")))
)
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


def packed(tmp_path, kind, files):
    if kind in COMPRESSORS:
        ((name, text),) = files.items()
        (path := tmp_path / f"{name}.{kind}").write_bytes(COMPRESSORS[kind](text.encode()))
        return path
    for name, text in files.items():
        (path := tmp_path / "files" / "report" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    if kind == "folder":
        return tmp_path / "files"
    return shutil.make_archive(tmp_path / "report", kind, tmp_path / "files")


def refusal(read, *given, **options):
    with pytest.raises(viz.HloVizError) as caught:
        read(*given, **options)
    return str(caught.value)


@pytest.mark.parametrize("kind", ["gz", "bz2", "xz", "zip", "tar", "gztar", "xztar"])
def test_a_packed_program_or_log_reads_as_the_plain_one(tmp_path, kind, capsys):
    module = viz.load(packed(tmp_path, kind, {"a.mlir": MLIR}))
    assert str(module) == str(viz.parse(MLIR)) and module.functions["main"].location.startswith("a.mlir")
    (tmp_path / "log").mkdir()
    log = packed(tmp_path / "log", kind, {"passes.log": LOG})
    assert [step.title for step in viz.load_trace(log)] == ["flip"]
    assert main(["steps", str(log)]) == 0 and "flip" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["zip", "folder"])
def test_a_report_opens_as_its_log(tmp_path, kind):
    report = packed(tmp_path, kind, {"input.mlir": MLIR, "passes.log": LOG, "__MACOSX/._passes.log": LOG})
    assert [step.title for step in viz.load_trace(report)] == ["flip"]
    assert "report/input.mlir" in refusal(viz.load, report)
    assert "holds 2 logs" in refusal(viz.load_trace, packed(tmp_path, kind, {"again.log": LOG}))


def test_an_archive_of_xlas_dumps(tmp_path):
    dumps = {
        "module_0000.f.before_optimizations.txt": HLO,
        "module_0000.f.cpu_after_optimizations.txt": NEGATING,
    }
    trace = viz.load_trace(packed(tmp_path, "gztar", dumps))
    assert viz.run(trace.result, [1, -2])[0].tolist() == [-1, 2]


def test_errors_name_the_archive_and_no_temporary_file(tmp_path):
    archive = packed(tmp_path, "zip", {"a.mlir": MLIR.replace("abs", "abz")})
    assert refusal(viz.load, archive).startswith(f"{archive}/report/a.mlir:2:")
    assert refusal(viz.load_trace, archive).startswith(f"{archive}/report/a.mlir holds no dumps")


@pytest.mark.parametrize(("kind", "word"), [("gz", "gzip"), ("zip", "zip"), ("tar", "tar"), ("xz", "xz")])
def test_a_damaged_or_misnamed_archive_is_named_as_one(tmp_path, kind, word):
    archive = tmp_path / packed(tmp_path, kind, {"a.mlir": MLIR})
    (misnamed := tmp_path / "a.txt").write_bytes(archive.read_bytes())
    archive.write_bytes(archive.read_bytes()[:60])
    for read in viz.load, viz.load_trace:
        assert refusal(read, archive).startswith(f"can't unpack {archive}: ")
        assert word in refusal(read, misnamed).removeprefix(str(misnamed))


@pytest.mark.parametrize("program", [MLIR, HLO])
@pytest.mark.parametrize(
    ("opener", "closer"), [("```", "```"), ("```llvm", "```"), ("~~~ text", "~~~"), ("````", "")]
)
def test_a_program_in_markdown(program, opener, closer):
    script = f'```python\nviz.parse("""\n{MLIR}""")\n```\n'
    page = f"# A bug\n\n{script}It prints:\n\n```\nwrong\n```\n{opener}\n{program}{closer}\n"
    assert str(viz.parse(page)) == str(viz.parse(program))


@pytest.mark.parametrize("program", [MLIR, HLO])
def test_a_program_from_a_ci_log_or_a_web_page(program):
    stamped = "".join(f"2026-01-01T10:00:00.1234567Z {line}" for line in program.splitlines(keepends=True))
    for text in stamped, program.replace(" ", "\u00a0"):
        assert str(viz.parse(text)) == str(viz.parse(program))


def test_a_string_keeps_its_no_break_space():
    module = viz.parse('"a.b"()\u00a0{note = "1\u00a0kB"} : () -> ()')
    assert list(module.walk())[1].attr("note") == "1\u00a0kB"


def test_a_compressed_file_in_an_archive(tmp_path):
    (tmp_path / "in").mkdir()
    packed(tmp_path / "in", "gz", {"a.hlo": HLO})
    assert str(viz.load(shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in"))) == str(viz.parse(HLO))


def test_an_error_in_markdown_has_the_files_line():
    assert refusal(viz.parse, f"See:\n\n```mlir\n{MLIR.replace('abs', 'abz')}```").startswith("<text>:5:")


def graph_of_torch_xla(text, ending="Graph Hash: 1f\n\n## END_GRAPH\n\n"):
    return (
        f"[ScheduleSyncTensorsGraph]\nTensorsGraphInfo:\n  step (a.py:3)\n\n## BEGIN_GRAPH\n{text}\n{ending}"
    )


@pytest.mark.parametrize(
    "text",
    [
        HLO + NEGATING,
        f"{HLO}// -----\n{NEGATING}",
        f"Before:\n```\n{HLO}```\nAfter:\n```\n{NEGATING}```",
        graph_of_torch_xla(HLO) + graph_of_torch_xla(NEGATING),
        graph_of_torch_xla(HLO, "") + graph_of_torch_xla(NEGATING, "#OUTPUT_SHARDING_BEGIN\n\nf32[2] {}\n"),
    ],
)
def test_several_programs_are_chunks(text):
    said = refusal(viz.parse, text)
    assert "2 programs" in said and ", first\n" in said and said.endswith(", second")
    assert [viz.run(viz.parse(text, chunk=n), [1, -2])[0].tolist() for n in (0, 1)] == [[1, 2], [-1, 2]]


def test_a_separator_does_not_cut_one_hlo_module():
    assert str(viz.parse(HLO.replace("\n\n", "\n// -----\n"))) == str(viz.parse(HLO))


def test_vhlo_text_reads_as_its_artifact_does():
    exported = jax.export.export(jax.jit(lambda x: jnp.sort(jnp.cos(x))))(np.ones(3, "f"))
    artifact = exported.mlir_module_serialized
    raw = ir.Module.parse(artifact, new_context()).operation
    for text in str(raw), raw.get_asm(print_generic_op_form=True, enable_debug_info=True):
        assert "vhlo." in text and str(viz.parse(text)) == str(viz.parse(artifact))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            graph_of_torch_xla("IR {\n  %0 = f32[] prim::Constant(), value=1, ROOT=0\n}"),
            "XLA_SAVE_TENSORS_FMT=hlo",
        ),
        (
            "module {\n  tt.func public @add(%p: !tt.ptr<f32>) {\n    tt.return\n  }\n}",
            "Triton's IR.*triton-opt",
        ),
        ("func.func @f() {\n  %0 = torch.constant.int 1\n  return\n}", 'tool="torch-mlir-opt"'),
        (MLIR.replace("f32>\n", "f32> a.mlir:2:8\n"), "--mlir-pretty-debuginfo"),
        (MLIR.replace("f32>\n", "f32> [unknown]\n"), "--mlir-pretty-debuginfo"),
        ("#loc2 = /a/b.mlir:1:17\n" + MLIR, "--mlir-pretty-debuginfo"),
        ('name: "m"\nentry_computation_name: "e"\n', "protobuf's text form"),
        ("BufferAssignment:\nallocation 0: size 16, shape = f32[4]", "XLA's reports.*optimizations.txt"),
        (repr(HLO), "a Python string.*Print it"),
        (repr(MLIR), "a Python string.*Print it"),
        (f"WARNING: no GPU found\n{MLIR}", "starts on line 2. Leave out what comes before"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
    ],
)
def test_what_cannot_be_read_is_named(text, said):
    with pytest.raises(viz.HloVizError, match=said):
        viz.parse(text)


@pytest.mark.parametrize("kind", ["gz", "zip"])
def test_a_failed_step_names_the_archive_and_not_where_it_was_unpacked(tmp_path, kind):
    archive = packed(tmp_path, kind, {"passes.log": LOG[:-30]})
    failed = viz.load_trace(archive)[-1]
    assert f"the dump at {archive}" in str(failed.error) and f"the dump at {archive}" in failed.explanation
