"""Tasks, through the executable, on a real cluster."""

import datetime
import json
import os
import socket
import unittest
from types import SimpleNamespace
from unittest import mock

import cluster
from doubles import HttpException, NonRecoverableError, OperationRetry, RecoverableError

from cloudify_kubernetes import params, tasks


class Lifecycle(unittest.TestCase):
    def test_install_update_heal_uninstall(self) -> None:
        ctx = cluster.config_map(colour="green")
        ctx.instance.write_as_another(theirs=1)
        ctx.run(tasks.resource_create)
        ctx.run(tasks.resource_read)
        uid = cluster.request(ctx)["metadata"]["uid"]
        self.assertEqual(ctx.instance.stored["kubernetes"]["metadata"]["uid"], uid)
        self.assertTrue(any(ctx.node.id in text for _, text in ctx.logs))
        # A manager takes any result but None for drift.
        self.assertIsNone(ctx.run(tasks.resource_read_check_drift))
        ctx.run(tasks.resource_read_check_status)

        ctx.node.properties["definition"]["data"]["colour"] = "blue"
        line = f"update ConfigMap {cluster.NAMESPACE}/{ctx.node.id}: data.colour"
        drift = ctx.run(tasks.resource_read_check_drift)
        self.assertEqual(drift, {"drift": True, "changes": [line]})
        ctx.run(tasks.resource_update)
        self.assertEqual(cluster.request(ctx)["data"], {"colour": "blue"})

        cluster.request(ctx, "DELETE")
        with self.assertRaisesRegex(NonRecoverableError, "unhealthy.*" + ctx.node.id):
            ctx.run(tasks.resource_read_check_status)
        ctx.run(tasks.resource_heal)
        self.assertIsNotNone(cluster.request(ctx))

        ctx.run(tasks.resource_delete)
        self.assertIsNone(cluster.request(ctx))
        self.assertEqual(ctx.instance.stored, {"theirs": 1})

    def test_changes_select_update_resource_definition(self) -> None:
        ctx = cluster.config_map(a="1", b="2")
        ctx.run(tasks.resource_create)
        ctx.run(tasks.resource_update, resource_definition_changes="{'data': {'a': None}}")
        ctx.run(tasks.resource_update, resource_definition_changes={"data": {"c": "3"}})
        self.assertEqual(cluster.request(ctx)["data"], {"b": "2", "c": "3"})

    def test_additions_go_to_a_plain_update(self) -> None:
        ctx = cluster.config_map(a="1")
        ctx.run(tasks.resource_create)
        ctx.run(tasks.resource_update, definitions_additions={"data": {"b": "2"}})
        self.assertEqual(cluster.request(ctx)["data"], {"a": "1", "b": "2"})

    def test_template_values_arrive_exactly(self) -> None:
        values = {"z": 2**63 - 1, "a": datetime.date(2024, 2, 29), "m": "é"}
        file = {"resource_path": "m.yaml", "template_variables": {"v": values}}
        ctx = cluster.node("FileDefinedResource", file=file)
        ctx.files["m.yaml"] = (
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + ctx.node.id + "}\n"
            "data: {all: '{% for k in v %}{{ k }}={{ v[k] }} {% endfor %}'}\n"
        ).encode()
        ctx.run(tasks.file_resource_create)
        expected = "z=9223372036854775807 a=2024-02-29 m=é "
        self.assertEqual(cluster.request(ctx)["data"]["all"], expected)

    def test_master_gives_the_connection(self) -> None:
        ctx = cluster.config_map()
        del ctx.node.properties["client_config"]
        kind = "cloudify.nodes.kubernetes.Master"
        master = SimpleNamespace(
            id="m", type=kind, type_hierarchy=[kind], properties=cluster.connection()
        )
        # This target has no properties of either kind, so reading them would fail.
        other = SimpleNamespace(id="vm", type="Compute", type_hierarchy=["Compute"])
        for node, instance in [
            (master, SimpleNamespace(id="m_1", runtime_properties={})),
            (other, SimpleNamespace(id="vm_1")),
        ]:
            target = SimpleNamespace(node=node, instance=instance)
            ctx.instance.relationships.append(
                SimpleNamespace(type="uses", type_hierarchy=["uses"], target=target)
            )
        ctx.run(tasks.resource_create)
        self.assertIsNotNone(cluster.request(ctx))

    def test_unready_object_is_a_retry_with_its_state_stored(self) -> None:
        definition = {
            "metadata": {"annotations": {"sandbox.cfy-kube.io/simulate": "ignore"}},
            "spec": {"containers": [{"name": "c", "image": "nginx"}]},
        }
        ctx = cluster.node("Pod", definition=definition)
        with mock.patch.object(params, "WAIT_SECONDS", 0):
            self.assertRaisesRegex(OperationRetry, ctx.node.id, ctx.run, tasks.resource_create)
        uid = cluster.request(ctx, plural="pods")["metadata"]["uid"]
        self.assertIn(uid, json.dumps(ctx.instance.stored))


