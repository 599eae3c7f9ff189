"""The Python plugin and ours take turns on one deployment."""

from __future__ import annotations

from typing import Any

from cluster import eventually, path, unique
from harness import BLUEPRINTS, EngineTest
from material import python_plugin

CHANGED_NODES = {
    "settings",
    "web",
    "service",
    "pod",
    "claim",
    "job",
    "files",
    "wandering",
    "widget",
}


def users_labels(live: Any) -> dict[str, str]:
    """Return an object's labels without our marks of ownership."""
    labels = live["metadata"]["labels"]
    return {key: value for key, value in labels.items() if not key.startswith("cfy-kube.io/")}


class TakeoverTest(EngineTest):
    def setUp(self) -> None:
        super().setUp()
        self.other = self.new_namespace()
        own, group = unique("own"), unique("widgets") + ".example.com"
        self.widget = f"apis/{group}/v1/namespaces/{self.namespace}/widgets/widget"
        self.cluster_wide = [
            path("namespaces", own),
            path("customresourcedefinitions", f"widgets.{group}"),
        ]
        for where in self.cluster_wide:
            self.addCleanup(self.cluster.call, "DELETE", where)
        for name in ("found", "external"):
            body = {"metadata": {"name": name}, "data": {"owner": "someone"}}
            self.cluster.call("POST", self.path("configmaps"), body)
        self.foreign = self.contents()
        self.shop = self.deployment(
            BLUEPRINTS / "takeover/blueprint.yaml",
            client_config=self.connection(),
            other_namespace=self.other,
            own_namespace=own,
            group=group,
        )

    def test_ours_checks_updates_and_uninstalls_what_python_installed(self) -> None:
        before = self.install_with_python()
        service = self.live("services", "web")["spec"]
        configmaps = self.cluster.get(self.path("configmaps"))["items"]

        # The stored plan is still the one parsed with the Python plugin's YAML.
        self.assertEqual(self.shop.drifted(), {})
        self.shop.run("check_status")
        self.assertEqual(self.cluster.get(self.path("configmaps"))["items"], configmaps)

        self.shop.inputs["data"] = {"colour": "blue"}
        outcome = self.shop.run("update")
        self.assertEqual(outcome.ran("delete"), set(), outcome.log)
        self.assertEqual(outcome.ran("update"), CHANGED_NODES)
        self.assertEqual(self.identities(), before)
        self.assertEqual(self.live("services", "web")["spec"], service)
        self.assert_only_blue()
        self.assertEqual(self.shop.drifted(), {})
        self.assertNotIn("correct-horse", outcome.log)

        self.shop.run("uninstall")
        self.assert_only_foreign_objects_remain()

    def test_ours_uninstalls_straight_after_python_installed(self) -> None:
        self.install_with_python()
        self.shop.run("uninstall")
        self.assert_only_foreign_objects_remain()

    def test_python_uninstalls_what_ours_installed(self) -> None:
        self.shop.run("install")
        self.assertIn("deployments/web", self.contents())
        self.go_back_and_uninstall()

    def test_python_uninstalls_what_ours_took_over(self) -> None:
        self.install_with_python()
        self.shop.inputs["data"] = {"colour": "blue"}
        self.shop.run("update")
        self.go_back_and_uninstall()

    def install_with_python(self) -> dict[str, Any]:
        self.shop.run("install", plugin=python_plugin())
        self.assertIn("configmaps/follower", self.cluster.contents(self.other))

        def phases() -> list[str]:
            pods = self.cluster.get(self.path("pods"))["items"]
            return sorted(pod["status"]["phase"] for pod in pods)

        eventually(lambda: phases() == ["Running"] * 4 + ["Succeeded"], lambda: str(phases()))
        eventually(
            lambda: self.live("jobs", "once")["status"].get("completionTime"),
            lambda: "the Job did not finish",
        )
        identities = self.identities()
        self.assertNotIn(None, identities.values())
        return identities

    def identities(self) -> dict[str, Any]:
        singles = {where: self.cluster.uid(where) for where in [*self.cluster_wide, self.widget]}
        others = {f"other {key}": uid for key, uid in self.cluster.contents(self.other).items()}
        return {**self.contents(), **others, **singles}

    def assert_only_blue(self) -> None:
        """Require the changed value, and the removed key's absence, wherever the data goes."""
        labelled = {
            "deployments": "web",
            "services": "web",
            "pods": "single",
            "persistentvolumeclaims": "data",
            "jobs": "once",
            "statefulsets": "store",
        }
        seen = {key: users_labels(self.live(key, name)) for key, name in labelled.items()}
        seen["inline"] = self.live("configmaps", "settings")["data"]
        seen["file"] = self.live("configmaps", "from-file")["data"]
        seen["wandering"] = self.cluster.get(path("configmaps", "follower", self.other))["data"]
        seen["custom"] = self.cluster.get(self.widget)["spec"]
        self.assertEqual(seen, {key: {"colour": "blue"} for key in seen})
        self.assertEqual(self.live("secrets", "from-file")["data"], {"colour": "Ymx1ZQ=="})

    def assert_only_foreign_objects_remain(self) -> None:
        self.assert_left(self.foreign)
        self.assertEqual(self.cluster.contents(self.other), {})
        self.assertEqual([self.cluster.uid(where) for where in self.cluster_wide], [None, None])

    def go_back_and_uninstall(self) -> None:
        """Go back as docs/cloudify.md says: by an update to the Python plugin's types."""
        before = self.identities()
        self.shop.run("update", plugin=python_plugin(), retries=2, skip_reinstall=True)
        self.assertEqual(self.identities(), before)
        outcome = self.shop.attempt("uninstall", plugin=python_plugin(), retries=10)

        # The Python plugin cannot delete a Job, even its own, and deletes what it merely found.
        stuck = {node for node, each in outcome.instances.items() if each["state"] != "deleted"}
        self.assertEqual(stuck, {"job", "cluster"}, outcome.log)

        def left() -> set[str]:
            present = {key for key, uid in self.identities().items() if uid}
            return {key for key in present if not key.startswith("pods/once-")}

        eventually(
            lambda: left() == {"configmaps/external", "jobs/once"},
            lambda: f"left: {left()}",
        )
