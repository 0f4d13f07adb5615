"""Opening a long log of MLIR's passes. Each size has a process of its own, for its peak memory.

The log is what `mlir-opt` prints in generic form for 1,000 matmuls in 20 functions, each of which every pass
replaces. Time is CPU time.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.tools import TOOL

OPEN = """
import json, pathlib, sys, time
import hlo_viz as viz
start = time.process_time()
trace = viz.load_trace(sys.argv[1])
seconds = time.process_time() - start
assert not trace.error, trace.error
# getrusage would count the parent's peak as well.
kilobytes = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(json.dumps([len(trace), seconds, kilobytes / 1e3]))
"""
# Every pass changes every function, so no dump can be skipped.
ROUND = "linalg-generalize-named-ops,func.func(linalg-specialize-generic-ops)"
TYPE = "tensor<8x8xf32>"


def layers(count):
    lines = [f"func.func @block{{}}(%v0: {TYPE}, %w: {TYPE}) -> {TYPE} {{{{"]
    for n in range(count):
        operands = f"ins(%v{n}, %w : {TYPE}, {TYPE}) outs(%w : {TYPE}) -> {TYPE}"
        lines += f"%p{n} = linalg.matmul {operands}", f"%v{n + 1} = math.tanh %p{n} : {TYPE}"
    return "\n".join([*lines, f"return %v{count} : {TYPE}", "}}\n"])


def opened(rounds, folder):
    """The log's megabytes, its steps, and the seconds and megabytes that opening it takes."""
    log, program = Path(folder, "log.txt"), "".join(map(layers(50).format, range(20)))
    command = [TOOL, f"--pass-pipeline=builtin.module({','.join([ROUND] * rounds)})"]
    command += "--mlir-print-ir-after-all", "--mlir-print-op-generic"
    with log.open("w") as stderr:
        subprocess.run(
            command, input=program, text=True, stdout=subprocess.DEVNULL, stderr=stderr, check=True
        )
    done = subprocess.run([sys.executable, "-c", OPEN, log], stdout=subprocess.PIPE, check=True)
    return log.stat().st_size / 1e6, *json.loads(done.stdout)


def measure():
    """Rows of (what, ours, peer, ratio, target)."""
    with tempfile.TemporaryDirectory() as folder:
        (small, _, *less), (large, steps, *more) = opened(7, folder), opened(70, folder)
    costs = ("time", "s", "≤ 13x"), ("memory", "MB", "≤ 2 GB, ≤ 13x")
    return [
        (
            f"Open a {large:.0f} MB log of {steps} passes, {cost}",
            f"{b:,.0f} {unit}",
            f"{small:.0f} MB: {a:,.0f} {unit}",
            f"{b / a:.1f}x",
            target,
        )
        for (cost, unit, target), a, b in zip(costs, less, more, strict=True)
    ]
