"""What a wheel holds, built as pip builds it from a source archive."""

import os
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]


def build(target, source, output):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", output]
    subprocess.run(command, cwd=source, check=True)
    (built,) = output.iterdir()
    return built


def files_in(folder):
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts)}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    work = tmp_path_factory.mktemp("packaging")
    with tarfile.open(build("sdist", CHECKOUT, work / "sdist")) as archive:
        archive.extractall(work / "source", filter="data")
    (source,) = (work / "source").iterdir()
    with zipfile.ZipFile(build("wheel", source, work / "wheel")) as wheel:
        wheel.extractall(work / "unpacked")
    return work / "unpacked"


def test_it_holds_the_package_and_the_course_and_nothing_else(unpacked):
    course = {"notebooks" / name for name in files_in(CHECKOUT / "notebooks")}
    assert files_in(unpacked / "hlo_viz") == files_in(CHECKOUT / "hlo_viz") | course
    assert [path.suffix for path in sorted(unpacked.iterdir())] == ["", ".dist-info"]


@pytest.mark.parametrize(
    "pattern",
    [
        "hlo_viz/notebooks/00_start.ipynb",
        "hlo_viz/widgets/static/*.js",
        "hlo_viz/widgets/static/*.css",
        "hlo_viz/draw/marks/*.css",
        "hlo_viz/draw/fonts/*.ttf",
        "hlo_viz/gallery/*.mlir",
        "hlo_viz/py.typed",
        "*.dist-info/licenses/LICENSE",
        "*.dist-info/licenses/hlo_viz/draw/fonts/LICENSE",
    ],
)
def test_it_holds_what_is_not_python(unpacked, pattern):
    assert list(unpacked.glob(pattern))


def required(unpacked, name):
    (distribution,) = distributions(path=[str(unpacked)])
    return next(each for each in map(Requirement, distribution.requires) if each.name == name)


def test_it_rules_out_a_jaxlib_that_jax_allows_and_that_reads_no_hlo_text(unpacked):
    assert list(required(unpacked, "jaxlib").specifier.filter(["0.10.1", "0.10.2"])) == ["0.10.2"]


@pytest.mark.parametrize("name", ["cupy-cuda12x", "cupy-cuda13x"])
def test_the_gpu_extras_bring_the_cuda_libraries_and_a_cupy_with_our_plan_class(unpacked, name):
    cupy = required(unpacked, name)
    assert cupy.extras == {"ctk"}
    assert list(cupy.specifier.filter(["13.6.0", "14.2.0", "15.0.0"])) == ["14.2.0"]


def test_its_command_works_outside_the_checkout_with_no_other_program(unpacked, tmp_path):
    script = (
        "import sys; from importlib.metadata import entry_points;"
        "sys.exit(entry_points(group='console_scripts')['hlo-viz'].load()(['doctor']))"
    )
    environment = {**os.environ, "PYTHONPATH": str(unpacked), "PATH": ""}
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert str(unpacked / "hlo_viz" / "notebooks") in result.stdout
