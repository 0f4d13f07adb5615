"""Compiles a program with MLIR's own passes, and runs it as machine code."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import TOOL

RUNNER = "mlir-runner-22"
needs_runner = pytest.mark.skipif(
    not (shutil.which(TOOL) and shutil.which(RUNNER)) and os.environ.get("HLO_VIZ_REQUIRE_TOOLS") != "1",
    reason=f"{RUNNER} is not installed; Debian has it in mlir-22-tools",
)

_SCHEDULE = Path(__file__).with_name("vector_lowering.mlir")
# Each stage goes on from the one before it.
STAGES = {
    "linalg": "func.func(tosa-optional-decompositions,tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor,convert-elementwise-to-linalg)",
    "buffers": "one-shot-bufferize{bufferize-function-boundaries copy-before-write"
    " function-boundary-type-conversion=identity-layout-map}",
    "loops": f"transform-preload-library{{transform-library-paths={_SCHEDULE}}},transform-interpreter,"
    "convert-linalg-to-loops,scf-forall-to-for,func.func(lower-vector-mask),convert-vector-to-scf",
    "branches": "func.func(affine-expand-index-ops),expand-strided-metadata,lower-affine,convert-scf-to-cf,"
    "func.func(memref-expand),arith-expand",
}
_TO_LLVM = """convert-vector-to-llvm,convert-math-to-llvm,convert-math-to-libm,finalize-memref-to-llvm,
    convert-to-llvm,reconcile-unrealized-casts"""
_PRINTED = re.compile(r"data = (.*?)(?=Unranked|\Z)", re.S)


def _output_of(command, text):
    done = subprocess.run(command, input=text, text=True, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def after(pipeline, program):
    return _output_of([TOOL, f"--pass-pipeline=builtin.module({pipeline})"], program)


def lowerings(program):
    """The program after each stage."""
    texts = {}
    for stage, pipeline in STAGES.items():
        program = texts[stage] = after(pipeline, program)
    return texts


def printed_by(program):
    """The numbers of each buffer that @main prints, as text. The program has been through the stages."""
    folder = Path(shutil.which(RUNNER)).resolve().parents[1] / "lib"
    libraries = ",".join(str(max(folder.glob(f"libmlir_{name}runner_utils.*"))) for name in ("", "c_"))
    command = [RUNNER, "-O0", "--entry-point-result=void", f"--shared-libs={libraries}"]
    output = _output_of(command, after(_TO_LLVM, program))
    return [re.findall(r"[^\s\[\],]+", numbers) for numbers in _PRINTED.findall(output)]
