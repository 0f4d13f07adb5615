"""Spells out replica groups that are given as axes of a mesh, as in `mesh['a'=4,'b'=2] {'a'}`.

XLA's converter would refer to a mesh outside the op, by a name that varies, and drop its order of devices.
"""

import math
import re
from itertools import pairwise

from ...ir.sharding_text import AXIS_PART, MESH_AXIS, devices_in

_GROUPS = re.compile(r"(?<=replica_groups=)mesh\[([^]]*)\](?:, device_ids=\((.*?)\))? \{([^}]*)\}")


def with_groups_listed(attributes: str) -> str:
    return _GROUPS.sub(_listed, attributes) if "=mesh[" in attributes else attributes


def _listed(found: re.Match[str]) -> str:
    sizes = {name: int(size) for name, size in MESH_AXIS.findall(found[1])}
    parts = [
        (name, int(before or 1), int(before or 1) * int(size or sizes[name]))
        for name, before, size in AXIS_PART.findall(found[3])
    ]
    # Each axis is cut where a part starts or ends, so that each part is a dimension of its own.
    dimensions = [
        (name, start, end)
        for name, size in sizes.items()
        for start, end in pairwise(sorted({1, size}.union(*(part[1:] for part in parts if part[0] == name))))
    ]
    shape = [end // start for _, start, end in dimensions]
    inside = [dimensions.index(part) for part in parts if part in dimensions]
    outside = [axis for axis in range(len(shape)) if axis not in inside]
    devices = devices_in(found[2], math.prod(shape)).reshape(shape).transpose(outside + inside)
    groups = devices.reshape(-1, math.prod(shape[axis] for axis in inside))
    return str(groups.tolist()).replace("[", "{").replace("]", "}")
