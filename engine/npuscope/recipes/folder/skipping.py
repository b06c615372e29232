"""Huawei's runtime launches nothing, and asks for no tiling, if no output has an element."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from npuscope.recipes.folder.definition import Port
from npuscope.recipes.folder.host import Node

TILING: Mapping[str, Any] = {
    **dict.fromkeys(("key", "local_memory_bytes", "schedule_mode", "needs_atomic"), 0),
    **dict.fromkeys(("key_arguments", "workspaces", "data"), ()),
    "blocks": 1,
}
"""Stands for the one that is not asked for."""


def is_skipped(node: Node) -> bool:
    outputs = node.definition.outputs
    shapes = [each.shape for port in outputs for each in node.operands[port.name]]
    is_known = bool(shapes) and not any(port.is_computed for port in outputs)
    return is_known and not node.definition.launches_empty and all(0 in shape for shape in shapes)


def has_elements(node: Node, ports: Iterable[Port]) -> bool:
    return all(0 not in each.shape for port in ports for each in node.operands[port.name])


def idle_kernel(parameters: Sequence[str]) -> str:
    return f"__global__ __aicore__ void not_launched({', '.join(['GM_ADDR'] * len(parameters))}) {{}}\n"
