"""The ops by which devices exchange data: which devices take part, and how much each one sends."""

import re
from collections.abc import Callable

from .nodes import Op
from .sharding_text import devices_in, integers_in
from .tables import amount

# What a trace notes on a collective: its axes, and the op that called for it.
AXES, CAUSE = "hlo_viz.axes", "hlo_viz.cause"
# How many times its operands each of n devices sends, when they pass the parts round a ring.
_SHARES: dict[str, Callable[[int], float]] = {
    "all_gather": lambda n: n - 1,
    "all_reduce": lambda n: 2 * (n - 1) / n,
    "all_to_all": lambda n: (n - 1) / n,
    "reduce_scatter": lambda n: (n - 1) / n,
    "collective_broadcast": lambda n: 1 if n > 1 else 0,
    "collective_permute": lambda n: 1 if n > 1 else 0,
}
KINDS = tuple(_SHARES)
_GROUP = re.compile(r"\{([\d, ]+)\}")
_IOTA = re.compile(r"\[(\d+),(\d+)\]<=(.*)")


def kind_of(op: Op) -> str:
    """Which collective the op is or starts, such as "all_reduce". Empty for any other op."""
    kind = op.short_name.removesuffix("_start")
    return kind if kind in _SHARES and op.dialect in ("stablehlo", "mhlo", "xla") else ""


def device_groups(op: Op) -> list[list[int]]:
    """The groups of devices that exchange data, or a permute's pairs. Empty if the op does not say."""
    is_permute = kind_of(op) == "collective_permute"
    given = op.attr("source_target_pairs" if is_permute else "replica_groups")
    if isinstance(given, str):
        groups = _from_hlo_text(given)
    else:
        groups = given.tolist() if getattr(given, "ndim", 0) == 2 else []
    if is_permute:
        groups = [pair for pair in groups if len(set(pair)) > 1]
    # A short group is padded with -1.
    return [[device for device in group if device >= 0] for group in groups]


def _from_hlo_text(text: str) -> list[list[int]]:
    if iota := _IOTA.fullmatch(text):
        count, size = int(iota[1]), int(iota[2])
        return list(devices_in(iota[3], count * size).reshape(count, size).tolist())
    return [integers_in(group) for group in _GROUP.findall(text)]


def bytes_sent(op: Op) -> int | None:
    """The bytes that one device sends. None if the op does not tell between how many devices."""
    if not (kind := kind_of(op)):
        return 0
    devices = max(map(len, device_groups(op)), default=1 if kind == "collective_permute" else 0)
    if not devices:
        return None
    held = sum(value.type.size * value.type.dtype.itemsize for value in op.operands)
    return round(_SHARES[kind](devices) * held)


def traffic_in_words(op: Op) -> list[str]:
    """What a trace knows of a collective: its axes and bytes, and which op called for it."""
    if AXES not in op.attributes:
        return []
    sent = bytes_sent(op) if all(value.type.is_static for value in op.operands) else None
    phrases = [f"over {op.attr(AXES)}" + (f", each sends {amount(sent)}" if sent else "")]
    if CAUSE in op.attributes:
        phrases.append(f"for {op.attr(CAUSE)}")
    return phrases
