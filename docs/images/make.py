"""Exports the README's pictures into this folder."""

from pathlib import Path

import hlo_viz as viz

HERE = Path(__file__).parent

case = viz.trace(viz.example("case"))
viz.export(case[0], HERE / "case-step.svg")
viz.export(case, HERE / "case.gif", scale=0.75)
viz.export(viz.trace(viz.example("unroll")), HERE / "unroll.gif", scale=0.75)
