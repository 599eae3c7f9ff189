"""The tasks that plugin-helm.yaml, blueprints and stored deployments map."""

from typing import Any, Callable, Dict

import cloudify
from cloudify.decorators import operation

from cloudify_kubernetes import outcomes, params

from . import releases

# The Python plugin maps one task to several operations, and Cloudify has other
# rules for each: above all, it reinstalls a node whose check_drift raises.
_CHECKS = {"check_status": "check_status", "check_drift": "check_drift"}
_CHECK = "check"


def _task(method: str, build: params.Builder = params.build, **fixed: Any) -> Callable[..., Any]:
    def task(**inputs: Any) -> Any:
        ctx = inputs.pop("ctx", None) or cloudify.ctx
        chosen = method
        if method == _CHECK:
            chosen = _CHECKS.get(ctx.operation.name.rpartition(".")[2], "read")
        given: Dict[str, Any] = {**inputs, **fixed}
        return outcomes.perform(ctx, chosen, given, build)

    task.__name__ = task.__qualname__ = method
    resumable: Callable[..., Any] = operation(task, resumable=True)
    return resumable


@operation(resumable=True)
def _nothing(**_: Any) -> None:
    """There is no helm program to install, and no Helm home to clean."""


install_release = _task("create", releases.build)
update_release = _task("update", releases.build_as_installed)
upgrade_release = _task("update", releases.build_upgrade)
heal_release = _task("heal", releases.build_as_installed)
uninstall_release = _task("delete", releases.build_removal)
check_release_status = _task(_CHECK, releases.build_as_installed)
check_release_drift = _task("check_drift", releases.build_as_installed)
pull_chart = _task("read", helm_operation="pull")
push_chart = _task("read", helm_operation="push")

add_repo = _task("create")
update_repo = _task("update", releases.build_with_flags)
repo_list = _task(_CHECK, releases.build_with_flags)
repo_check_drift = _task("check_drift", releases.build_with_flags)
remove_repo = _nothing

registry_login = _task("create")
check_ecr_status = _task(_CHECK, releases.build_with_flags)
registry_logout = _nothing

install_binary = _nothing
check_status_binary = _nothing
uninstall_binary = _nothing
inject_env_properties = _nothing
