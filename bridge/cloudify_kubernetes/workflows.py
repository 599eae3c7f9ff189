"""The workflows that plugin.yaml and stored deployments map."""

from typing import Any, List, Tuple

from cloudify.decorators import workflow
from cloudify.exceptions import NonRecoverableError
from cloudify.workflows import ctx as current_ctx
from cloudify.workflows.tasks_graph import make_or_get_graph

from . import shared

_LIFECYCLE = "cloudify.interfaces.lifecycle."
_UPDATE = _LIFECYCLE + "update"


@workflow(resumable=True)
def update_resource_definition(
    node_instance_id: str, resource_definition_changes: Any, ctx: Any = None, **_: Any
) -> None:
    """Merges changes, a map or text, into one instance's object.

    It goes through the update operation, the one that deployments stored by
    the Python plugin also have.
    """
    ctx = ctx or current_ctx
    instance = ctx.get_node_instance(node_instance_id)
    if instance is None:
        message = f"the deployment has no node instance {node_instance_id!r}"
        ids = sorted(i.id for i in ctx.node_instances if i.node_id == node_instance_id)
        if ids:
            message += f"; that is a node, whose instances are {', '.join(ids)}"
        raise NonRecoverableError(message)

    # Any other task, or none, would succeed without applying the changes.
    task = instance.node.operations.get(_UPDATE, {}).get("operation") or ""
    if not (task.startswith(f"{__package__}.tasks.") and task.endswith("_update")):
        raise NonRecoverableError(
            f"node instance {node_instance_id!r} does not map {_UPDATE} "
            "to an update task of the Kubernetes plugin"
        )
    name = "update_resource_definition"
    _graph(ctx, instance, resource_definition_changes, name=name).execute()


@make_or_get_graph
def _graph(ctx: Any, instance: Any, changes: Any) -> Any:
    graph = ctx.graph_mode()
    graph.add_task(
        instance.execute_operation(
            _UPDATE,
            kwargs={"resource_definition_changes": changes},
            allow_kwargs_override=True,
        )
    )
    return graph


@workflow(resumable=True)
def refresh_and_store_token(
    *,
    kubernetes_cluster_node_instance_id: str,
    deployment_capability_name: str,
    service_account_node_instance_id: str,
    secret_token_node_instance_id: str,
    store_token_and_kubeconfig_id: str,
    ctx: Any = None,
    **_: Any,
) -> None:
    """Renews the credentials of a cluster's own deployment, and replaces its token."""
    ctx = ctx or current_ctx
    # All are found first, so that a wrong name cannot leave the token replaced but not stored.
    cluster = _instance(ctx, kubernetes_cluster_node_instance_id)
    account = _instance(ctx, service_account_node_instance_id)
    secret = _instance(ctx, secret_token_node_instance_id)
    store = _instance(ctx, store_token_and_kubeconfig_id)

    _in_turn(ctx, [(cluster, "poststart"), (cluster, "check_drift")], name="refresh").execute()
    shared.store_kubeconfig(ctx, deployment_capability_name)
    steps = [(account, "update"), (account, "poststart"), (secret, "delete"), (secret, "create")]
    _in_turn(ctx, [*steps, (store, "create")], name="replace_token").execute()


def _instance(ctx: Any, name: str) -> Any:
    """Returns the instance of that id, or the only one of the node of that id."""
    instances = list(ctx.node_instances)
    found = [i for i in instances if i.id == name] or [i for i in instances if i.node_id == name]
    if not found:
        raise NonRecoverableError(f"the deployment has no node or node instance {name!r}")
    if len(found) > 1:
        ids = ", ".join(sorted(i.id for i in found))
        raise NonRecoverableError(f"node {name!r} has several instances; name one of {ids}")
    return found[0]


@make_or_get_graph
def _in_turn(ctx: Any, steps: List[Tuple[Any, str]]) -> Any:
    graph = ctx.graph_mode()
    sequence = graph.sequence()
    for instance, name in steps:
        if _LIFECYCLE + name in instance.node.operations:
            sequence.add(instance.execute_operation(_LIFECYCLE + name))
    return graph
