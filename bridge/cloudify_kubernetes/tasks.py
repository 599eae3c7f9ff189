"""The tasks that plugin.yaml, blueprints and stored deployments map.

The task decides what is done, not the operation that it is mapped to:
blueprints run a delete task as their start operation, for example.
"""

from typing import Any, Callable

import cloudify
from cloudify.decorators import operation

from . import outcomes, shared


def _task(method: str) -> Callable[..., Any]:
    def task(**inputs: Any) -> Any:
        ctx = inputs.pop("ctx", None) or cloudify.ctx
        if method == "update" and "resource_definition_changes" in inputs:
            return outcomes.perform(ctx, "update_resource_definition", inputs)
        return outcomes.perform(ctx, method, inputs)

    task.__name__ = task.__qualname__ = method
    resumable: Callable[..., Any] = operation(task, resumable=True)
    return resumable


resource_create = _task("create")
resource_read = _task("read")
resource_update = _task("update")
resource_delete = _task("delete")
resource_heal = _task("heal")
resource_read_check_status = _task("check_status")
resource_read_check_drift = _task("check_drift")

custom_resource_create = _task("create")
custom_resource_read = _task("read")
custom_resource_update = _task("update")
custom_resource_delete = _task("delete")
custom_resource_heal = _task("heal")
custom_check_status = _task("check_status")
custom_check_drift = _task("check_drift")

file_resource_create = _task("create")
file_resource_read = _task("read")
file_resource_update = _task("update")
file_resource_delete = _task("delete")
file_resource_heal = _task("heal")
file_resource_check_status = _task("check_status")
file_resource_check_drift = _task("check_drift")

multiple_file_resource_create = _task("create")
multiple_file_resource_read = _task("read")
multiple_file_resource_update = _task("update")
multiple_file_resource_delete = _task("delete")
multiple_file_resource_heal = _task("heal")
multiple_file_resource_check_status = _task("check_status")
multiple_file_resource_check_drift = _task("check_drift")

create_token = _task("create")
read_token = _task("read")
token_update = _task("update")
delete_token = _task("delete")
token_heal = _task("heal")
get_token_status = _task("check_status")
token_check_drift = _task("check_drift")

kube_run = _task("kube_run")
kube_expose = _task("kube_expose")
kube_stop = _task("kube_stop")
kube_delete = _task("kube_delete")

# Earlier versions of the Python plugin mapped these.
check_drift = _task("check_drift")
resource_check_drift = _task("check_drift")
custom_resource_check_drift = _task("check_drift")


@operation(resumable=True)
def refresh_config(ctx: Any = None, **_: Any) -> None:
    """Has the manager renew the credentials of a SharedCluster's deployment."""
    shared.refresh_config(ctx or cloudify.ctx)


@operation(resumable=True)
def master_delete(ctx: Any = None, **inputs: Any) -> None:
    """Deletes what kube_run and kube_expose made through a Master."""
    ctx = ctx or cloudify.ctx
    # Reading the properties of a Master that holds nothing could fail, on a deleted secret.
    if "__cfy_kube" in ctx.instance.runtime_properties:
        outcomes.perform(ctx, "delete", inputs)


@operation(resumable=True)
def master_keep(**_: Any) -> None:
    """Does nothing, which spares a Master the reinstall that would delete its objects."""
