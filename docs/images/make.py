"""Exports the README's pictures into this folder."""

from pathlib import Path

import jax
import jax.numpy as jnp

import hlo_viz as viz

HERE = Path(__file__).parent
FILM = {"slides": True, "scale": 0.65}

viz.export(viz.trace(viz.example("unroll"))[0], HERE / "unroll.gif", mode="picture", **FILM)
viz.export(viz.trace(viz.example("case")), HERE / "case.gif", mode="morph", **FILM)


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


compiled = viz.trace_xla(layer_norm, jnp.ones((8, 16)))
fusion = next(step for step in compiled if step.pattern == "fusion")
(slide,) = viz.export(fusion, HERE / "fusion.svg", mode="compare", change=0, slides=True)
slide.replace(HERE / "fusion.svg")
