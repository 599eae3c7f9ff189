"""What a shared cluster needs from the manager itself."""

import json
import time
from typing import Any, List, Optional

from cloudify import manager
from cloudify.exceptions import NonRecoverableError, RecoverableError

from . import params
from .errors import Failure, describe
from .state import State

POSTSTART = "cloudify.interfaces.lifecycle.poststart"

# The cloud plugins' clusters, whose poststart renews their kubeconfig.
_CLUSTER_TYPES = frozenset(
    [
        "cloudify.nodes.aws.eks.Cluster",
        "cloudify.nodes.gcp.KubernetesCluster",
        "cloudify.nodes.azure.compute.ManagedCluster",
        "cloudify.azure.nodes.compute.ManagedCluster",
    ]
)

# The runtime property that lets a retry follow the execution that it started.
_EXECUTION = "__cfy_kube_refresh"
_ENDINGS = ("terminated", "failed", "cancelled")
_POLL_SECONDS = 1

_SECRET = "kubernetes_config"
_CONFLICT = 409


def refresh_config(ctx: Any) -> None:
    """Runs poststart on the shared deployment's cluster, and waits for it."""
    try:
        _refresh(ctx)
        return
    except Failure as known:
        failure = known
    except Exception as error:
        failure = Failure(f"refresh_config failed: {describe(error)}", transient=True)
    # Outside the except clauses, so that no foreign error is chained as a cause.
    raise (RecoverableError if failure.transient else NonRecoverableError)(str(failure))


def _refresh(ctx: Any) -> None:
    subject = params.subject_of(ctx)
    properties = subject.node.properties
    deployment = ((properties.get("resource_config") or {}).get("deployment") or {}).get("id")
    if not deployment:
        raise Failure("resource_config.deployment.id must name the cluster's deployment", False)
    if (properties.get("client") or {}).get("host"):
        ctx.logger.warning(f"deployment {deployment!r} is on another manager, and is not refreshed")
        return

    client = manager.get_rest_client()
    stored = dict(subject.instance.runtime_properties)
    state = State(subject.instance, stored)
    execution = stored.get(_EXECUTION) if ctx.operation.retry_number or ctx.resume else None
    if not execution:
        execution = _start(client, deployment)
        if not execution:
            ctx.logger.info(f"deployment {deployment!r} has no EKS, GKE or AKS cluster to refresh")
            return
        state.store({**stored, _EXECUTION: execution})

    status = _await(client, execution)
    name = f"execution {execution} of deployment {deployment!r}"
    if status not in _ENDINGS:
        ctx.operation.retry(message=f"{name} is {status}", retry_after=None)
        return
    state.store({key: value for key, value in stored.items() if key != _EXECUTION})
    if status != "terminated":
        raise Failure(f"{name} ended as {status}; see its events", transient=False)


def _start(client: Any, deployment: str) -> Optional[str]:
    nodes = client.nodes.list(
        deployment_id=deployment, _include=["id", "type_hierarchy"], _get_all_results=True
    )
    clusters: List[str] = [n["id"] for n in nodes if _CLUSTER_TYPES & set(n["type_hierarchy"])]
    if not clusters:
        return None
    # Queued, since the deployment's other consumers do the same.
    execution = client.executions.start(
        deployment_id=deployment,
        workflow_id="execute_operation",
        parameters={"operation": POSTSTART, "node_ids": clusters},
        queue=True,
    )
    return str(execution["id"])


def _await(client: Any, execution: str) -> str:
    until = time.monotonic() + params.WAIT_SECONDS
    while True:
        status = str(client.executions.get(execution, _include=["id", "status"])["status"])
        if status in _ENDINGS or time.monotonic() >= until:
            return status
        time.sleep(_POLL_SECONDS)


def store_kubeconfig(ctx: Any, capability: str) -> None:
    """Copies a capability's file_content to a new secret. One that exists may be another's."""
    try:
        client = manager.get_rest_client()
        found = client.deployments.capabilities.get(ctx.deployment.id)["capabilities"]
        value = found.get(capability)
        content = value.get("file_content") if isinstance(value, dict) else None
        if not content:
            ctx.logger.warning(f"capability {capability!r} has no file_content to store")
            return
        client.secrets.create(_SECRET, content if isinstance(content, str) else json.dumps(content))
    except Exception as error:
        # The token can be renewed without it.
        exists = getattr(error, "status_code", None) == _CONFLICT
        cause = "it exists, and is left as it is" if exists else describe(error)
        ctx.logger.warning(f"the secret {_SECRET} was not stored: {cause}")
