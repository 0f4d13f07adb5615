"""Exports the README's pictures into this folder."""

from pathlib import Path

import jax.numpy as jnp

import hlo_viz as viz

HERE = Path(__file__).parent

case = viz.trace(viz.example("case"))
viz.export(case[0], HERE / "case-step.svg")
viz.export(case[0], HERE / "case.gif", slides=True, scale=0.65)
viz.export(viz.trace(viz.example("unroll"))[0], HERE / "unroll.gif", mode="picture", slides=True, scale=0.65)

compiled = viz.trace_xla(lambda x, y: jnp.tanh(x * y + x), jnp.ones((64, 64)), jnp.ones((64, 64)))
viz.export(next(step for step in compiled if step.pattern == "fusion"), HERE / "fusion.svg", mode="compare")
