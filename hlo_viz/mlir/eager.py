"""A user's function, run as Python runs it when nothing is jitted."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

import jax
import numpy as np

from ..errors import HloVizError
from ..ir.phrases import joined_with_and
from .jit_call import ArrayType, JitCall
from .xla import cpu_device, is_key, without_key_type

_NARROWED_TO_NAME = 3
_PYTHON_TYPES = {int: "a Python integer", float: "a Python float", complex: "a Python complex"}


class EagerFunction:
    """The function of a traced call, ready to run with no jit.

    Keeps copies of the call's arguments, which their owner may change or donate afterwards.
    """

    def __init__(self, call: JitCall) -> None:
        self._function, self._name, self._static = call.function, call.name, call.static
        self._tree, self._tokens = jax.tree.structure(call.dynamic), call.settings.tokens
        self._x64, self._mesh = bool(jax.config.values["jax_enable_x64"]), _mesh_for(call)
        self._token_arrays, self._arrays = call.arrays[: self._tokens], call.arrays[self._tokens :]
        self._leaves = list(map(_kept, call.leaves))
        unnamed = [f"argument {number}" for number in range(len(call.leaves))]
        self._paths, self._types = call.argument_paths[self._tokens :] or unnamed, call.types
        self._outcome: list[Any] | str | None = None

    @property
    def originals(self) -> tuple[Any, ...]:
        """The arguments of `main` as the user gave them, before jit narrowed any."""
        return (*self._token_arrays, *(np.array(without_key_type(leaf)) for leaf in self._leaves))

    def run(self, arrays: Sequence[Any], *, anew: bool = False) -> tuple[list[Any], str]:
        """The leaves of the result, and what jit narrows. `arrays` are arguments of `main`."""
        arrays = arrays[self._tokens :]
        if anew or not all(map(_is_same, arrays, self._arrays)):
            with self._settings():
                leaves = list(map(_in_the_kind_of, self._leaves, arrays))
            outcome = self._attempt(leaves)
        else:
            if self._outcome is None:
                self._outcome = self._attempt(self._leaves)
            leaves, outcome = self._leaves, self._outcome
        if isinstance(outcome, str):
            raise HloVizError(outcome)
        return outcome, _narrowing(self._paths, leaves, self._types)

    @contextmanager
    def _settings(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(jax.enable_x64(self._x64))
            # To choose a device itself, JAX would start its back ends, and reserve a GPU's memory.
            stack.enter_context(jax.set_mesh(self._mesh) if self._mesh else jax.default_device(cpu_device()))
            stack.enter_context(jax.disable_jit())
            stack.enter_context(np.errstate(all="ignore"))
            yield

    def _attempt(self, leaves: list[Any]) -> list[Any] | str:
        """The results, or why there are none."""
        with self._settings():
            try:
                try:
                    return self._call([x.copy() if isinstance(x, np.ndarray) else x for x in leaves])
                except Exception as error:
                    # JAX would hide an index that is out of bounds, by clamping it.
                    if isinstance(error, IndexError) or all(isinstance(x, jax.Array) for x in leaves):
                        raise
                    # It may need what only JAX's arrays have, such as `x.at`.
                    return self._call(list(map(jax.numpy.asarray, leaves)))
            except Exception as error:
                said = str(error).strip().partition("\n")[0]
                return f"with no jit, {self._name} raises {type(error).__name__}: {said}"

    def _call(self, leaves: list[Any]) -> list[Any]:
        args, kwargs = jax.tree.unflatten(self._tree, leaves)
        args = [self._static.get(place, x) for place, x in enumerate(args)]
        kwargs = {name: self._static.get(name, x) for name, x in kwargs.items()}
        # With jit disabled, the jitted function would still turn its arguments into JAX's arrays.
        results = jax.tree.leaves(self._function.__wrapped__(*args, **kwargs))
        return [np.array(without_key_type(x)) if hasattr(x, "dtype") else x for x in results]


def _mesh_for(call: JitCall) -> Any:
    """The mesh to run under: that of `jax.set_mesh`, or one device for a mesh that exists only in name."""
    if call.mesh:
        names = call.mesh.axis_names
        return jax.sharding.Mesh(
            np.array([cpu_device()]).reshape((1,) * len(names)), names, axis_types=call.mesh.axis_types
        )
    if jax.sharding.get_abstract_mesh().empty:
        return None
    try:
        mesh = jax.sharding.get_mesh()
    except ValueError:  # JAX tells none while it traces.
        return None
    return None if mesh.empty else mesh


def _kept(leaf: Any) -> Any:
    if isinstance(leaf, jax.Array):
        if any(device.platform != "cpu" for device in leaf.devices()):
            return jax.device_put(leaf, cpu_device())
        return jax.device_put(leaf, may_alias=False)
    return copy(leaf)


def _is_same(given: Any, own: Any) -> bool:
    given = np.asarray(without_key_type(given))
    return given is own or (given.dtype == own.dtype and given.tobytes() == own.tobytes())


def _in_the_kind_of(leaf: Any, array: Any) -> Any:
    """The array as the same kind of thing as `leaf`: a key, one of JAX's arrays, NumPy's or a number."""
    array = np.asarray(without_key_type(array))
    if is_key(leaf):
        return jax.random.wrap_key_data(array, impl=jax.random.key_impl(leaf))
    if isinstance(leaf, jax.Array):
        is_weak_scalar = leaf.weak_type and not leaf.ndim
        place = leaf.sharding if leaf.committed else None
        return jax.device_put(array.item() if is_weak_scalar else array, place)
    return array if hasattr(leaf, "dtype") else array.item()


def _narrowing(paths: Sequence[str], leaves: Sequence[Any], types: Sequence[ArrayType]) -> str:
    """A clause on the arguments that jit narrows, such as float64 to float32. Empty if there are none."""
    by_change: dict[str, list[str]] = {}
    for path, leaf, taken in zip(paths, leaves, types, strict=True):
        if not isinstance(leaf, jax.Array) and np.asarray(leaf).dtype.itemsize > taken.dtype.itemsize:
            given = _PYTHON_TYPES.get(type(leaf)) or np.asarray(leaf).dtype
            by_change.setdefault(f"from {given} to {taken.dtype}", []).append(path)
    clauses = [f"{_listed(names)} {change}" for change, names in by_change.items()]
    return f"jit narrows {', and '.join(clauses)}" if clauses else ""


def _listed(names: list[str]) -> str:
    if len(names) > _NARROWED_TO_NAME + 1:
        names = [*names[:_NARROWED_TO_NAME], f"{len(names) - _NARROWED_TO_NAME} more"]
    return joined_with_and(names)
