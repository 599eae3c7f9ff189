"""The workflows that plugin.yaml and stored deployments map."""

from typing import Any

from cloudify.decorators import workflow
from cloudify.exceptions import NonRecoverableError
from cloudify.workflows import ctx as current_ctx
from cloudify.workflows.tasks_graph import make_or_get_graph

_UPDATE = "cloudify.interfaces.lifecycle.update"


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
