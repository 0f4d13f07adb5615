"""Prints the TypeScript types of hlo_viz/views/messages.py, and of the questions that the widgets answer."""

import inspect
import json
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from hlo_viz.views import messages
from hlo_viz.views.explorer_server import ExplorerServer
from hlo_viz.widgets.downloads import Downloads
from hlo_viz.widgets.explorer import Explorer

_PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}
_PLAIN[bytes] = "DataView<ArrayBuffer>"
_ALIASES = {
    name: getattr(messages, name)
    for name in ("Rect", "RoomSize", "Colouring", "Mode", "Input", "Token", "What")
}
_declared: dict[str, str] = {}


def typescript(hint: Any, defining: str = "") -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    for name, alias in _ALIASES.items():
        if hint == alias and name != defining:
            _declared[name] = f"export type {name} = {typescript(hint, name)};"
            return name
    if is_typeddict(hint):
        name = hint.__name__
        _declared[name] = f"export interface {name} {fields(get_type_hints(hint), hint.__optional_keys__)}"
        return name
    if origin is Literal:
        return " | ".join(map(json.dumps, arguments))
    if origin in (Union, UnionType):
        return " | ".join(dict.fromkeys(map(typescript, arguments)))
    if origin is tuple:
        return f"[{', '.join(map(typescript, arguments))}]"
    if origin is dict:
        return f"Record<{', '.join(map(typescript, arguments))}>"
    return f"({typescript(arguments[0])})[]" if origin is list else _PLAIN[hint]


def fields(hints: dict[str, Any], optional: Any) -> str:
    members = []
    for name, hint in hints.items():
        key = f"{name}?" if name in optional else name
        members.append(f"{key}: {typescript(hint)};")
    return f"{{ {' '.join(members)} }}" if hints else "object"


def questions() -> str:
    entries = []
    for server in (ExplorerServer, Downloads, Explorer):
        for name, method in inspect.getmembers(server, lambda member: hasattr(member, "is_question")):
            hints, parameters = get_type_hints(method), inspect.signature(method).parameters.values()
            optional = {each.name for each in parameters if each.default is not each.empty}
            answer = typescript(hints.pop("return"))
            entries.append(f"{name.lstrip('_')}: {{ args: {fields(hints, optional)}; answer: {answer} }};")
    return f"export interface Questions {{ {' '.join(entries)} }}"


if __name__ == "__main__":
    last = questions()
    typescript(messages.Page)
    print(
        "// Written by write_messages.py, from hlo_viz/views/messages.py.",
        *_declared.values(),
        last,
        sep="\n\n",
    )
