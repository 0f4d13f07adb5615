"""The warm lowered program against cupy.fft, with the data on the GPU for both.

    python3 -m tests.benchmarks.gpu_fft

Exits with 1 if a ratio misses the target, or if HLO_VIZ_REQUIRE_GPU=1 and there is no GPU.
"""

import os
import statistics
import sys

import numpy as np

from hlo_viz.execute.gpu.choice import open_gpu, why_no_gpu
from tests.support.fft_cases import KINDS, case, lower
from tests.support.resident import ResidentProgram

POINTS = 2**24
TARGET = 1.1
ROUNDS, CALLS = 15, 20


def seconds_per_call(gpu, function, x):
    stop = gpu.stopwatch()
    for _ in range(CALLS):
        function(x)
    return stop() / CALLS


def compare(gpu, kind, double):
    """The median seconds of ours and of CuPy's. They take turns, so that a drifting clock hits both."""
    fft = case(kind, (), (POINTS,), double)
    x = gpu.cupy.asarray(fft.x)
    ours = ResidentProgram(lower(fft.on_tensors), is_hermitian=True)  # cupy.fft.irfft assumes the same.
    theirs = getattr(gpu.cupy.fft, kind.lower())
    fft.check(ours(x)[0].get())
    fft.check(theirs(x).get())
    rounds = [[seconds_per_call(gpu, f, x) for f in (ours, theirs)] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main():
    if reason := why_no_gpu():
        is_required = os.environ.get("HLO_VIZ_REQUIRE_GPU") == "1"
        print(f"{'Failed' if is_required else 'Skipped'}, no GPU: {reason}")
        return int(is_required)
    gpu = open_gpu()
    print(f"{gpu.name}, CuPy {gpu.cupy.__version__}, NumPy {np.__version__}, {POINTS:,} points")
    print(f"{'':14}{'lowered':>12}{'cupy.fft':>12}{'ratio':>8}")
    ratios = []
    for kind in KINDS:
        for precision in ("single", "double"):
            ours, theirs = compare(gpu, kind, precision == "double")
            ratios.append(ours / theirs)
            print(f"{kind:6}{precision:8}{ours * 1e3:9.3f} ms{theirs * 1e3:9.3f} ms{ratios[-1]:8.2f}")
    is_met = max(ratios) <= TARGET
    print(f"The worst ratio, {max(ratios):.2f}, {'meets' if is_met else 'misses'} the target of {TARGET}.")
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
