"""What each op means, a file per dialect. Importing this package registers them with the interpreter."""

from . import (  # noqa: F401
    arith,
    func,
    hlo_control,
    hlo_elementwise,
    hlo_lanes,
    hlo_products,
    hlo_shapes,
    hlo_windows,
    hlo_xla,
    math,
    memref,
    printing,
    scf,
    temporary_ops,
    tensor,
    vector,
)
