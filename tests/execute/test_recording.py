import numpy as np

import hlo_viz as viz
from hlo_viz.execute import record


def named(module, name):
    return next(op for op in module.walk() if [result.name for result in op.results] == [name])


def test_values_and_path():
    module = viz.example("case")
    recording = record(module, 2, 3.0)
    square, sine = named(module, "square"), named(module, "sine")
    assert recording.results == (9,) and recording.values[square.result.id] == 9
    assert (recording.counts[square.id], recording.counts[sine.id]) == (1, 0)
    assert sine.result.id not in recording.values
    assert [recording.block_counts[block.id] for block in named(module, "y").blocks] == [0, 0, 1, 0]


def test_a_watched_op_gives_an_event_for_each_round():
    module = viz.example("while")
    doubled = named(module, "doubled")
    recording = record(module, 1.0, watch=[doubled.id])
    assert [(event.operands, event.results) for event in recording.events] == [
        ((x, x), (2 * x,)) for x in (1, 2, 4)
    ]
    count = named(module, "next").operands[0]
    assert [event.arguments[count.id] for event in recording.events] == [0, 1, 2]
    assert (recording.counts[named(module, "more").id], recording.values[doubled.result.id]) == (4, 8)


def test_events_past_the_limit_are_counted():
    module = viz.example("while")
    recording = record(module, 1.0, watch=[named(module, "doubled").id], max_events=1)
    assert (len(recording.events), recording.dropped_events) == (1, 2)


def test_the_values_in_a_comparator_are_scalars():
    module = viz.example("sort")
    recording = record(module, [3, 1, 2, 6, 5, 4])
    assert recording.values[named(module, "less").result.id].shape == ()
    assert recording.results[0].tolist() == [1, 2, 3, 4, 5, 6]


def test_large_values_are_all_kept():
    x = np.ones(5000, np.float32)
    module = viz.from_jax(lambda x: -(x + x), x)
    add = next(op for op in module.walk() if op.name == "stablehlo.add")
    assert (record(module, x).values[add.result.id] == 2).all()


def test_an_event_holds_a_buffer_as_it_was():
    module = viz.parse("""func.func @main(%m: memref<i32>, %x: i32) {
      %old = memref.load %m[] : memref<i32>
      memref.store %x, %m[] : memref<i32>
      return }""")
    buffer = np.array(1, np.int32)
    (event,) = record(module, buffer, 2, watch=[named(module, "old").id]).events
    assert (event.operands, buffer) == ((1,), 2)
