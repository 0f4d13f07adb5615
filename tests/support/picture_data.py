"""What a step's picture is drawn from."""

import json

import hlo_viz as viz
from hlo_viz.widgets.narrator import Narrator


def picture_of(module, *arrays, passes=(), step=0, **options):
    """As the browser gets it: through strict JSON."""
    narrator = Narrator(viz.trace(viz.parse(module) if isinstance(module, str) else module, *passes), arrays)
    return json.loads(json.dumps(narrator.picture(step, options), allow_nan=False))
