"""Exports the README's pictures into this folder."""

from pathlib import Path

import jax.numpy as jnp

import hlo_viz as viz

HERE = Path(__file__).parent
FILM = {"slides": True, "scale": 0.65}

viz.export(viz.trace(viz.example("unroll"))[0], HERE / "unroll.gif", mode="picture", **FILM)
viz.export(viz.trace(viz.example("case")), HERE / "case.gif", mode="morph", **FILM)

compiled = viz.trace_xla(lambda x, y: jnp.tanh(x * y + x), jnp.ones((64, 64)), jnp.ones((64, 64)))
viz.export(next(step for step in compiled if step.pattern == "fusion"), HERE / "fusion.svg", mode="compare")
