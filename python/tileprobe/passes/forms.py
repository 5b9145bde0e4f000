"""Carries a graph between the core and Python, in its JSON form."""

import json
import math
import os
import re
from typing import Any

from tileprobe import _core
from tileprobe.passes.expr import Expr, constant
from tileprobe.passes.graph import Block, Graph, Node, Site, Value

_PLACE_IN_JSON = re.compile(r"^cannot read the graph: line \d+: ")


class _Nonfinite(float):
    """Keeps the bits of a NaN."""

    spelling: str


def read(core: "_core.ir.Graph", graph: Graph) -> None:
    form = json.loads(core.json())
    values = [
        Value(v.get("dtype"), v.get("shape", []), v.get("space", "global"), v.get("address"), _text(v.get("name", "")))
        for v in form["values"]
    ]
    sites: list[Site | None] = [None]
    for site in form["sites"]:
        sites.append(Site(_text(site["call"]), tuple((_text(at["file"]), at["line"]) for at in site["lines"])))

    def integer(item: Any) -> Any:
        if isinstance(item, int):
            return item
        return values[item[1]] if item[0] == "symbol" else Expr(item[0], integer(item[1]), integer(item[2]))

    def attribute(entry: dict[str, Any]) -> Any:
        if "integer" in entry:
            return integer(entry["integer"])
        if "integers" in entry:
            return [integer(item) for item in entry["integers"]]
        return _text(entry["text"]) if "text" in entry else _real(entry["real"])

    def block(items: list[dict[str, Any]]) -> Block:
        nodes = Block()
        for item in items:
            node = Node(
                item["operation"],
                [values[number] for number in item.get("operands", ())],
                {_text(entry["name"]): attribute(entry) for entry in item.get("attributes", ())},
                [values[number] for number in item.get("results", ())],
                [block(inner) for inner in item.get("blocks", ())],
                sites[item.get("site", 0)],
                nodes,
            )
            for result in node.results:
                result.producer = node
            nodes.append(node)
        return nodes

    graph.name, graph.site, graph.values = _text(form["name"]), sites[form["site"]], values
    graph.parameters = [values[number] for number in form["parameters"]]
    graph.body = block(form["body"])


def written(graph: Graph) -> "_core.ir.Graph":
    numbers = {value: number for number, value in enumerate(graph.values)}
    sites: dict[Site | None, int] = {None: 0}

    def number(value: Value) -> int:
        if not isinstance(value, Value):
            raise TypeError(f"a {type(value).__name__} stands where a Value belongs")
        return numbers.setdefault(value, len(numbers))

    def integer(item: Any) -> Any:
        if isinstance(item, Expr):
            return [item.kind, integer(item.left), integer(item.right)]
        return ["symbol", number(item)] if isinstance(item, Value) else constant(item)

    def attribute(item: Any) -> dict[str, Any]:
        if isinstance(item, str):
            return {"text": _bytes(item)}
        if isinstance(item, float):
            return {"real": item if math.isfinite(item) else getattr(item, "spelling", str(float(item)))}
        if isinstance(item, list | tuple):
            return {"integers": [integer(each) for each in item]}
        return {"integer": integer(item)}

    def node(each: Node) -> dict[str, Any]:
        return {
            "operation": each.operation,
            "operands": [number(value) for value in each.operands],
            "results": [number(value) for value in each.results],
            "attributes": [{"name": _bytes(key), **attribute(item)} for key, item in each.attributes.items()],
            "site": sites.setdefault(each.site, len(sites)),
            "blocks": [[node(inner) for inner in block] for block in each.blocks],
        }

    form = {
        "format": "tileprobe_ir",
        "version": 1,
        "name": _bytes(graph.name),
        "site": sites.setdefault(graph.site, len(sites)),
        "parameters": [number(value) for value in graph.parameters],
        "body": [node(each) for each in graph.body],
        "values": [_value(value) for value in numbers],
        "sites": [
            {"call": _bytes(site.call), "lines": [{"file": _bytes(file), "line": line} for file, line in site.lines]}
            for site in sites
            if site
        ],
    }
    try:
        return _core.ir.Graph.from_json(json.dumps(form))
    except _core.InputError as error:
        raise _core.InputError(_PLACE_IN_JSON.sub("", str(error), count=1)) from None


def _value(value: Value) -> dict[str, Any]:
    form: dict[str, Any] = {"scalar": True}
    if value.dtype is not None:
        form = {"dtype": value.dtype, "shape": [constant(size) for size in value.shape], "space": value.space}
    if value.address is not None:
        form["address"] = constant(value.address)
    return form | {"name": _bytes(value.name)}


def _text(form: str | list[int]) -> str:
    return form if isinstance(form, str) else os.fsdecode(bytes(form))


def _bytes(text: str) -> str | list[int]:
    return text if text.isascii() and text.isprintable() else list(os.fsencode(text))


def _real(form: float | str) -> float:
    if not isinstance(form, str):
        return float(form)
    number = _Nonfinite(form.partition("(")[0])
    number.spelling = form
    return number
