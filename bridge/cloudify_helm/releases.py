"""Adds to a Release's params what the rest of its deployment says."""

from typing import Any, Dict, List

from cloudify import manager

from cloudify_kubernetes import params

RELEASE = "cloudify.nodes.helm.Release"
REPO = "cloudify.nodes.helm.Repo"

_SOURCE_TYPES = frozenset([REPO, "cloudify.nodes.helm.Registry"])
_DEPENDS_ON = "cloudify.relationships.depends_on"
_INSTALL_OPERATIONS = ("precreate", "create", "configure", "start", "poststart")
_INSTALL_TASKS = ("install_release", "add_repo", "registry_login")


def build(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    """Returns a Release's params, with every Repo and Registry as a relationship's target.

    The Python plugin has one Helm home for a deployment, so its blueprints
    need not relate a Release to them.
    """
    request = params.build(ctx, inputs)
    for node_id in _source_ids(ctx):
        links = [r for r in request["relationships"] if r["target"]["node"]["id"] == node_id]
        if not links:
            target = {"instance": {"id": node_id}}
            links = [{"type": _DEPENDS_ON, "type_hierarchy": [_DEPENDS_ON], "target": target}]
            request["relationships"].extend(links)
        source = _describe_source(ctx, node_id)
        for link in links:
            link["target"]["node"] = source
    return request


def build_as_installed(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    """Is build, with the install's flags, which may say where the release is."""
    return build(ctx, _with_install_flags(ctx, inputs))


def build_with_flags(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    """Returns a Repo's or Registry's params, with the install's flags, which may hold a login."""
    return params.build(ctx, _with_install_flags(ctx, inputs))


def build_upgrade(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    """Marks an upgrade as one, even when execute_operation runs it."""
    return dict(build_as_installed(ctx, inputs), workflow_id="upgrade_release")


def build_removal(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    """Reads no Repo or Registry, since reading one fails once its secret is gone."""
    return params.build(ctx, inputs, unread=_source_ids(ctx))


def _source_ids(ctx: Any) -> List[str]:
    # An operation's context has no public way to the deployment's other nodes.
    endpoint = ctx._endpoint
    if hasattr(endpoint, "storage"):
        nodes = endpoint.storage.get_nodes()
    else:
        nodes = manager.get_rest_client().nodes.list(
            deployment_id=ctx.deployment.id,
            _include=["id", "type_hierarchy"],
            _get_all_results=True,
        )
    return sorted(n["id"] for n in nodes if _SOURCE_TYPES.intersection(n["type_hierarchy"]))


def _node(ctx: Any, node_id: str) -> Any:
    """Returns a node with its operations, and with its functions evaluated."""
    return ctx._endpoint.get_node(node_id)


def _describe_source(ctx: Any, node_id: str) -> Any:
    node = _node(ctx, node_id)
    properties = dict(node["properties"])
    config = properties.get("resource_config")
    # A login may be among the flags of the source's own operation.
    more = _install_flags(node)
    if more and isinstance(config, dict) and isinstance(config.get("flags") or [], list):
        properties["resource_config"] = dict(config, flags=(config.get("flags") or []) + more)
    identity = {key: node[key] for key in ("id", "type", "type_hierarchy")}
    return params.plain(dict(identity, properties=properties))


def _with_install_flags(ctx: Any, inputs: Dict[str, Any]) -> Dict[str, Any]:
    given = inputs.get("flags") or []
    if not isinstance(given, list):
        return inputs  # The plugin says what is wrong with it.
    subject = params.subject_of(ctx)
    return dict(inputs, flags=_install_flags(_node(ctx, subject.node.id)) + given)


def _install_flags(node: Any) -> List[Any]:
    flags: List[Any] = []
    for name in _INSTALL_OPERATIONS:
        mapped = node["operations"].get("cloudify.interfaces.lifecycle." + name) or {}
        if (mapped.get("operation") or "").rpartition(".")[2] in _INSTALL_TASKS:
            given = (mapped.get("inputs") or {}).get("flags") or []
            flags.extend(given if isinstance(given, list) else [given])
    return flags
