"""Seeded damage to the examples. Each result is refused with our error, or read and lowered soundly."""

import random
import re

import hlo_viz as viz
from hlo_viz.mlir.printing import verify

TOKEN = re.compile(r"\d+|[%^@#!]?[A-Za-z_.]+|\s+|.")
NUMBERS = ["0", "1", "3", "7", "-1", "?", "99999999999"]


def mutated(text, rng):
    tokens = TOKEN.findall(text)
    at = rng.randrange(len(tokens))
    number = rng.choice([token for token in tokens if token.isdigit()])
    other = rng.choice(NUMBERS)
    return "".join(
        rng.choice(
            [
                tokens[:at] + tokens[at + rng.randint(1, 5) :],
                [*tokens[:at], rng.choice(tokens), *tokens[at + 1 :]],
                [other if token == number else token for token in tokens],
                [other if token == number and rng.random() < 0.3 else token for token in tokens],
            ]
        )
    )


def test_mutated_programs_raise_only_our_error_and_lower_to_valid_ir():
    rng = random.Random(0)
    texts = [str(viz.example(name)) for name in viz.examples()]
    lowered = 0
    for _ in range(1500):
        text = mutated(rng.choice(texts), rng)
        try:
            module = viz.parse(text)
        except viz.HloVizError:
            continue
        trace = viz.trace(module)
        if trace.error:
            assert "limit" in str(trace.error), text
        else:
            assert verify(trace.result) == [None], text
            lowered += len(trace) > 0
    assert lowered > 100
