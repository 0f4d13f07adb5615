"""One call of a JAX function, lowered as `jax.jit` lowers it."""

import inspect
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from ..errors import HloVizError
from ..ir import Module
from ..ir.phrases import type_in_words
from ..ir.python_lines import with_python_lines
from ..ir.torch_models import torch_advice
from . import jax_internals
from .jax_slips import advice_on_lists, explain_slip
from .meshes import arrays_and_shapes
from .xla import cpu_device, without_key_type

# A token holds nothing, and JAX passes this for it.
TOKEN = np.zeros(0, bool)


class ArrayType(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


@dataclass(frozen=True, eq=False)
class JitCall:
    """A function with the arguments of one call, as JAX traced and lowered it.

    `function` is jitted. `leaves` are those of its arguments that are not static, as they were given.
    """

    function: Any
    name: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    traced: Any
    lowered: Any
    mesh: Any

    @cached_property
    def settings(self) -> jax_internals.JitSettings:
        return jax_internals.settings_of(self.lowered)

    @property
    def is_jitted_by_name(self) -> bool:
        """Whether the function's name stands for the jitted function, as it does after `@jax.jit`."""
        plain = self.function.__wrapped__
        named = getattr(plain, "__globals__", {}).get(self.name)
        return named is not plain

    @cached_property
    def static(self) -> dict[int | str, Any]:
        """The static arguments, by place or keyword."""
        places, names = jax_internals.static_arguments(self.function)
        static: dict[int | str, Any] = {name: x for name, x in self.kwargs.items() if name in names}
        static.update((n, x) for n, x in enumerate(self.args) if n in places or n - len(self.args) in places)
        return static

    @cached_property
    def dynamic(self) -> tuple[list[Any], dict[str, Any]]:
        """The arguments, with None for each static one."""
        args = [None if place in self.static else x for place, x in enumerate(self.args)]
        return args, {name: None if name in self.static else x for name, x in self.kwargs.items()}

    @cached_property
    def leaves(self) -> list[Any]:
        return jax.tree.leaves(self.dynamic)

    @property
    def types(self) -> Sequence[Any]:
        """JAX's type of each leaf, and of each tracer or ref that the function closes over."""
        return (*self.traced.jaxpr.in_avals, *self.settings.refs)

    @property
    def is_concrete(self) -> bool:
        """Whether every leaf has numbers, and the function closes over no tracer or ref."""
        return len(self.leaves) == len(self.types) and all(map(_has_numbers, self.leaves))

    @property
    def runs_with_no_jit(self) -> bool:
        """Whether Python alone can run the call. A `shard_map` can't, as it needs real devices."""
        if not (self.is_concrete and self.mesh):
            return self.is_concrete
        return "sdy.manual_computation" not in self.lowered.compiler_ir().operation.get_asm(
            large_elements_limit=0
        )

    @cached_property
    def argument_types(self) -> tuple[ArrayType, ...]:
        """The types that `main` takes, with those of the arguments that are not used."""
        tokens = (ArrayType(TOKEN.shape, TOKEN.dtype),) * self.settings.tokens
        return tokens + tuple(map(_as_held, self.types))

    @property
    def used_places(self) -> tuple[int, ...]:
        """The places of the arguments that XLA gets."""
        tokens, count = self.settings.tokens, len(self.argument_types)
        leaves = (tokens + place for place in self.settings.kept)
        return (*range(tokens), *leaves, *range(count - len(self.settings.refs), count))

    @cached_property
    def arrays(self) -> tuple[NDArray[Any], ...]:
        """Copies of the arguments of `main`, or none if some are only shapes."""
        if not self.is_concrete:
            return ()
        return tuple(map(as_jit_takes, [TOKEN] * self.settings.tokens + self.leaves, self.argument_types))

    @cached_property
    def argument_paths(self) -> tuple[str, ...]:
        return self._paths(self.traced.jaxpr.jaxpr.debug_info.arg_names, len(self.argument_types))

    def attached_to(self, module: Module) -> Module:
        """A program of this call, with its arrays, its paths and its lines of Python."""
        results = self._paths(
            self.traced.jaxpr.jaxpr.debug_info.result_paths, len(self.settings.free_results)
        )
        return replace(
            with_python_lines(module),
            arguments=self.arrays,
            argument_paths=self.argument_paths,
            result_paths=results,
        )

    def _paths(self, of_leaves: Any, count: int) -> tuple[str, ...]:
        """The pytree path of each of `count` arguments or results. Empty unless each has one."""
        paths = ("token",) * self.settings.tokens + tuple(of_leaves or ())
        return paths if len(paths) == count and all(paths) else ()


def lower_call(
    function: Any,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    caller: str,
    *,
    keep_unused: bool,
    mesh: Any = None,
    platform: str = "cpu",
) -> JitCall:
    """Has JAX trace and lower one call.

    `caller` is the public function that an error should name. `mesh` is an abstract one to trace under.
    """
    if cure := torch_advice(function):
        raise HloVizError(f"{caller} takes a JAX function: {cure}")
    if not callable(function):
        hint = f"pass the function and its arguments apart, as in viz.{caller}(f, x)"
        raise HloVizError(f"{caller} takes a function, but got {type_in_words(function)}: {hint}")
    name = str(getattr(function, "__name__", type(function).__name__))
    on_lists = advice_on_lists(args, kwargs)
    if inspect.ismethod(function) and jax_internals.is_jitted(function.__func__):
        function, args = function.__func__, (function.__self__, *args)
    try:
        (args, kwargs), shapes = arrays_and_shapes((args, kwargs))
        # To choose a device itself, JAX would start its back ends, and reserve a GPU's memory.
        with (
            jax.default_device(cpu_device()),
            jax.sharding.use_abstract_mesh(mesh) if mesh else nullcontext(),
        ):
            jitted = function if jax_internals.is_jitted(function) else jax.jit(function)
            traced = jitted.trace(*shapes[0], **shapes[1])
            lowered = jax_internals.lower(traced, platform, keep_unused=keep_unused)
    except Exception as error:
        if slip := explain_slip(error):
            raise HloVizError(f"JAX can't trace {name}: {slip}") from None
        problem = f"JAX can't trace {name}: {type(error).__name__}: {error}"
        raise HloVizError(f"{problem}\n{on_lists}" if on_lists else problem) from error
    if on_lists:
        warnings.warn(on_lists, stacklevel=3)
    return JitCall(jitted, name, args, kwargs, traced, lowered, mesh)


def _has_numbers(leaf: Any) -> bool:
    if isinstance(leaf, jax.core.Tracer):
        return False
    if isinstance(leaf, jax.Array):
        return leaf.is_fully_addressable and not leaf.is_deleted()
    return isinstance(leaf, int | float | complex) or hasattr(leaf, "__array__")


def _as_held(type: Any) -> ArrayType:
    """The type in which a program holds one of JAX's: a key is integers, and float0 is bool."""
    if type.dtype == jax.dtypes.float0:
        return ArrayType(type.shape, np.dtype(bool))
    if jax.numpy.issubdtype(type.dtype, jax.dtypes.prng_key):
        type = jax.eval_shape(jax.random.key_data, jax.ShapeDtypeStruct(type.shape, type.dtype))
    return ArrayType(type.shape, np.dtype(type.dtype))


def as_jit_takes(leaf: Any, type: ArrayType) -> NDArray[Any]:
    """A copy of an argument, narrowed as jit narrows it."""
    array = np.asarray(without_key_type(leaf))
    if array.dtype == jax.dtypes.float0:
        return np.zeros(array.shape, bool)
    with np.errstate(all="ignore"):
        return array.astype(type.dtype, order="C")
