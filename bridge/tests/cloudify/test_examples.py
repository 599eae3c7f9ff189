"""Every example parses, and each that one cluster can serve goes through every workflow."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dsl_parser import parser

from cluster import path, unique
from harness import Deployment, EngineTest
from material import EXAMPLES, unpacked_bundle
from resolver import LocalResolver

# These need a mock cloud or a second cluster, which the tests in examples/ have.
ONLY_PARSED = {"aks", "eks", "gke", "openshift", "two-clusters"}
# These need a web server, a repository or cfy-kube-render, as there.
ONLY_PARSED |= {"git", "kustomize", "url"}


@dataclass
class Case:
    """One object of an example, and how to change it."""

    node: str
    where: str
    # The text in the example's files to replace for the update, and what then shows.
    edit: tuple[str, str]
    updated: Callable[[Any], bool]
    inputs: dict[str, Any] = field(default_factory=dict)
    cluster_wide: tuple[str, ...] = ()


class ExamplesTest(EngineTest):
    def test_every_example_has_a_test(self) -> None:
        names = {file.parent.name for file in EXAMPLES.glob("*/blueprint.yaml")}
        self.assertIn("hello-world", names)
        # test_helm.py runs that one.
        for name in names - ONLY_PARSED - {"helm"}:
            self.assertTrue(hasattr(self, "test_" + name.replace("-", "_")), name)

    def test_every_example_parses(self) -> None:
        resolver = LocalResolver(unpacked_bundle())
        for file in sorted(EXAMPLES.glob("*/blueprint.yaml")):
            with self.subTest(file.parent.name):
                text = file.read_text(encoding="utf-8")
                plan = parser.parse(text, resolver=resolver, dsl_location=file.as_uri())
                self.assertTrue(plan["nodes"])

    def test_hello_world(self) -> None:
        case = Case(
            "hello",
            self.path("deployments", "hello-world"),
            ("default: 2", "default: 3"),
            lambda live: live["status"]["readyReplicas"] == 3,
            self.connected(),
        )
        self.exercise("hello-world", case)

    def test_guestbook(self) -> None:
        case = Case(
            "frontend",
            self.path("deployments", "frontend"),
            ("default: 3", "default: 1"),
            lambda live: live["spec"]["replicas"] == 1,
            self.connected(),
        )
        self.exercise("guestbook", case)

    def test_overrides(self) -> None:
        case = Case(
            "shop",
            self.path("deployments", "shop"),
            ("['replicas'] = 3", "['replicas'] = 2"),
            lambda live: live["spec"]["replicas"] == 2,
            self.connected(),
        )
        self.exercise("overrides", case)

    def test_microservice(self) -> None:
        case = Case(
            "web",
            self.path("deployments", "web"),
            ("default: 2", "default: 1"),
            lambda live: live["spec"]["replicas"] == 1,
            self.connection(),
        )
        self.exercise("microservice", case)

    def test_api_mapping(self) -> None:
        case = Case(
            "quota",
            self.path("resourcequotas", "mapped"),
            ('pods: "50"', 'pods: "60"'),
            lambda live: live["spec"]["hard"] == {"pods": "60"},
            self.connected(),
        )
        self.exercise("api-mapping", case)

    def test_crd(self) -> None:
        group = unique("backups") + ".example.com"
        case = Case(
            "backups",
            f"apis/{group}/v1/namespaces/{self.namespace}/backups/nightly",
            ("0 3 * * *", "0 4 * * *"),
            lambda live: live["spec"]["schedule"] == "0 4 * * *",
            self.connected(group=group),
            (path("customresourcedefinitions", f"backups.{group}"),),
        )
        self.exercise("crd", case)

    def test_storage(self) -> None:
        name = unique("storage")
        case = Case(
            "web",
            self.path("pods", "storage"),
            ("nginx:stable", "nginx:mainline"),
            lambda live: live["spec"]["containers"][0]["image"] == "nginx:mainline",
            self.connected(name=name),
            (path("storageclasses", name), path("persistentvolumes", name)),
        )
        self.exercise("storage", case)

    def test_kubeconfig_auth(self) -> None:
        case = Case(
            "web",
            self.path("pods", "kubeconfig-auth"),
            ("nginx:stable", "nginx:mainline"),
            lambda live: live["spec"]["containers"][0]["image"] == "nginx:mainline",
        )
        self.exercise("kubeconfig-auth", case)

    def test_token_auth(self) -> None:
        case = Case(
            "settings",
            self.path("configmaps", "token-auth"),
            ("connected_with: a token", "now: changed"),
            lambda live: live["data"] == {"now": "changed"},
        )
        self.exercise("token-auth", case)

    def test_a_node_that_names_no_cluster_is_refused(self) -> None:
        (self.scratch / ".kube").mkdir()
        (self.scratch / ".kube/config").write_text(self.cluster.kubeconfig, encoding="utf-8")
        outcome = self.deployment(EXAMPLES / "hello-world/blueprint.yaml").attempt("install")
        self.assertIsNotNone(outcome.error)
        self.assertRegex(outcome.log, "Task failed .* -> .*client_config")
        self.assertEqual(self.contents(), {})

    def connected(self, **inputs: Any) -> dict[str, Any]:
        return {"client_config": self.connection(), **inputs}

    def exercise(self, example: str, case: Case) -> None:
        folder = shutil.copytree(EXAMPLES / example, self.scratch / example)
        shop = self.deployment(folder / "blueprint.yaml", **case.inputs)
        shop.secrets = {
            "kubeconfig": self.cluster.kubeconfig,
            "kubernetes_host": self.cluster.server,
            "kubernetes_token": self.cluster.token,
            "kubernetes_ca": self.cluster.ca,
        }
        installed = shop.run("install")
        self.assertTrue(installed.outputs and all(installed.outputs.values()), installed.outputs)
        self.assertNotIn(self.cluster.token, repr(installed))
        self.assertTrue(shop.run("check_status").check(case.node, "status")["ok"])
        self.assertEqual(shop.drifted(), {})

        self.check_update(shop, case)
        self.check_heal(shop, case)
        self.check_update_resource_definition(shop, case)

        self.assertTrue(all(self.cluster.uid(where) for where in case.cluster_wide))
        shop.run("uninstall")
        self.assert_left({})
        self.assertFalse(any(self.cluster.uid(where) for where in (case.where, *case.cluster_wide)))

    def check_update(self, shop: Deployment, case: Case) -> None:
        uid = self.cluster.uid(case.where)
        self.assertFalse(case.updated(self.cluster.get(case.where)))
        for file in shop.blueprint.parent.glob("*.yaml"):
            file.write_text(file.read_text(encoding="utf-8").replace(*case.edit), encoding="utf-8")
        outcome = shop.run("update")
        self.assertEqual(outcome.ran("update"), {case.node}, outcome.log)
        self.assertEqual(outcome.ran("delete"), set(), outcome.log)
        self.assertTrue(case.updated(self.cluster.get(case.where)))
        self.assertEqual(self.cluster.uid(case.where), uid)

    def check_heal(self, shop: Deployment, case: Case) -> None:
        self.cluster.delete(case.where)
        self.assertEqual(set(shop.drifted()), {case.node})
        unhealthy = shop.attempt("check_status")
        self.assertIsNotNone(unhealthy.error)
        self.assertFalse(unhealthy.check(case.node, "status")["ok"])
        self.assertIsNone(self.cluster.get(case.where))

        outcome = shop.run("heal")
        self.assertEqual(outcome.ran("heal"), {case.node}, outcome.log)
        self.assertEqual(outcome.ran("delete"), set(), outcome.log)
        self.assertTrue(case.updated(self.cluster.get(case.where)))
        self.assertEqual(shop.drifted(), {})

    def check_update_resource_definition(self, shop: Deployment, case: Case) -> None:
        live = self.cluster.get(case.where)
        for form, encode in (("map", dict), ("json", json.dumps)):
            metadata = {"name": live["metadata"]["name"], "labels": {"given-as": form}}
            shop.run(
                "update_resource_definition",
                node_instance_id=shop.instance_id(case.node),
                resource_definition_changes=encode({"kind": live["kind"], "metadata": metadata}),
            )
            changed = self.cluster.get(case.where)
            self.assertEqual(changed["metadata"]["labels"]["given-as"], form)
            self.assertEqual(changed["metadata"]["uid"], live["metadata"]["uid"])
            self.assertTrue(case.updated(changed))
