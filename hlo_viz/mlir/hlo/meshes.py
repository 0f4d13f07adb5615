"""Spells out replica groups that are given as axes of a mesh, as in `mesh['a'=4,'b'=2] {'a'}`.

XLA's converter would refer to a mesh outside the op, by a name that varies, and drop its order of devices.
"""

import math
import re
from itertools import pairwise

import numpy as np

_GROUPS = re.compile(r"(?<=replica_groups=)mesh\[([^]]*)\](?:, device_ids=\((.*?)\))? \{([^}]*)\}")
_AXIS = re.compile(r"'([^']*)'=(\d+)")
# A whole axis, or the part of it that has some size and comes after parts of some size.
_PART = re.compile(r"'([^']*)'(?::\((\d+)\)(\d+))?")


def with_groups_listed(attributes: str) -> str:
    return _GROUPS.sub(_listed, attributes) if "=mesh[" in attributes else attributes


def _listed(found: re.Match[str]) -> str:
    sizes = {name: int(size) for name, size in _AXIS.findall(found[1])}
    parts = [
        (name, int(before or 1), int(before or 1) * int(size or sizes[name]))
        for name, before, size in _PART.findall(found[3])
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
    devices = _devices(found[2], math.prod(shape)).reshape(shape).transpose(outside + inside)
    groups = devices.reshape(-1, math.prod(shape[axis] for axis in inside))
    return str(groups.tolist()).replace("[", "{").replace("]", "}")


def _devices(order: str | None, count: int) -> np.ndarray:
    """`order` is a list such as `0,2,1,3`, or all devices reshaped and transposed, as in `[2,2]T(1,0)`."""
    if not order:
        return np.arange(count)
    listed, transposed = (list(map(int, re.findall(r"\d+", each))) for each in order.partition("T")[::2])
    if not order.startswith("["):
        return np.array(listed)
    return np.arange(count).reshape(listed).transpose(transposed or range(len(listed)))
