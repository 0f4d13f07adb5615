"""What is traced is what jit compiles, and the worker process bears the risks."""

import _thread
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz
from hlo_viz.mlir.worker import run_isolated
from tests.support.jit_programs import assert_traces_what_jit_compiles, generated

X = np.float32([95, 1])
ROOT = Path(__file__).parents[2]
DISABLED = "xla_disable_hlo_passes"


def log_of_exp(x):
    return jnp.log(jnp.exp(x))


@jax.jit(static_argnames="times", compiler_options={DISABLED: "fusion"})
def decorated(x, times):
    return sum([log_of_exp(x)] * times)


def titles(trace):
    return [step.title for step in trace]


def python(code, **environment):
    return subprocess.Popen([sys.executable, "-c", code], cwd=ROOT, env=os.environ | environment)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("seed", range(4))
def test_a_trace_ends_in_what_jit_compiles(seed):
    trace, wanted = assert_traces_what_jit_compiles(*generated(seed))
    for module in trace.module, viz.parse(str(trace.result)):
        for got, want in zip(viz.run(module, *trace.module.arguments), wanted, strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, atol=1e-3)


def test_so_does_one_on_four_devices_whatever_xla_flags_says_of_dumps(tmp_path):
    flags = f"--xla_dump_to={tmp_path} --xla_dump_hlo_module_re=none --xla_dump_hlo_as_proto"
    code = "from tests.support.jit_programs import on_four_devices; on_four_devices(range(2))"
    assert python(code, XLA_FLAGS=flags).wait() == 0


def test_options_of_ones_own_add_to_the_functions():
    trace = viz.Xla(options={DISABLED: "algsimp"}).trace(decorated, X, times=2)
    assert not {"fusion", "algsimp"} & set(titles(trace))
    assert trace.executable(X)[0][0] == np.inf


@pytest.mark.parametrize(
    ("options", "message"),
    [({"xla_nonsense": 1}, "xla_nonsense"), ("fusion", "a dict"), ({"xla_dump_to": "d"}, "load_trace")],
)
def test_a_bad_option_is_named(options, message, scratch):
    with pytest.raises(viz.HloVizError, match=message):
        viz.Xla(options=options).trace(log_of_exp, X)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("function", "kwargs", "disabled"),
    [
        (log_of_exp, {}, "algsimp"),
        (jax.jit(log_of_exp, compiler_options={DISABLED: "cse"}), {}, "cse,algsimp"),
        (decorated, {"times": 1}, "fusion,algsimp"),
    ],
)
def test_the_line_to_paste_does_what_turning_the_pass_off_does(function, kwargs, disabled):
    executable = viz.trace_xla(function, X, **kwargs).executable
    line = executable.line_without("algsimp")
    assert line.endswith(f'compiler_options={{"{DISABLED}": "{disabled}"}})')
    assert eval(line)(X, **kwargs)[0] == executable.without("algsimp")(X)[0][0] == np.inf


def test_the_executable_refuses_other_shapes():
    with pytest.raises(viz.HloVizError, match=r"argument 0 of log_of_exp must be float32 of shape \(2,\)"):
        viz.trace_xla(log_of_exp, X).executable(X[None])


def test_a_long_name_loses_no_step():
    def function(x):
        return log_of_exp(x)

    function.__name__ = "é" + "f" * 240
    assert titles(viz.trace_xla(function, X)) == titles(viz.trace_xla(log_of_exp, X))


def test_a_call_that_the_worker_has_no_code_for_still_has_its_passes():
    call = jax.ffi.ffi_call("nowhere", jax.ShapeDtypeStruct(X.shape, X.dtype))
    trace = viz.trace_xla(lambda x: call(x / 3), X)
    assert "algsimp" in titles(trace) and "nowhere" in trace.notes[0]
    with pytest.raises(viz.HloVizError, match="nowhere"):
        trace.executable(X)


def slow_to_compile(x):
    for n in range(150):
        x = jnp.sin(x @ np.full((2, 2), n, "f").cumsum(0))
    return x


def once_xla_dumps(folder, act, least=3):
    def wait():
        deadline = time.monotonic() + 120
        while len(list(folder.glob("*/*.txt"))) < least and time.monotonic() < deadline:
            time.sleep(0.002)
        act()

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    return thread


