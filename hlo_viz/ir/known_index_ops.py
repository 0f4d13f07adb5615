"""What is known about the ops of the index dialect. Each is an op of arith under another name."""

from dataclasses import replace

from .attributes import Attribute
from .enums import INTEGER_PREDICATES
from .nodes import Op
from .op_info import define_op

_ARITH_NAMES = {
    "casts": "index_cast",
    "castu": "index_castui",
    "constant": "constant",
    "bool.constant": "constant",
    "sizeof": "constant",
}


def as_arith(op: Op) -> Op:
    """The arith op that means the same, with the same id and values. An index has 64 bits."""
    attributes = dict(op.attributes)
    if op.short_name == "cmp":
        attributes = {"predicate": Attribute.of(INTEGER_PREDICATES.index(op.attr("pred")))}
    elif op.short_name == "sizeof":
        attributes = {"value": Attribute("64 : index")}
    name = _ARITH_NAMES.get(op.short_name, f"{op.short_name}i")
    return replace(op, name=f"arith.{name}", attributes=attributes)


define_op("index.*", effects="none", elementwise=True, cost=lambda op: (0, 0))
define_op("index.bool.constant", constant=True)
define_op("index.cmp", label=lambda op: op.attr("pred", ""))
