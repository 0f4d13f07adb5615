"""A partitioned program: its arrays in tiles coloured by device, and the collectives that move them."""

from ....ir import Graph, Op
from ....ir.collectives import kind_of
from ....ir.devices import MeshPlacement, placement_in
from ....rewrite import Step
from ...marks.canvas import Picture
from ...run import Run
from .arrays import draw_arrays
from .exchanges import MOST_DEVICES, draw_devices_alone, draw_exchanges
from .views import view_of

_MOST_COLLECTIVES = 6


def suits(step: Step) -> bool:
    """Whether the step partitions a program, or is a later one that makes a collective."""
    return _is_partitioned(step.graph_after) and (_partitions(step) or bool(_new_collectives(step)))


def draw(step: Step, run: Run) -> Picture:
    picture, graph = Picture(), step.graph_after
    placement, main = _placement(graph), graph.symbol("main")
    assert placement and main
    shown = draw_arrays(picture, graph.op(main.id), placement)
    collectives = _new_collectives(step)
    if collectives:
        views = {op: view_of(graph, op) for op in collectives[:_MOST_COLLECTIVES]}
        draw_exchanges(picture, views, placement.mesh)
    else:
        draw_devices_alone(picture, shown, placement.mesh)
    if len(axes := placement.mesh.axes) > 1:
        sizes = " by ".join(f"{name} ({size})" for name, size in axes.items())
        picture.notes.append(f"The mesh is {sizes}. Device numbers count along {list(axes)[-1]} first.")
    if len(collectives) > _MOST_COLLECTIVES:
        picture.notes.append(f"The first {_MOST_COLLECTIVES} of {len(collectives):,} collectives play.")
    if placement.mesh.size > MOST_DEVICES:
        picture.notes.append(
            f"{MOST_DEVICES} of the {placement.mesh.size} devices have a column, and colours repeat."
        )
    return picture


def _placement(graph: Graph) -> MeshPlacement | None:
    return placement_in(graph.root, graph.symbol("main"))


def _new_collectives(step: Step) -> list[Op]:
    """The live collectives that the step made. The partitioner leaves dead ones to the next pass."""
    ops = step.after.walk() if _partitions(step) else step.created
    return [op for op in ops if kind_of(op) and _is_live(step.graph_after, op)]


def _is_partitioned(graph: Graph) -> bool:
    placement = _placement(graph)
    return placement is not None and placement.is_partitioned


def _partitions(step: Step) -> bool:
    return not _is_partitioned(step.graph_before)


def _is_live(graph: Graph, op: Op) -> bool:
    seen, pending = {op.id}, [op]
    while pending:
        for user in (user for value in pending.pop().results for user in graph.users(value)):
            if not user.results:
                return True
            if user.id not in seen:
                seen.add(user.id)
                pending.append(user)
    return False