def test_an_interrupt_stops_xla_and_leaves_nothing(scratch):
    # A shell starts a job in the background with interrupts ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    worker = run_isolated(os.getpid)
    once_xla_dumps(scratch, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        viz.trace_xla(slow_to_compile, X)
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)
    assert not list(scratch.iterdir())


def test_a_crash_in_a_pass_ends_the_trace_there(scratch):
    worker = run_isolated(os.getpid)
    once_xla_dumps(scratch, lambda: os.kill(worker, signal.SIGKILL))
    trace = viz.trace_xla(slow_to_compile, X)
    assert "XLA crashed" in str(trace.error) and not list(scratch.iterdir())


def test_a_killed_process_leaves_nothing(tmp_path):
    code = f"from {__name__} import *; viz.trace_xla(slow_to_compile, X)"
    process = python(code, TMPDIR=str(tmp_path))
    once_xla_dumps(tmp_path, process.kill).join()
    assert process.wait() == -signal.SIGKILL
    deadline = time.monotonic() + 60
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", [2, 20_000], ids=["a text is cut", "a proto is cut"])
def test_a_full_disk_is_named(size, scratch):
    resource, weights = pytest.importorskip("resource"), np.arange(size, dtype="f")
    limits = run_isolated(resource.getrlimit, resource.RLIMIT_FSIZE)
    run_isolated(resource.setrlimit, resource.RLIMIT_FSIZE, (max(size * 2, 300), limits[1]))
    try:
        with pytest.raises(viz.HloVizError, match="the disk is full"):
            viz.trace_xla(lambda x: x * weights, weights)
    finally:
        run_isolated(resource.setrlimit, resource.RLIMIT_FSIZE, limits)
    assert not list(scratch.iterdir())


def test_a_check_leaves_a_closed_over_ref_as_it_was():
    total = jax.new_ref(jnp.zeros(2))

    def accumulate(unused, x):
        total[...] += x
        return x

    trace = viz.trace_xla(accumulate, 1, X)
    assert viz.check(trace).ok and not trace.executable.has_function
    assert trace.executable(1, X, X)[-1].tolist() == [190, 2] and total[...].tolist() == [0, 0]


def test_a_float64_that_float32_cannot_hold_is_a_difference():
    assert viz.check(viz.trace_xla(lambda x: x + 1, np.float64([1e300]))).eager.status == "different"
    assert viz.check(viz.trace_xla(lambda x: x + 1, np.float64([np.inf, 0.1]))).eager.status == "same"


def test_a_result_that_is_nan_at_both_ends():
    report = viz.check(viz.trace_xla(jnp.log, -X), -X)
    assert (report.eager.status, report.executable.status, report.cures) == ("same", "same", ())


def test_a_loop_is_cured_though_it_never_ends_without_some_pass():
    def loop(x):
        return jax.lax.scan(lambda total, v: (total + jnp.floor(v / 47), total), 0.0, x)[0]

    assert "algsimp" in viz.check(viz.trace_xla(loop, np.float32([47, 94, 3]))).cures


def test_a_run_that_never_ends_is_stopped():
    executable = viz.trace_xla(lambda x: jax.lax.while_loop(lambda y: y > 0, jnp.abs, x), 1.0).executable
    assert executable(0.0)[0] == 0
    with pytest.raises(viz.HloVizError, match="stopped at the limit"):
        replace(executable, seconds=0.2)(1.0)


def test_the_report_says_what_jit_does_to_the_users_result():
    def report(function, *arguments):
        return viz.check(viz.trace_xla(function, *arguments))

    def bucket(x):
        return jnp.floor(x / 47)

    def narrow(x):
        return (x.astype(jnp.bfloat16) * 3 + 1).astype(jnp.float32)

    def product(a, b):
        return jnp.exp(a) * jnp.exp(b)

    seconds = jnp.float32([47, 94])
    is_unchanged = bool((bucket(seconds) == jax.jit(bucket)(seconds)).all())
    assert ("jit changes nothing" in str(report(bucket, seconds))) == is_unchanged
    x, pair = jnp.float32([1.003, 257]), (np.float32([100, 1]), np.float32([-100, 2]))
    assert ("rounding makes your results differ" in str(report(narrow, x))) == bool(
        (narrow(x) != jax.jit(narrow)(x)).any()
    )
    assert ("algsimp" in report(product, *pair).cures) == (jax.jit(product)(*pair)[0] == 1)
