"""Deployments on Cloudify's engine, and the base class of the tests that use them."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Cluster, eventually, path, unique
from material import Plugin, our_plugin, place

BLUEPRINTS = Path(__file__).with_name("blueprints")
_WORKFLOW_SECONDS = 300


@dataclass
class Outcome:
    """How a workflow ended. Instances are keyed by their node's name."""

    error: str | None
    instances: dict[str, Any]
    outputs: dict[str, Any]
    log: str

    def ran(self, verb: str) -> set[str]:
        """Return the nodes for which the engine ran a task whose name ends in the verb."""
        return set(re.findall(rf"\[(\w+)_\w{{6}}\.\w+\] Task started '[\w.]+_{verb}'", self.log))

    def check(self, node: str, name: str) -> dict[str, Any]:
        """Return the result that the engine stored for a check."""
        return self.instances[node]["system_properties"][name]


class Deployment:
    """A deployment in file storage. Either plugin can run its next workflow."""

    def __init__(self, folder: Path, blueprint: Path, inputs: dict[str, Any]) -> None:
        self.name = unique("deployment")
        self.blueprint = blueprint
        self.inputs = inputs
        self.secrets: dict[str, str] = {}
        self._folder = folder

    def attempt(
        self,
        workflow: str,
        *,
        plugin: Plugin | None = None,
        retries: int = 60,
        watch: Callable[[str], None] = lambda _: None,
        **parameters: Any,
    ) -> Outcome:
        """Run a workflow, which may fail. `watch` sees each line of its log at once."""
        plugin = plugin or our_plugin()
        report = self._folder / f"{unique('report')}.json"
        request = {
            "name": self.name,
            "blueprint": str(self.blueprint),
            "inputs": self.inputs,
            "secrets": self.secrets,
            "storage": str(self._folder / "storage"),
            "yaml_folder": str(plugin.yaml_folder),
            "workflow": workflow,
            "parameters": parameters,
            "retries": retries,
            "report": str(report),
        }
        log = self._run_engine(plugin, request, watch)
        if not report.exists():
            raise AssertionError(f"the engine did not finish {workflow}:\n{log}")
        return Outcome(log=log, **json.loads(report.read_text(encoding="utf-8")))

    def run(self, workflow: str, **options: Any) -> Outcome:
        """Run a workflow that must succeed."""
        outcome = self.attempt(workflow, **options)
        if outcome.error:
            raise AssertionError(f"{workflow} failed: {outcome.error}\n{outcome.log}")
        return outcome

    def drifted(self) -> dict[str, Any]:
        """Run check_drift, and return the result of each node that has some."""
        outcome = self.run("check_drift")
        if not outcome.ran("check_drift"):
            raise AssertionError(f"no drift check ran:\n{outcome.log}")
        results = {
            node: outcome.check(node, "configuration_drift")["result"]
            for node in outcome.ran("check_drift")
        }
        return {node: result for node, result in results.items() if result}

    def instance_id(self, node: str) -> str:
        """Return the id of a node's only instance."""
        folder = self._folder / "storage/deployments" / self.name / "node-instances"
        (file,) = folder.glob(f"{node}_??????.json")
        return file.stem

    def _run_engine(self, plugin: Plugin, request: Any, watch: Callable[[str], None]) -> str:
        worker = place("CLOUDIFY_MANAGER_SOURCE") / "mgmtworker"
        # Nothing is inherited, so neither plugin can come upon credentials or a proxy.
        environment = {
            "PATH": os.defpath,
            "HOME": str(self._folder),
            "TMPDIR": str(self._folder),
            "PYTHONPATH": os.pathsep.join([str(plugin.code), str(worker)]),
            "PYTHONUTF8": "1",
            "CLOUDIFY_MANAGER_SOURCE": str(worker.parent),
        }
        with subprocess.Popen(
            [sys.executable, "-u", str(Path(__file__).with_name("engine.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self._folder,
            env=environment,
            encoding="utf-8",
        ) as process:
            assert process.stdin and process.stdout
            limit = threading.Timer(_WORKFLOW_SECONDS, process.kill)
            limit.daemon = True
            limit.start()
            json.dump(request, process.stdin)
            process.stdin.close()
            lines = []
            for line in process.stdout:
                watch(line)
                lines.append(line)
            limit.cancel()
        return "".join(lines)


class EngineTest(unittest.TestCase):
    """Gives each test the cluster, a namespace and a scratch folder."""

    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="engine-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.cluster = Cluster(self.scratch)
        self.addCleanup(self.cluster.session.close)
        self.namespace = self.new_namespace()

    def new_namespace(self) -> str:
        """Make a namespace that can hold Pods."""
        name = unique("engine")
        self.cluster.call("POST", path("namespaces"), {"metadata": {"name": name}})
        self.addCleanup(self.cluster.call, "DELETE", path("namespaces", name))
        account = path("serviceaccounts", "default", name)
        eventually(lambda: self.cluster.get(account), lambda: f"{account} is missing")
        return name

    def connection(self, server: str = "") -> dict[str, Any]:
        """Return a client_config for the sandbox, or for a relay to it."""
        text = self.cluster.kubeconfig.replace(self.cluster.server, server or self.cluster.server)
        return {"configuration": {"file_content": text}}

    def deployment(self, blueprint: Path, **inputs: Any) -> Deployment:
        """Return a deployment, not yet installed, into the test's namespace."""
        return Deployment(self.scratch, blueprint, {"namespace": self.namespace, **inputs})

    def path(self, plural: str, name: str = "") -> str:
        """Return an API path in the test's namespace."""
        return path(plural, name, self.namespace)

    def live(self, plural: str, name: str) -> Any:
        """Return an object of the test's namespace, or None."""
        return self.cluster.get(self.path(plural, name))

    def contents(self) -> dict[str, str]:
        """Return the UIDs in the test's namespace."""
        return self.cluster.contents(self.namespace)

    def assert_left(self, expected: dict[str, str]) -> None:
        """Require exactly these objects, once the garbage collector has taken dependents."""
        eventually(lambda: self.contents() == expected, lambda: f"left: {self.contents()}")
