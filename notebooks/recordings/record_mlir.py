"""Records matmul.log, the log of lesson 12. It needs mlir-opt-22, from Debian's mlir-22-tools."""

import subprocess
from pathlib import Path

PASSES = [
    "--one-shot-bufferize=bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-affine-loops",
    "--affine-loop-tile=tile-size=2",
    "--lower-affine",
    "--convert-scf-to-cf",
]
# Generic form can be read without the tool.
PRINTING = ["--mlir-print-ir-before-all", "--mlir-print-ir-after-all", "--mlir-print-op-generic"]
LOCATIONS = ["--mlir-print-debuginfo", "--mlir-print-local-scope"]

folder = Path(__file__).parent
command = ["mlir-opt-22", "matmul.mlir", *PASSES, *PRINTING, *LOCATIONS]
log = subprocess.run(command, cwd=folder, check=True, capture_output=True).stderr
(folder / "matmul.log").write_bytes(log)
