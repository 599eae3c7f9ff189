"""kube_run, kube_expose, kube_stop and kube_delete."""

from __future__ import annotations

import json
from typing import Any

from harness import Deployment, EngineTest
from material import python_plugin

_BLUEPRINT = """
tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']
inputs: {namespace: {}}
node_templates:
  other: {type: cloudify.nodes.Root}
"""


class KubeWorkflowsTest(EngineTest):
    def write(self, shop: Deployment, comment: str | None) -> None:
        """Write the blueprint, with no Master if there is no comment for its kubeconfig."""
        text = _BLUEPRINT
        if comment is not None:
            properties = self.connection()
            properties["configuration"]["file_content"] += f"\n# {comment}\n"
            node = {"type": "cloudify.kubernetes.nodes.Master", "properties": properties}
            text += f"  master: {json.dumps(node)}\n"
        shop.blueprint.write_text(text, encoding="utf-8")

    def shop(self) -> Deployment:
        (self.scratch / "blueprint").mkdir()
        shop = self.deployment(self.scratch / "blueprint" / "blueprint.yaml")
        self.write(shop, "first")
        return shop

    def verb(self, shop: Deployment, workflow: str, **parameters: object) -> None:
        options: dict[str, Any] = {"master": "master", "namespace": self.namespace, **parameters}
        shop.run(workflow, **options)

    def test_objects_outlive_heal_and_update_but_not_uninstall(self) -> None:
        shop = self.shop()
        shop.run("install")
        self.verb(shop, "kube_run", name="web", image="nginx", port=80, wait=True)
        self.verb(shop, "kube_expose", name="web", resource="deployment")
        self.verb(shop, "kube_expose", name="web", resource="deployment", service_name="spare")
        self.verb(shop, "kube_delete", name="spare", resource="svc")
        self.assertIsNone(self.live("services", "spare"))

        before = self.contents()
        self.assertEqual(shop.run("heal").ran("delete"), set())
        self.write(shop, "renewed")
        self.assertEqual(shop.run("update").ran("delete"), set())
        self.assertEqual(self.contents(), before)

        self.verb(shop, "kube_stop", resource="deployment", all=True)
        self.assertIsNone(self.live("deployments", "web"))
        self.assertIsNotNone(self.live("services", "web"))
        shop.run("uninstall")
        self.assert_left({})

    def test_a_master_taken_over_and_then_removed(self) -> None:
        shop = self.shop()
        shop.run("install", plugin=python_plugin())
        shop.run("update")
        self.verb(shop, "kube_run", name="web", image="nginx", replicas=0)
        self.assertIsNotNone(self.live("deployments", "web"))
        self.write(shop, None)
        # The local engine uninstalls a removed instance, but then cannot drop its record.
        self.assertIn("delete_removed_instances", shop.attempt("update").error or "")
        self.assert_left({})
