"""The workflows that plugin.yaml and stored deployments map."""

from typing import Any, Callable, Dict, List, Tuple

from cloudify.decorators import workflow
from cloudify.exceptions import NonRecoverableError
from cloudify.workflows import ctx as current_ctx
from cloudify.workflows.tasks_graph import make_or_get_graph

from . import shared

_LIFECYCLE = "cloudify.interfaces.lifecycle."
_UPDATE = _LIFECYCLE + "update"
_KUBE = "cloudify.interfaces.kubernetes."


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
    inputs = {"resource_definition_changes": resource_definition_changes}
    _graph(ctx, instance, _UPDATE, inputs, name="update_resource_definition").execute()


@make_or_get_graph
def _graph(ctx: Any, instance: Any, operation: str, inputs: Dict[str, Any]) -> Any:
    graph = ctx.graph_mode()
    graph.add_task(instance.execute_operation(operation, kwargs=inputs, allow_kwargs_override=True))
    return graph


def _kube_workflow(verb: str, *, makes: bool) -> Callable[..., None]:
    def run(master: str, ctx: Any = None, **parameters: Any) -> None:
        ctx = ctx or current_ctx
        instance = _instance(ctx, master)
        operations = instance.node.operations
        if _KUBE + verb not in operations:
            raise NonRecoverableError(f"master must name a Master, and {master!r} is none")
        if instance.state != "started":
            raise NonRecoverableError(f"{instance.id} is {instance.state}; install it first")
        tasks = {operation.get("operation") for operation in operations.values()}
        if makes and f"{__package__}.tasks.master_delete" not in tasks:
            raise NonRecoverableError(
                f"{master!r} maps no operation to the task master_delete, "
                f"so uninstall would leave what {verb} makes; map stop or delete to it"
            )
        _graph(ctx, instance, _KUBE + verb, parameters, name=verb).execute()

    run.__name__ = run.__qualname__ = verb
    resumable: Callable[..., None] = workflow(run, resumable=True)
    return resumable


kube_run = _kube_workflow("kube_run", makes=True)
kube_expose = _kube_workflow("kube_expose", makes=True)
kube_stop = _kube_workflow("kube_stop", makes=False)
kube_delete = _kube_workflow("kube_delete", makes=False)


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
