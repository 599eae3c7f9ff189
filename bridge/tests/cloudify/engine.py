"""Runs one workflow on Cloudify's engine: `python engine.py < request.json`.

Each workflow gets a process of its own, because both plugins are the package
cloudify_kubernetes. This file adds only what a manager has and the local engine
lacks: secrets, functions evaluated on read, and a store for deployment updates.
"""

from __future__ import annotations

import functools
import json
import sys
import threading
import uuid
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

from cloudify import manager
from cloudify.endpoint import LocalEndpoint
from cloudify.workflows import local
from cloudify.workflows.workflow_context import CloudifyWorkflowContext
from cloudify_rest_client.deployment_updates import DeploymentUpdate
from dsl_parser import tasks

import manager_double
from resolver import LocalResolver


class Storage(local.FileStorage):
    """File storage with deployment updates, which the engine's own cannot save."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self._updates: dict[str, dict[str, Any]] = {}
        self._files = threading.Lock()

    def store_deployment_update(self, _: str, update_id: str, update: dict[str, Any]) -> None:
        self._updates[update_id] = update

    def get_deployment_update(self, _: str, update_id: str) -> DeploymentUpdate:
        return DeploymentUpdate(self._updates[update_id])

    def set_deployment_update_attributes(self, _: str, update_id: str, **values: Any) -> None:
        self._updates[update_id].update(values)

    # The workflow's thread lists instances while an operation's thread rewrites one.
    def load_instance(self, deployment_id: str, instance_id: str) -> Any:
        with self._files:
            return super().load_instance(deployment_id, instance_id)

    def store_instance(self, deployment_id: str, instance: Any) -> Any:
        with self._files:
            return super().store_instance(deployment_id, instance)


def act_as_manager(secrets: dict[str, str]) -> None:
    """Give the local engine a manager's secrets, and its evaluation of what operations read."""

    def get_secret(key: str) -> SimpleNamespace:
        return SimpleNamespace(value=secrets[key])

    def get_node(endpoint: Any, node_id: str, *_: Any, **__: Any) -> Any:
        return endpoint.storage.get_node(node_id, evaluate_functions=True)

    def get_node_instance(endpoint: Any, instance_id: str) -> Any:
        stored = endpoint.storage.get_node_instance(instance_id, evaluate_functions=True)
        names = ("runtime_properties", "state", "version", "host_id", "relationships")
        values = {name: getattr(stored, name) for name in names}
        return manager.NodeInstance(instance_id, stored.node_id, **values)

    def current_blueprint(storage: Any) -> str:
        return storage.get_deployment(storage.name)["blueprint_id"]

    manager.get_rest_client = manager_double.rest_client
    LocalEndpoint.get_node = get_node
    LocalEndpoint.get_node_instance = get_node_instance
    local.DeploymentStorage.get_secret = staticmethod(get_secret)
    local.DeploymentStorage.blueprint_name = property(current_blueprint, lambda *_: None)
    CloudifyWorkflowContext.get_secret = staticmethod(get_secret)
    tasks.prepare_deployment_plan = functools.partial(
        tasks.prepare_deployment_plan, get_secret_method=get_secret
    )


def withhold_cloud_sdks() -> None:
    """Let the Python plugin import without Azure's SDK, which probes for default credentials."""
    refusal = mock.Mock(side_effect=AssertionError("these tests use no cloud"))
    modules = {
        "azure.identity": ["DefaultAzureCredential", "ClientSecretCredential"],
        "azure.mgmt.containerservice": ["ContainerServiceClient"],
        "msrestazure.azure_active_directory": ["UserPassCredentials"],
        "msrestazure.azure_cloud": ["AZURE_CHINA_CLOUD", "AZURE_PUBLIC_CLOUD"],
        # It only repairs imports in a manager's virtualenvs.
        "cloudify_importer": [],
    }
    for name, members in modules.items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(dict.fromkeys(members, refusal))


def prepare_update(environment: Any, storage: Storage, request: dict[str, Any]) -> str:
    """Upload the blueprint anew and record an update to it, as the REST service does."""
    update_id = uuid.uuid4().hex
    resolver = LocalResolver(Path(request["yaml_folder"]))
    storage.create_blueprint(update_id, request["blueprint"], resolver=resolver)
    update = {
        "old_blueprint_id": environment.storage.blueprint_name,
        "new_blueprint_id": update_id,
        "new_inputs": request["inputs"],
        "runtime_only_evaluation": False,
    }
    storage.set_deployment_attributes(environment.name, labels=[])
    storage.create_deployment_update(environment.name, update_id, update)
    environment.plan["workflows"]["update"] = {"operation": "cloudify.plugins.workflows.update"}
    return update_id


def run(request: dict[str, Any]) -> dict[str, Any]:
    """Run the request's workflow, and return its error and the deployment's state."""
    withhold_cloud_sdks()
    act_as_manager(request["secrets"])
    storage = Storage(request["storage"])
    environment = local.load_env(request["name"], storage) or local.init_env(
        request["blueprint"],
        name=request["name"],
        inputs=request["inputs"],
        storage=storage,
        resolver=LocalResolver(Path(request["yaml_folder"])),
    )
    # An update stores the new workflows beside the plan, where the local engine does not look.
    for workflow in storage.get_deployment(request["name"])["workflows"]:
        environment.plan["workflows"][workflow["name"]] = workflow
    parameters = request["parameters"]
    if request["workflow"] == "update":
        parameters["update_id"] = prepare_update(environment, storage, request)
    error = None
    try:
        environment.execute(
            request["workflow"],
            parameters,
            allow_custom_parameters=request["workflow"] == "update",
            task_retries=request["retries"],
            task_retry_interval=0.5,
        )
    except Exception as failure:  # noqa: BLE001 - the test judges it
        sys.excepthook(*sys.exc_info())
        error = f"{type(failure).__name__}: {failure}"
    stored = environment.storage.get_node_instances(evaluate_functions=True)
    instances = {each["node_id"]: each for each in stored}
    installed = all(each.get("state") == "started" for each in instances.values())
    outputs = environment.outputs() if installed else {}
    return {"error": error, "instances": instances, "outputs": outputs}


if __name__ == "__main__":
    asked = json.load(sys.stdin)
    Path(asked["report"]).write_text(json.dumps(run(asked), default=str), encoding="utf-8")
