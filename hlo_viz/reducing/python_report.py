"""A fault of XLA's as a script that needs only JAX."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..checking import Checker
from ..errors import HloVizError
from ..execute.running import run
from ..ir import Module
from ..mlir.compilation import DISABLED_PASSES
from ..numpy_code import as_numpy
from .faults import Fault

_SCRIPT = """\
# {heading}
# Found with jaxlib {version} on the CPU. The exit status is 1 for as long as the fault is there.

import jax
import ml_dtypes  # noqa: F401 - it gives NumPy the names of the narrow types
import numpy as np
from jax.extend import backend

jax.config.update("jax_platforms", "cpu")  # A CUDA plugin with no card would print an error.

{meaning}PROGRAM = {program}
OPTIONS = {options!r}
INPUTS = {inputs}
{expected}

def compiled(options):
    cpu = backend.get_backend("cpu")
    settings = backend.get_compile_options(1, 1, env_options_overrides=options)
    return cpu.compile_and_load(PROGRAM, cpu.devices()[:1], settings)

"""
_COMPILING = """
print("expected: it compiles", flush=True)
compiled(OPTIONS)
print("got:      it compiles")
"""
_RUNNING = """
def run(options):
    device = backend.get_backend("cpu").devices()[0]
    results = compiled(options).execute([jax.device_put(x, device) for x in INPUTS])
    return [np.asarray(x) for x in results]


def agree(a, b):
    if a.dtype.kind in "biu":
        return np.array_equal(a, b)
    return np.allclose(a.astype(complex), b.astype(complex), rtol={tolerance:.1e}, atol=0, equal_nan=True)


jax.config.update("jax_enable_x64", True)
got = run(OPTIONS)
print("jax", jax.__version__)
print("inputs:  ", *INPUTS)
print("expected:", *EXPECTED)
print("got:     ", *got)
{cure}raise SystemExit(0 if all(map(agree, EXPECTED, got)) else 1)
"""


def python_report(fault: Fault, heading: str, version: str) -> str:
    module = fault.trace.module
    cure, cured = (None, ()) if fault.is_failure else _cure(fault)
    if fault.is_failure:
        expected = ""
    elif cure:
        expected = f"# What XLA gives without {cure}.\nEXPECTED = {_arrays(cured)}\n"
    else:
        expected = (
            f"# What the program means, op by op.\nEXPECTED = {_arrays(run(module, *module.arguments))}\n"
        )
    start = _SCRIPT.format(
        heading=heading,
        version=version,
        meaning=_in_numpy(module),
        program=_text(str(module)),
        options=fault.options,
        inputs=_arrays(module.arguments),
        expected=expected,
    )
    if fault.is_failure:
        return start + _COMPILING
    names = ",".join(filter(None, [fault.options.get(DISABLED_PASSES), cure]))
    control = f"print({f'without {cure}:'!r}, *run(OPTIONS | {{{DISABLED_PASSES!r}: {names!r}}}))\n"
    return start + _RUNNING.format(cure=control if cure else "", tolerance=_tolerance(fault))


def _cure(fault: Fault) -> tuple[str | None, Sequence[Any]]:
    """A pass without which XLA gives something else, and what it then gives, rounded as XLA rounds."""
    trace, arrays = fault.trace, fault.trace.module.arguments
    names = [fault.culprit] if fault.step else Checker(trace, arrays).ends().cures[:1]
    if trace.executable and names and " " not in names[0]:
        with suppress(HloVizError):
            got, cured = trace.executable(*arrays), trace.executable.without(names[0])(*arrays)
            if any(a.tobytes() != b.tobytes() for a, b in zip(got, cured, strict=True)):
                return names[0], cured
    return None, ()


def _in_numpy(module: Module) -> str:
    """The program in NumPy, as comments. It is empty for a program that NumPy can't spell."""
    try:
        code = as_numpy(module)
    except HloVizError:
        return ""
    return "".join(
        f"# {line}".rstrip() + "\n" for line in ("In NumPy:", *code[code.find("def ") :].splitlines())
    )


def _tolerance(fault: Fault) -> float:
    """A relative tolerance that allows another machine's rounding, and is tighter than the difference."""
    example = fault.verdict.counterexample
    if example is None or example.index is None or not example.after:
        return 1e-3
    old, new = (complex(side[example.result][example.index]) for side in (example.before, example.after))
    gap = abs(old - new) / (max(abs(old), abs(new)) or 1)
    return gap / 2 if gap < 2e-3 else 1e-3


def _text(program: str) -> str:
    is_plain = "\\" not in program and "'''" not in program
    return f"'''\n{program}'''" if is_plain else repr(program)


def _arrays(arrays: Sequence[Any]) -> str:
    rows = "".join(f"    {_array(np.asarray(x))},\n" for x in arrays)
    return f"[\n{rows}]" if rows else "[]"


def _array(x: Any) -> str:
    if x.size > 1 and x.tobytes() == x.flat[0].tobytes() * x.size:
        return f'np.full({x.shape}, {_numbers(x.flat[0])}, "{x.dtype}")'
    return f'np.array({_numbers(x)}, "{x.dtype}")' if x.size else f'np.zeros({x.shape}, "{x.dtype}")'


def _numbers(x: Any) -> str:
    if np.ndim(x):
        return f"[{', '.join(map(_numbers, x))}]"
    if x.dtype.kind == "c":
        return f"complex({_numbers(x.real)}, {_numbers(x.imag)})"
    # NumPy's own floats print as the fewest digits that read back the same.
    text = str(x) if x.dtype.kind in "fbiu" and x.dtype.itemsize > 1 else str(x.item())
    return text.replace("inf", "np.inf").replace("nan", "np.nan")
