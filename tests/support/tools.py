"""The outside tool that tests use, and a matmul for it to lower."""

import os
import shutil
import subprocess

import numpy as np
import pytest

TOOL = "mlir-opt-22"
needs_tool = pytest.mark.skipif(
    not shutil.which(TOOL) and os.environ.get("HLO_VIZ_REQUIRE_TOOLS") != "1",
    reason=f"{TOOL} is not installed; Debian has it in mlir-22-tools",
)

MATMUL = """
func.func @main(%lhs: tensor<2x3xf32>, %rhs: tensor<3x4xf32>, %acc: tensor<2x4xf32>) -> tensor<2x4xf32> {
  %product = linalg.matmul ins(%lhs, %rhs : tensor<2x3xf32>, tensor<3x4xf32>)
                           outs(%acc : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %product : tensor<2x4xf32>
}
"""
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"


def whole_numbers(*shapes):
    random = np.random.default_rng(0)
    return [random.integers(-4, 5, shape).astype(np.float32) for shape in shapes]


def log_of(program, pipeline, flags="", folder=None):
    command = [TOOL, f"--pass-pipeline=builtin.module({pipeline})", *flags.split()]
    return subprocess.run(command, input=program, text=True, capture_output=True, cwd=folder).stderr
