"""Folders that XLA really wrote, with the flags and the habits that people have."""

import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hlo_viz as viz

X = np.float32([1, 2, 3, 4])
SHARDED = """
import sys, jax, numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
jax.config.update("jax_num_cpu_devices", 2)
rows = NamedSharding(Mesh(np.array(jax.devices()), ("rows",)), PartitionSpec("rows"))
lowered = jax.jit(lambda x: x @ x).lower(jax.ShapeDtypeStruct((4, 4), "f", sharding=rows))
lowered.compile(compiler_options={"xla_dump_to": sys.argv[1], "xla_dump_hlo_pass_re": ".*"})
"""


def first(x):
    return jnp.tanh(x * 1 + 0) * 2 + jnp.tanh(x)


def second(x):
    return jnp.tanh(x) * 5


def dump(folder, function=first, name="step", age=0, **options):
    """As a process of its own would, `age` seconds ago: each numbers its modules from 0."""

    def named(x):
        return function(x)

    named.__name__ = name
    fresh = folder.with_name("fresh")
    options = {"xla_dump_to": str(fresh), "xla_dump_hlo_pass_re": ".*", **options}
    jax.jit(named).lower(X).compile(compiler_options={key: value for key, value in options.items() if value})
    folder.mkdir(exist_ok=True)
    for file in fresh.iterdir():
        if file.is_file():
            os.utime(file, ns=(0, file.stat().st_mtime_ns - age * 10**9))
        file.replace(folder / re.sub(r"module_\d+", "module_0000", file.name))
    return folder


def titles(trace):
    return [step.title for step in trace]


def assert_is_history_of(function, trace):
    for module in (trace.module, *(step.after for step in trace)):
        np.testing.assert_allclose(viz.run(module, X)[0], function(X), rtol=1e-5)


@pytest.mark.parametrize("order", [(first, second), (second, first)])
@pytest.mark.parametrize(
    "options", [{}, {"xla_dump_include_timestamp": True}, {"xla_dump_hlo_pass_re": None}]
)
def test_a_folder_that_was_dumped_into_twice_opens_as_the_last_run(tmp_path, order, options):
    stamp = {key: value for key, value in options.items() if value}
    dump(tmp_path / "dumps", order[0], age=60, **stamp)
    trace = viz.load_trace(dump(tmp_path / "dumps", order[1], **options))
    assert_is_history_of(order[1], trace)
    assert titles(trace) == titles(viz.load_trace(dump(tmp_path / "alone", order[1], **options)))
    assert "runs" in trace.notes[0]


def test_a_copy_that_lost_its_times_blames_no_pass(tmp_path):
    once = shutil.copytree(dump(tmp_path / "dumps"), tmp_path / "once", copy_function=shutil.copy)
    assert "fusion" in titles(viz.load_trace(once)) and not viz.load_trace(once).notes
    twice = shutil.copytree(dump(tmp_path / "dumps", second), tmp_path / "twice", copy_function=shutil.copy)
    trace = viz.load_trace(twice)
    assert_is_history_of(second, trace)
    assert titles(trace) == ["all passes"] and "several runs" in trace.notes[0]


def test_a_run_that_died_is_not_finished_by_the_one_before(tmp_path):
    folder, died = dump(tmp_path / "dumps", age=60), dump(tmp_path / "died", second)
    for file in [*died.glob("*.before_optimizations.txt"), *died.glob("*.000[0-3].*")]:
        shutil.copy2(file, folder)
    assert_is_history_of(second, viz.load_trace(folder))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Model.forward", {}),
        ("f" * 240, {}),
        ("step", {"xla_dump_hlo_to_subfolder": True}),
        ("step", {"xla_dump_hlo_as_proto": True}),
        ("step", {"xla_dump_hlo_as_proto": True, "xla_dump_compress_protos": True}),
    ],
    ids=["dotted name", "long name", "subfolder", "protos", "compressed protos"],
)
def test_names_and_flags_that_change_only_the_files(tmp_path, name, options):
    trace = viz.load_trace(dump(tmp_path / "dumps", name=name, **options), module=name)
    assert titles(trace) == titles(viz.load_trace(dump(tmp_path / "plain"))) and not trace.notes


def test_a_name_that_fits_only_some_files(tmp_path):
    trace = viz.load_trace(dump(tmp_path / "dumps", name="f" * 170))
    assert {"cse", "fusion"} <= set(titles(trace))


def test_no_pass_is_blamed_for_a_dump_that_is_missing(tmp_path):
    next(dump(tmp_path / "dumps").glob("*.after_cse.*")).unlink()
    trace = viz.load_trace(tmp_path / "dumps")
    (step,) = (step for step in trace if "tanh" in [op.short_name for op in step.erased])
    assert step.title.startswith("passes before") and "lacks 1 of" in trace.notes[0]


def test_a_folder_that_was_rid_of_repeats_tells_the_same(tmp_path):
    whole = titles(viz.load_trace(dump(tmp_path / "dumps")))
    files = [*tmp_path.glob("dumps/*.before_optimizations.txt"), *sorted(tmp_path.glob("dumps/*.0*.txt"))]
    texts = {file: file.read_text() for file in files}
    for earlier, file in pairwise(texts):
        if texts[file] == texts[earlier]:
            file.unlink()
    trace = viz.load_trace(tmp_path / "dumps")
    assert titles(trace) == whole and not trace.notes


def test_no_pass_is_blamed_for_a_pipeline_that_was_left_out(tmp_path):
    trace = viz.load_trace(dump(tmp_path / "dumps", xla_dump_hlo_pipeline_re="simplification$"))
    assert titles(trace) and all(title.startswith("passes ") for title in titles(trace))


def test_pictures_and_empty_files_name_their_cause(tmp_path):
    with pytest.raises(viz.HloVizError, match=r"only pictures.*--xla_dump_hlo_as_text"):
        viz.load_trace(dump(tmp_path / "pictures", xla_dump_hlo_as_html=True))
    next(dump(tmp_path / "dumps").glob("*.after_fusion.*")).write_text("")
    assert "disk is full" in str(viz.load_trace(tmp_path / "dumps").error)


def test_the_partitioner_makes_the_collectives(tmp_path):
    subprocess.run(
        [sys.executable, "-c", SHARDED, tmp_path], env=os.environ | {"JAX_PLATFORMS": "cpu"}, check=True
    )
    makers = [step.title for step in viz.load_trace(tmp_path) for op in step.created if "all_" in op.name]
    assert makers[0] == "spmd-partitioning"
