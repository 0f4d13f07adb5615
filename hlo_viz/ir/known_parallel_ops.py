"""What is known about loops whose rounds may run in any order, and the updates that are safe in them."""

from .op_info import define_op
from .trip_counts import affine_parallel_trips, parallel_trips

define_op("scf.forall", "scf.parallel", cost=lambda op: (0, 0), repeats=parallel_trips)
define_op("affine.parallel", cost=lambda op: (0, 0), repeats=affine_parallel_trips)
define_op("memref.atomic_yield", terminator=True)
define_op("memref.generic_atomic_rmw", regions=["update"])
