import base64
import json
from pathlib import Path
from queue import Queue
from threading import Thread
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener, url2pathname

import pytest

import hlo_viz as viz
from hlo_viz.widgets.http import StepperServer
from tests.support.tools import MATMUL, TOOL, needs_tool

PROGRAM = "func.func @main(%x: f32) -> f32 {{\n  %y = math.{} %x : f32\n  return %y : f32\n}}\n"
LOG = "".join(
    f"// -----// IR Dump {when} Swap (swap) //----- //\n{PROGRAM.format(op)}\n"
    for when, op in (("Before", "sin"), ("After", "cos"))
)


def test_a_log_is_stepped_checked_and_exported(cli):
    Path("log.txt").write_text(LOG)
    assert "Step 1 of 1: swap" in cli("steps log.txt").out == cli("steps -", stdin=LOG).out
    assert cli("check log.txt").status == 1
    assert cli("export log.txt --program before -o a.dot").status == 0 and "sin" in Path("a.dot").read_text()
    assert "math.cos" in cli("lower log.txt --chunk 1").out
    assert "no passes apply" in cli("steps log.txt -p einsum").err


def test_files_are_compared(cli):
    for name in ("sin", "cos"):
        Path(f"{name}.mlir").write_text(PROGRAM.format(name))
    assert "Step 1 of 1: sin.mlir to cos.mlir" in cli("steps sin.mlir cos.mlir").out
    assert [cli(f"check sin.mlir {other}.mlir").status for other in ("sin", "cos", "tan")] == [0, 1, 2]


@needs_tool
def test_the_tool_reads_and_runs_passes(cli):
    done = cli(f"steps - --mlir linalg-generalize-named-ops --each-pattern --tool {TOOL}", stdin=MATMUL)
    assert "Step 1 of 1: LinalgGeneralizationPattern" in done.out


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("steps -", "as in --tool mlir-opt"),
        ("steps - --module 1", "--module would do nothing"),
        ("view - --tool no-such-opt", "no program no-such-opt"),
    ],
)
def test_errors_name_the_flags(cli, line, said):
    done = cli(line, stdin=MATMUL)
    assert done.status == 2 and said in done.err


def test_the_secret_address_is_not_on_the_browsers_command_line(cli, monkeypatch):
    opened, pages = Queue(), []

    def serve_forever(server):
        page = Path(url2pathname(urlsplit(opened.get(timeout=60)).path))
        assert server.path not in str(page) and server.address in page.read_text()
        assert page.parent.stat().st_mode & 0o777 == 0o700
        pages.append(page)

    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr(StepperServer, "serve_forever", serve_forever)
    assert cli("view -", "case").status == 0
    assert [page.exists() for page in pages] == [False]


def test_the_view_answers_only_at_its_secret_address():
    fetch = build_opener(ProxyHandler({})).open

    def ask(kind, **args):
        message = {"kind": kind, "args": args, "traits": {"step": 1, "mode": "compare", "_shown": {}}}
        return json.load(fetch(server.address, json.dumps(message).encode()))

    with StepperServer(viz.show(viz.trace(viz.example("case"))), "<case>") as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert server.address.startswith("http://127.0.0.1:")
        assert "<title>&lt;case&gt;" in fetch(server.address).read().decode()
        for data in (None, b"{}"):
            with pytest.raises(HTTPError, match="403"):
                fetch(server.address[:-1], data)
        assert ask("await_download") == {"error": "Cancelled."}
        ask("start_download", format="dot", steps=None, theme="light", scale=1, transparent=False)
        while "content" not in (file := ask("await_download")["answer"]):
            pass
        assert file["name"] == "step-2.dot" and b"digraph" in base64.b64decode(file["content"])
        server.shutdown()
