"""The border with real MLIR and XLA, and the only package that imports jax or jaxlib."""
