"""The Helm bundle on Cloudify's engine, in one environment with the Kubernetes bundle."""

from __future__ import annotations

import functools
import json
import os
import shutil
import tarfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import yaml
from dsl_parser import parser

from harness import Deployment, EngineTest
from material import EXAMPLES, our_plugin, unpacked_bundle
from resolver import LocalResolver

BOTH = """
imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-helm-plugin
  - plugin:cloudify-kubernetes-plugin
node_templates:
  helm: {type: cloudify.nodes.helm.Binary}
  settings: {type: cloudify.nodes.kubernetes.resources.ConfigMap}
  web:
    type: cloudify.nodes.helm.Release
    properties: {resource_config: {name: web, chart: ours/web}}
    relationships: [{type: cloudify.helm.relationships.run_on_host, target: helm}]
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def drifted(deployment: Deployment) -> set[str]:
    outcome = deployment.run("check_drift")
    checks = {node: outcome.check(node, "configuration_drift") for node in ("greeter", "backend")}
    assert all(check["ok"] for check in checks.values()), outcome.log
    return {node for node, check in checks.items() if check["result"]}


class HelmTest(EngineTest):
    def test_a_blueprint_imports_both_plugins(self) -> None:
        for version in ("1_3", "1_4", "1_5"):
            text = f"tosca_definitions_version: cloudify_dsl_{version}{BOTH}"
            plan = parser.parse(text, resolver=LocalResolver(unpacked_bundle()))
            self.assertLessEqual(
                {"cloudify-helm-plugin", "cloudify-kubernetes-plugin"},
                {each["package_name"] for each in plan["deployment_plugins_to_install"]},
            )
            wanted = {"upgrade_release", "update_repositories", "update_resource_definition"}
            self.assertLessEqual(wanted, set(plan["workflows"]))

    def test_each_wheel_has_both_executables(self) -> None:
        for package in ("cloudify_helm", "cloudify_kubernetes"):
            for name in ("cfy-kube", "cfy-kube-render"):
                self.assertTrue(os.access(our_plugin().code / package / "bin" / name, os.X_OK))

    def test_the_example_goes_through_every_workflow(self) -> None:
        folder = shutil.copytree(EXAMPLES / "helm", self.scratch / "helm")
        # As blueprints of the Python plugin have it: a Binary, and no relationship to the Repo.
        blueprint = yaml.safe_load((folder / "blueprint.yaml").read_text("utf-8"))
        nodes = blueprint["node_templates"]
        nodes["helm"] = {"type": "cloudify.nodes.helm.Binary"}
        nodes["backend"]["relationships"] = [
            {"type": "cloudify.helm.relationships.run_on_host", "target": "helm"}
        ]
        (folder / "blueprint.yaml").write_text(yaml.safe_dump(blueprint), "utf-8")
        before = self.contents()
        deployment = self.deployment(
            folder / "blueprint.yaml",
            client_config=self.connection(),
            repo_url=self.serve_repository(),
            chart="greeter",
        )

        deployment.run("install")
        for name in ("greeter", "backend"):
            self.assertEqual(self.live("deployments", name)["status"]["readyReplicas"], 2)
        self.assertEqual(drifted(deployment), set())

        deployment.run("update_repositories", node_instance_id=deployment.instance_id("repo"))
        deployment.run(
            "upgrade_release",
            node_instance_id=deployment.instance_id("backend"),
            chart="public/greeter",
            set_values=[{"name": "greeting", "value": "Upgraded"}],
        )
        self.assertEqual(self.page("backend"), "Upgraded")

        self.cluster.call("DELETE", self.path("configmaps", "greeter"))
        self.assertEqual(drifted(deployment), {"greeter"})
        uid = self.live("deployments", "greeter")["metadata"]["uid"]
        deployment.run("heal", node_instance_id=deployment.instance_id("greeter"))
        self.assertEqual(self.page("greeter"), "Hello")
        deployment.inputs["greeting"] = "Updated"
        deployment.run("update")
        self.assertEqual(self.page("greeter"), "Updated")
        self.assertEqual(self.live("deployments", "greeter")["metadata"]["uid"], uid)

        deployment.run("uninstall")
        self.assert_left(before)

    def test_a_chart_that_is_gone_costs_no_release(self) -> None:
        deployment = self.deployment(
            EXAMPLES / "helm/blueprint.yaml",
            client_config=self.connection(),
            repo_url=self.serve_repository(),
            chart="greeter",
        )
        before = self.contents()
        deployment.run("install")
        uid = self.live("deployments", "backend")["metadata"]["uid"]
        (self.scratch / "repository/greeter-0.1.0.tgz").unlink()
        self.cluster.call("DELETE", self.path("configmaps", "backend"))

        self.assertTrue(deployment.attempt("update", retries=1).error)
        deployment.attempt("heal", retries=1, node_instance_id=deployment.instance_id("backend"))
        self.assertEqual(self.live("deployments", "backend")["metadata"]["uid"], uid)
        deployment.run("uninstall")
        self.assert_left(before)

    def page(self, release: str) -> str:
        return self.live("configmaps", release)["data"]["index.html"]

    def serve_repository(self) -> str:
        """Serve the example's own chart on loopback."""
        folder = self.scratch / "repository"
        folder.mkdir()
        with tarfile.open(folder / "greeter-0.1.0.tgz", "w:gz") as archive:
            archive.add(EXAMPLES / "helm/charts/greeter", "greeter")
        entry = {"apiVersion": "v2", "name": "greeter", "version": "0.1.0"}
        entries = {"greeter": [{**entry, "urls": ["greeter-0.1.0.tgz"]}]}
        (folder / "index.yaml").write_text(json.dumps({"apiVersion": "v1", "entries": entries}))
        handler = functools.partial(QuietHandler, directory=str(folder))
        server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"
