"""The IR as plain immutable data. Nothing here holds a live MLIR object."""

from . import (  # noqa: F401 - they fill the table
    cost_rules,
    known_affine_ops,
    known_index_ops,
    known_labels,
    known_linalg_ops,
    known_ops,
    known_parallel_ops,
    known_rounding,
    known_tosa_ops,
    known_util_ops,
    known_vector_ops,
)
from .attributes import Attribute
from .graph import Graph, History
from .known_function_ops import CALLS, FUNCTIONS, RETURNS
from .module import Module
from .nodes import MAX_NESTING, Block, Op, Region, Value
from .op_info import define_op, hlo
from .source import SourceLocation
from .types import I1, INDEX, Type, memref, parse_type, tensor, vector

__all__ = [
    "CALLS",
    "FUNCTIONS",
    "I1",
    "INDEX",
    "MAX_NESTING",
    "RETURNS",
    "Attribute",
    "Block",
    "Graph",
    "History",
    "Module",
    "Op",
    "Region",
    "SourceLocation",
    "Type",
    "Value",
    "define_op",
    "hlo",
    "memref",
    "parse_type",
    "tensor",
    "vector",
]
