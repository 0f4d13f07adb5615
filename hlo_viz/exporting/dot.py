"""Diagrams as DOT, for people who want to restyle them with Graphviz."""

from collections.abc import Sequence

import graphviz

from ..draw.graph.parts import Node, Panel
from ..draw.marks.elements import escape
from ..draw.marks.theme import palette
from ..draw.select.draft import DrawnState
from ..views.messages import Listing
from .listing import FILLS
from .privacy import label_without_folders

_WIRE_STYLES = {
    "data": "solid",
    "chain": "dotted",
    "order": "dotted",
    "capture": "dashed",
    "call": "dashed",
    "folded": "dotted",
    "branch": "bold",
    "back": "bold",
}


def digraph(views: Sequence[tuple[str, DrawnState]], theme: str, transparent: bool) -> graphviz.Digraph:
    """A graph with a cluster for each titled view."""
    graph = _empty(theme, transparent)
    for index, (title, view) in enumerate(views):
        graph.subgraph(_cluster(view.diagram, title, f"g{index}_", view, palette(theme)))
    return graph


def code_digraph(listings: Sequence[tuple[str, Listing]], theme: str, transparent: bool) -> graphviz.Digraph:
    """A graph with a table for each titled listing, and a row for each line."""
    graph, colours = _empty(theme, transparent), palette(theme)
    for index, (title, listing) in enumerate(listings):
        rows = [f"<tr><td><b>{_escaped(title)}</b></td></tr>"] if title else []
        for line in listing["lines"]:
            fill = FILLS.get(line["sign"]) if line.get("marked") else None
            text = _escaped(f"{line['sign']} {''.join(part for _, part in line['tokens'])}")
            look = f' bgcolor="{colours[fill]}"' if fill else ""
            rows.append(f'<tr><td align="left"{look}>{text}</td></tr>')
        table = "".join(rows) or "<tr><td> </td></tr>"
        graph.node(f"code{index}", f'<<table cellborder="0" cellspacing="0">{table}</table>>', shape="plain")
    return graph


def _empty(theme: str, transparent: bool) -> graphviz.Digraph:
    colours = palette(theme)
    font = {"fontname": "monospace", "fontcolor": colours["ink"], "color": colours["line"]}
    background = "transparent" if transparent else colours["paper"]
    return graphviz.Digraph(graph_attr={**font, "bgcolor": background}, node_attr=font, edge_attr=font)


def _escaped(text: str) -> str:
    return escape(text).replace("\\", "&#92;&#92;") or " "


def _label(lines: Sequence[str]) -> str:
    return "<" + "<br/>".join(_escaped(label_without_folders(line)) for line in lines) + ">"


def _cluster(
    panel: Panel, title: str, prefix: str, view: DrawnState, colours: dict[str, str]
) -> graphviz.Digraph:
    cluster = graphviz.Digraph(f"cluster_{prefix}{panel.key}", graph_attr={"label": _label([title])})
    nodes = {node.key: node for node in panel.nodes}
    for node in panel.nodes:
        home = cluster
        if node.panels:
            home = graphviz.Digraph(f"cluster_{prefix}{node.key}", graph_attr={"label": ""})
        label = _label([line.prefix + line.text + line.suffix for line in node.lines])
        home.node(prefix + node.key, label, **_look(node, view, colours))
        for inner in node.panels:
            home.subgraph(_cluster(inner, inner.label, prefix, view, colours))
        if node.panels:
            cluster.subgraph(home)
    for edge in panel.edges:
        ports = {
            "taillabel": (edge.output, nodes[edge.source].outputs),
            "headlabel": (edge.input, nodes[edge.target].inputs),
        }
        numbers = {name: str(port) for name, (port, count) in ports.items() if port is not None and count > 1}
        cluster.edge(prefix + edge.source, prefix + edge.target, style=_WIRE_STYLES[edge.kind], **numbers)
    return cluster


def _look(node: Node, view: DrawnState, colours: dict[str, str]) -> dict[str, str]:
    marks = view.scene.boxes[node.key].marks
    fill = next((f"{mark}-fill" for mark in marks if mark in ("created", "erased")), "node")
    is_dashed = node.kind in ("tag", "fold") or "erased" in marks
    look = {
        "shape": "box" if node.kind in ("op", "group") else "oval",
        "style": "filled,dashed" if is_dashed else "filled",
        "fillcolor": colours[fill],
    }
    if "matched" in marks:
        look |= {"color": colours["matched"], "penwidth": "3"}
    return look
