"""What to write in place of a NumPy habit that JAX can't trace."""

from typing import Any

import jax

from ..ir.source import users_frame

_STATIC = "If it is an argument, make it a constant: give jax.jit(f, static_argnames=[...]) in place of f"
# A subclass stands before its base.
_CURES: dict[type[Exception], str] = {
    jax.errors.TracerArrayConversionError: (
        "NumPy needs an array's values, which JAX does not have while it traces. Write jnp in place of np "
        "there, and wrap a NumPy array in jnp.asarray before you index it"
    ),
    jax.errors.TracerBoolConversionError: (
        "Python's if, while, and, or, min and max need a value, which JAX does not have while it traces. "
        f"Write jnp.where, & and |, jnp.maximum or jax.lax.while_loop. {_STATIC}"
    ),
    jax.errors.TracerIntegerConversionError: (
        "Python needs an integer there, which JAX does not have while it traces. "
        f"For a loop, write jax.lax.fori_loop. {_STATIC}"
    ),
    jax.errors.NonConcreteBooleanIndexError: (
        "The size of x[mask] depends on values, which JAX does not have while it traces. "
        "Write jnp.where(mask, x, 0)"
    ),
    jax.errors.ConcretizationTypeError: (
        "Python needs a value there, as for float(x), math.exp(x) or a size, and JAX has none while it "
        f"traces. Keep it as an array, and use jnp's functions. {_STATIC}"
    ),
}


def explain_slip(error: Exception) -> str | None:
    """The user's line and what to write there, if the error comes from a known habit."""
    cure = next((text for kind, text in _CURES.items() if isinstance(error, kind)), None)
    # JAX refuses `if array:` by the array's size, before it misses the value.
    if isinstance(error, ValueError) and "truth value of an array" in str(error):
        cure = _CURES[jax.errors.TracerBoolConversionError]
    if cure is None:
        return None
    frame = users_frame(error)
    place = f", on line {frame.lineno} in {frame.name}:\n    {frame.line}" if frame else "."
    return f"{type(error).__name__}{place}\n{cure}."


def advice_on_lists(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str | None:
    """A sentence on the first argument that is a list of numbers, which was likely meant as an array."""
    for name, given in [*enumerate(args, 1), *kwargs.items()]:
        if _is_list_of_numbers(given):
            return (
                f"Argument {name} is a list, which JAX takes as separate numbers. "
                "For one array, wrap it in np.array(...)."
            )
    return None


def _is_list_of_numbers(given: Any) -> bool:
    if not isinstance(given, list) or not given:
        return False
    return all(isinstance(each, int | float) or _is_list_of_numbers(each) for each in given)
