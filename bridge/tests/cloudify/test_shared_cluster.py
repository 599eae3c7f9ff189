"""SharedCluster and refresh_and_store_token."""

from __future__ import annotations

from cluster import path
from harness import BLUEPRINTS, Deployment, EngineTest, Outcome
from manager_double import KUBECONFIG
from material import python_plugin

_TOKEN = "k8s-service-account-token"


class SharedClusterTest(EngineTest):
    def shop(self) -> Deployment:
        blueprint = self.scratch / "blueprint" / "blueprint.yaml"
        blueprint.parent.mkdir()
        blueprint.write_bytes((BLUEPRINTS / "shared/blueprint.yaml").read_bytes())
        return self.deployment(
            blueprint, client_config=self.connection(), endpoint=self.cluster.server
        )

    def binding_of(self, outcome: Outcome) -> str:
        account = outcome.instances["cluster"]["runtime_properties"]["service_account_response"]
        return path("clusterrolebindings", account["metadata"]["name"])

    def test_lifecycle(self) -> None:
        shop = self.shop()
        installed = shop.run("install")
        self.assertIn("manager: execute_operation on eks", installed.log)
        self.assertNotIn(
            installed.instances["cluster"]["runtime_properties"][_TOKEN], installed.log
        )
        self.assertEqual(self.live("configmaps", "settings")["data"], {"colour": "green"})
        self.assertEqual(shop.drifted(), {})

        binding = self.binding_of(installed)
        self.cluster.delete(binding)
        self.assertEqual(shop.run("heal").ran("delete"), set())
        self.assertTrue(self.cluster.uid(binding))

        before = self.cluster.uid(self.path("configmaps", "settings"))
        refreshed = shop.run(
            "refresh_and_store_token",
            kubernetes_cluster_node_instance_id="cluster",
            service_account_node_instance_id="cluster",
            secret_token_node_instance_id=shop.instance_id("settings"),
            store_token_and_kubeconfig_id="settings",
        )
        self.assertIn("manager: secret kubernetes_config", refreshed.log)
        self.assertNotIn(KUBECONFIG, refreshed.log)
        self.assertNotIn(self.cluster.uid(self.path("configmaps", "settings")), (None, before))

        shop.run("uninstall")
        self.assert_left({})
        self.assertIsNone(self.cluster.uid(binding))

    def test_takeover(self) -> None:
        shop = self.shop()
        text = shop.blueprint.read_text(encoding="utf-8")
        # The Python plugin's refresh_config needs more of a manager than there is here.
        text = text.replace("delete: {}", "delete: {}\n        configure: {}")
        # On local storage its related nodes take the CA for a file's name, and fail.
        text = text.partition("  settings:")[0]
        shop.blueprint.write_text(text, encoding="utf-8")
        installed = shop.run("install", plugin=python_plugin(), retries=5)
        binding = self.binding_of(installed)
        before = self.contents(), self.cluster.uid(binding)

        updated = shop.run("update")
        self.assertEqual((self.contents(), self.cluster.uid(binding)), before)
        tokens = {
            o.instances["cluster"]["runtime_properties"][_TOKEN] for o in (installed, updated)
        }
        self.assertEqual(len(tokens), 1)

        shop.run("uninstall")
        self.assert_left({})
        self.assertIsNone(self.cluster.uid(binding))
