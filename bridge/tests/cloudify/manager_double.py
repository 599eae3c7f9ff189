"""The parts of a manager's REST service and built-in tasks that a SharedCluster uses."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any
from unittest import mock

from cloudify import ctx
from cloudify.decorators import operation
from cloudify_rest_client.executions import ExecutionsClient
from cloudify_rest_client.secrets import SecretsClient

KUBECONFIG = "text of a kubeconfig"


@operation
def connect_deployment(endpoint: str, **_: Any) -> None:
    """Store the shared deployment's capabilities, as SharedResource's create does."""
    ctx.instance.runtime_properties["capabilities"] = {"endpoint": endpoint}


def rest_client(*_: Any, **__: Any) -> Any:
    """Return a client that prints what it is asked to change. Its writes have real signatures."""

    def start(deployment_id: str, workflow_id: str, **_: Any) -> dict[str, str]:
        print(f"manager: {workflow_id} on {deployment_id}")
        return {"id": "refresh"}

    client = mock.Mock()
    client.executions = mock.create_autospec(ExecutionsClient, instance=True)
    client.executions.start.side_effect = start
    client.executions.get.return_value = {"status": "terminated"}
    client.secrets = mock.create_autospec(SecretsClient, instance=True)
    client.secrets.create.side_effect = lambda key, _: print(f"manager: secret {key}")
    cluster = {"id": "eks_cluster", "type_hierarchy": ["cloudify.nodes.aws.eks.Cluster"]}
    client.nodes.list.return_value = [cluster]
    capabilities = {"capabilities": {"connection_details": {"file_content": KUBECONFIG}}}
    client.deployments.capabilities = SimpleNamespace(get=lambda _: capabilities)
    return client
