"""What each op means, a file per dialect. Importing this package registers them with the interpreter."""

from . import (  # noqa: F401
    affine,
    arith,
    bufferization,
    func,
    hlo_control,
    hlo_elementwise,
    hlo_lanes,
    hlo_products,
    hlo_shapes,
    hlo_windows,
    hlo_xla,
    linalg,
    math,
    memref,
    printing,
    scf,
    temporary_ops,
    tensor,
    ub,
    vector,
)
