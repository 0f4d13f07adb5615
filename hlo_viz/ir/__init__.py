"""The IR as plain immutable data. Nothing here holds a live MLIR object."""

from .attributes import Attribute
from .graph import Graph, History
from .module import Module
from .nodes import MAX_NESTING, Block, Op, Region, Value
from .types import I1, INDEX, Type, memref, parse_type, tensor, vector

__all__ = [
    "I1",
    "INDEX",
    "MAX_NESTING",
    "Attribute",
    "Block",
    "Graph",
    "History",
    "Module",
    "Op",
    "Region",
    "Type",
    "Value",
    "memref",
    "parse_type",
    "tensor",
    "vector",
]
