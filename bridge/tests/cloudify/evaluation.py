"""A blueprint's node properties, as the runner sends them and as Cloudify evaluates them."""

from __future__ import annotations

import atexit
import copy
import functools
import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from dsl_parser import functions, parser, tasks

from material import EXAMPLES, unpacked_bundle
from resolver import LocalResolver

# The runtime properties of every instance, once it has run an operation.
ATTRIBUTES = {"kubernetes": {"metadata": {"name": "live"}, "ports": [80, 443], "ready": False}}


@dataclass
class Case:
    """A deployment to evaluate."""

    name: str
    blueprint: Path
    inputs: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)


@functools.cache
def recorder() -> Path:
    """Build the program that drives the runner."""
    folder = Path(tempfile.mkdtemp(prefix="recorder-"))
    atexit.register(shutil.rmtree, folder)
    source = Path(__file__).with_name("testdata") / "recorder"
    subprocess.run(["go", "build", "-o", folder, source], cwd=EXAMPLES.parent, check=True)
    return folder / "recorder"


def by_runner(case: Case, folder: Path) -> list[dict[str, Any]]:
    """Return the id, node and properties of each instance. Deployments in one folder meet."""
    request = {**vars(case), "id": case.name, "folder": folder, "attributes": ATTRIBUTES}
    done = subprocess.run(
        [recorder()], input=json.dumps(request, default=str), capture_output=True, text=True
    )
    if done.returncode:
        raise AssertionError(f"the runner refused {case.blueprint}:\n{done.stderr}")
    return json.loads(done.stdout)


def parse(blueprint: Path) -> Any:
    """Return Cloudify's plan of a blueprint. An import with no local file is an error."""
    text = blueprint.read_text(encoding="utf-8")
    resolver = LocalResolver(unpacked_bundle())
    return parser.parse(text, resolver=resolver, dsl_location=blueprint.as_uri())


class CloudifyDeployment:
    """Cloudify's plan of a deployment, and a mock of the manager's storage that functions read."""

    def __init__(self, case: Case, others: tuple[CloudifyDeployment, ...] = ()) -> None:
        self._case = case
        self._others = {other._case.name: other for other in others}
        self._plan = tasks.prepare_deployment_plan(
            parse(case.blueprint), self.get_secret, copy.deepcopy(case.inputs)
        )
        self.instances = self._plan["node_instances"]
        counts: dict[str, int] = {}
        for instance in self.instances:
            # A manager numbers each node's instances from 1.
            instance["index"] = counts[instance["node_id"]] = counts.get(instance["node_id"], 0) + 1
            instance["runtime_properties"] = ATTRIBUTES if self.acts(instance["node_id"]) else {}

    def acts(self, node_id: str) -> bool:
        """Tell whether install runs an operation for the node."""
        operations = self.get_node(node_id)["operations"]
        steps = ("precreate", "create", "configure", "start", "poststart")
        return any(operations.get(step, {}).get("operation") for step in steps)

    def properties(self, instance: dict[str, Any]) -> Any:
        """Return what an instance's first operation reads."""
        later, instance["runtime_properties"] = instance["runtime_properties"], {}
        node = self.get_node(instance["node_id"])
        functions.evaluate_node_functions(node, self, instance["id"])
        instance["runtime_properties"] = later
        return node["properties"]

    def get_input(self, name: str) -> Any:
        return copy.deepcopy(self._plan["inputs"][name])

    def get_secret(self, name: str) -> SimpleNamespace:
        return SimpleNamespace(value=self._case.secrets[name])

    def get_node(self, node_id: str) -> Any:
        return copy.deepcopy(next(node for node in self._plan["nodes"] if node["id"] == node_id))

    def get_node_instances(self, node_id: str) -> list[Any]:
        return [each for each in self.instances if each["node_id"] == node_id]

    def get_node_instance(self, instance_id: str) -> Any:
        return next(each for each in self.instances if each["id"] == instance_id)

    def get_sys(self, entity: str, name: str) -> str:
        return {("deployment", "id"): self._case.name}[entity, name]

    def get_label(self, key: str, index: int | None) -> Any:
        values = sorted(self._evaluate(self._plan["labels"][key])["values"])
        return values if index is None else values[index]

    def get_capability(self, path: list[Any]) -> Any:
        other = self._others[path[0]]
        value = other._evaluate(other._plan["capabilities"][path[1]])["value"]
        return functools.reduce(lambda within, key: within[key], path[2:], value)

    def get_environment_capability(self, path: list[Any]) -> Any:
        return self.get_capability([self.get_label("csys-obj-parent", 0), *path])

    def _evaluate(self, payload: Any) -> Any:
        return functions.evaluate_functions(copy.deepcopy(payload), {}, self)
