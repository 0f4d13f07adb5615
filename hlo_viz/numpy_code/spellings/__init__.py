"""How each op is written. Importing these files puts their spellings in the op table."""

from . import (  # noqa: F401
    affine,
    arrays,
    constants,
    control_flow,
    conversions,
    elementwise,
    gpu_fft,
    indexing,
    linalg,
    products,
    reductions,
    shapes,
    tosa,
    vector,
)