class Errors(unittest.TestCase):
    def test_ambient_credentials_are_not_used(self) -> None:
        ctx = cluster.config_map()
        del ctx.node.properties["client_config"]
        with mock.patch.dict(os.environ, KUBECONFIG=os.environ["TEST_CLUSTER_KUBECONFIG"]):
            self.assertRaises(NonRecoverableError, ctx.run, tasks.resource_create)
        self.assertIsNone(cluster.request(ctx))

    def test_refusal_is_final_except_in_a_drift_check(self) -> None:
        ctx = cluster.node("ConfigMap", definition={"immutable": True, "data": {"a": "1"}})
        ctx.run(tasks.resource_create)
        ctx.node.properties["definition"]["data"]["a"] = "2"
        self.assertRaises(NonRecoverableError, ctx.run, tasks.resource_update)
        ctx.node.properties["definition"] = "{"
        self.assertRaises(OperationRetry, ctx.run, tasks.resource_read_check_drift)

    def test_unreachable_cluster(self) -> None:
        ctx = cluster.config_map()
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            address = f"https://127.0.0.1:{closed.getsockname()[1]}"
            ctx.node.properties["client_config"] = cluster.connection(address)
            for task, expected in [
                (tasks.resource_create, RecoverableError),
                (tasks.resource_read_check_status, OperationRetry),
                (tasks.resource_read_check_drift, OperationRetry),
            ]:
                with self.subTest(task.__name__), self.assertRaises(expected) as caught:
                    ctx.run(task)
                self.assertNotIn(cluster.TOKEN, str(caught.exception))

    def test_only_a_missing_file_is_final(self) -> None:
        ctx = cluster.node("FileDefinedResource", file={"resource_path": "m.yaml"})
        for error, expected in [
            (HttpException(404, "hunter2"), NonRecoverableError),
            (FileNotFoundError("hunter2"), NonRecoverableError),
            (HttpException(503, "hunter2"), RecoverableError),
        ]:
            ctx.files["m.yaml"] = error
            with self.assertRaisesRegex(expected, "m.yaml") as caught:
                ctx.run(tasks.file_resource_create)
            self.assertNotIn("hunter2", str(caught.exception))


class Checkpoints(unittest.TestCase):
    def test_another_writers_keys_survive_a_conflict(self) -> None:
        ctx = cluster.config_map()
        ctx.instance.write_as_another(theirs="old")
        live_at_checkpoint = []

        def interfere() -> None:
            if not live_at_checkpoint:
                live_at_checkpoint.append(cluster.request(ctx))
                ctx.instance.write_as_another(theirs="new", added=True)

        ctx.instance.before_write = interfere
        ctx.run(tasks.resource_create)
        self.assertEqual(live_at_checkpoint, [None])
        self.assertEqual(ctx.instance.conflicts, 1)
        self.assertIn("kubernetes", ctx.instance.stored)
        self.assertEqual(ctx.instance.stored["theirs"], "new")
        self.assertTrue(ctx.instance.stored["added"])

    def test_nothing_is_created_without_a_checkpoint(self) -> None:
        ctx = cluster.config_map()
        ctx.instance.before_write = mock.Mock(side_effect=ConnectionError)
        self.assertRaises(RecoverableError, tasks.resource_create, ctx=ctx)
        self.assertIsNone(cluster.request(ctx))
