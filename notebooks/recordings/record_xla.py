"""Records xla/, the dumps of lesson 11. It needs jaxlib 0.10.2: later versions make neither rewrite."""

import jax
import jax.numpy as jnp
import jaxlib
import numpy as np
from xla_dumping import DUMP_EACH_PASS, finish_recording, start_recording


def round_by_adding(x):
    return (x + 2.0**23) - 2.0**23


def there_and_back(x):
    return jnp.log(jnp.exp(x))


if jaxlib.__version__ != "0.10.2":
    raise SystemExit(f"The lesson describes jaxlib 0.10.2, and this is {jaxlib.__version__}.")

start_recording("xla")
jax.jit(round_by_adding).lower(np.zeros(3, np.float32)).compile(DUMP_EACH_PASS)
jax.jit(there_and_back).lower(np.float32(0)).compile(DUMP_EACH_PASS)
finish_recording()
