"""The workflows that plugin-helm.yaml and stored deployments map."""

from typing import Any, Dict, List

from cloudify.decorators import workflow
from cloudify.exceptions import NonRecoverableError
from cloudify.workflows import ctx as current_ctx
from cloudify.workflows.tasks_graph import make_or_get_graph

from .releases import RELEASE, REPO


@workflow(resumable=True)
def upgrade_release(
    node_instance_id: str = "",
    chart: str = "",
    flags: Any = None,
    set_values: Any = None,
    values_file: str = "",
    ctx: Any = None,
    **_: Any,
) -> None:
    """Upgrades the named Release, or the deployment's only one."""
    ctx = ctx or current_ctx
    instances = _instances(ctx, node_instance_id, RELEASE)
    if len(instances) > 1:
        ids = ", ".join(i.id for i in instances)
        raise NonRecoverableError(f"there are several Releases; node_instance_id is one of {ids}")
    inputs = {"chart": chart, "flags": flags, "set_values": set_values, "values_file": values_file}
    _graph(ctx, instances, "helm.upgrade_release", inputs, name="upgrade_release").execute()


@workflow(resumable=True)
def update_repositories(
    node_instance_id: str = "", flags: Any = None, ctx: Any = None, **_: Any
) -> None:
    """Reads the index of the named Repo again, or of each."""
    ctx = ctx or current_ctx
    instances = _instances(ctx, node_instance_id, REPO)
    inputs = {"flags": flags}
    _graph(ctx, instances, "helm.update_repo", inputs, name="update_repositories").execute()


def _instances(ctx: Any, name: str, node_type: str) -> List[Any]:
    """Returns the instances of a type that have that id or node, or all for no name."""
    found = [
        instance
        for instance in ctx.node_instances
        if node_type in instance.node.type_hierarchy
        and (not name or name in (instance.id, instance.node_id))
    ]
    if not found:
        named = f" named {name!r}" if name else ""
        raise NonRecoverableError(f"the deployment has no {node_type}{named}")
    return sorted(found, key=lambda instance: str(instance.id))


@make_or_get_graph
def _graph(ctx: Any, instances: List[Any], operation: str, inputs: Dict[str, Any]) -> Any:
    # A parameter left at its default must not hide the node's own input.
    given = {name: value for name, value in inputs.items() if value not in (None, "", [])}
    graph = ctx.graph_mode()
    for instance in instances:
        if not instance.node.operations.get(operation, {}).get("operation"):
            raise NonRecoverableError(f"node {instance.node_id!r} does not map {operation}")
        task = instance.execute_operation(operation, kwargs=given, allow_kwargs_override=True)
        graph.add_task(task)
    return graph
