"""Turns Cloudify's context into the params of a call."""

import base64
import datetime
import math
from collections.abc import Mapping
from typing import Any, Callable, Container, Dict, List

# A call holds one of the worker's few slots and cannot be cancelled gently, so
# it is short. With a manager's 60 retries a wait can still last half an hour.
WAIT_SECONDS = 30

_MASTER_TYPES = frozenset(["cloudify.nodes.kubernetes.Master", "cloudify.kubernetes.nodes.Master"])
_SHARED_CLUSTER_TYPES = frozenset(
    [
        "cloudify.nodes.kubernetes.resources.SharedCluster",
        "cloudify.kubernetes.resources.SharedCluster",
    ]
)

Builder = Callable[[Any, Dict[str, Any]], Dict[str, Any]]


def subject_of(ctx: Any) -> Any:
    """Returns what holds the node and instance: in a relationship, its source."""
    return ctx.source if ctx.type == "relationship-instance" else ctx


def build(ctx: Any, inputs: Dict[str, Any], unread: Container[str] = ()) -> Dict[str, Any]:
    """Returns the params, as data that JSON can carry, less the targets that unread names."""
    subject = subject_of(ctx)
    node, instance = subject.node, subject.instance
    params: Dict[str, Any] = plain(
        {
            "deployment_id": ctx.deployment.id,
            "tenant": ctx.tenant_name or "",
            "workflow_id": ctx.workflow_id or "",
            "retry_number": ctx.operation.retry_number or 0,
            "node": dict(_identity(node), properties=node.properties),
            "instance": {
                "id": instance.id,
                "runtime_properties": instance.runtime_properties,
            },
            "relationships": _relationships(instance, unread),
            "inputs": {k: v for k, v in inputs.items() if not k.startswith("__")},
            "host": {
                "wait_seconds": WAIT_SECONDS,
                "checkpoint": True,
                "get_resource": True,
                "list_resources": True,
                # A shared manager's own cluster must never be a silent default.
                "ambient_credentials": False,
            },
        }
    )
    return params


def _identity(node: Any) -> Dict[str, Any]:
    return {"id": node.id, "type": node.type, "type_hierarchy": node.type_hierarchy}


def _relationships(instance: Any, unread: Container[str]) -> List[Dict[str, Any]]:
    # Reading a target's node or instance is a REST call each.
    nodes: Dict[str, Dict[str, Any]] = {}
    found = []
    for relationship in instance.relationships:
        target = relationship.target
        if target.node.id in unread:
            continue
        if target.node.id not in nodes:
            nodes[target.node.id] = _identity(target.node)
        node = nodes[target.node.id]
        target_instance = {"id": target.instance.id}
        if _MASTER_TYPES.intersection(node["type_hierarchy"]):
            node = dict(node, properties=target.node.properties)
        if (_MASTER_TYPES | _SHARED_CLUSTER_TYPES).intersection(node["type_hierarchy"]):
            target_instance["runtime_properties"] = target.instance.runtime_properties
        found.append(
            {
                "type": relationship.type,
                "type_hierarchy": _hierarchy(relationship),
                "target": {"node": node, "instance": target_instance},
            }
        )
    return found


def _hierarchy(relationship: Any) -> Any:
    try:
        return relationship.type_hierarchy
    except IndexError:
        # In a deployment update, the node loses a relationship before its instances.
        return [relationship.type]


def plain(value: Any) -> Any:
    """Copies a value, with text in place of what YAML has and JSON lacks."""
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (set, frozenset)):
        return sorted((plain(item) for item in value), key=str)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, bytes):
        try:
            return value.decode("utf-8")
        except UnicodeDecodeError:
            return base64.b64encode(value).decode("ascii")
    return str(value)


def _key(key: Any) -> str:
    if key is None:
        return "null"
    return str(key).lower() if isinstance(key, bool) else str(plain(key))
