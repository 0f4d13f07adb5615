"""A program of a real size: the gradient of a transformer, with a `lax.cond` in each layer to be lowered."""

import jax
import jax.numpy as jnp

import hlo_viz as viz

WIDTH, TOKENS = 8, 4


def _normalised(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


def _layer(x, weights):
    query, key, value, mixing = weights
    y = _normalised(x)
    scores = jnp.exp((y @ query) @ (y @ key).T / WIDTH)
    x = x + scores / scores.sum(-1, keepdims=True) @ (y @ value)
    return x + jax.lax.cond(x[0, 0] > 0, jnp.tanh, jnp.sin, x @ mixing)


def gradient_and_arguments(layers):
    def loss(parameters, x):
        for weights in parameters:
            x = _layer(x, weights)
        return (x * x).mean()

    parameters = [[jnp.ones((WIDTH, WIDTH))] * 4] * layers
    return jax.grad(loss), parameters, jnp.ones((TOKENS, WIDTH))


def transformer_gradient(layers):
    return viz.from_jax(*gradient_and_arguments(layers))
