"""A SharedCluster on a real cluster, and what it asks of a mock manager."""

import unittest
from types import SimpleNamespace
from typing import Any, List
from unittest import mock

import cluster
from doubles import Context, NonRecoverableError, OperationRetry, RecoverableError

from cloudify_kubernetes import params, shared, tasks, workflows

_LIFECYCLE = "cloudify.interfaces.lifecycle."
_LINK = "cloudify.relationships.kubernetes.connected_to_shared_cluster"


def shared_cluster() -> Context:
    ctx = cluster.node("SharedCluster", resource_config={"deployment": {"id": "eks"}})
    ctx.node.type_hierarchy = [ctx.node.type]
    return ctx


class Token(unittest.TestCase):
    def test_a_related_node_connects_with_it(self) -> None:
        ctx = shared_cluster()
        ctx.run(tasks.create_token)
        ctx.run(tasks.read_token)
        ctx.run(tasks.get_token_status)
        self.assertIsNone(ctx.run(tasks.token_check_drift))
        token = ctx.instance.stored["k8s-service-account-token"]

        user = cluster.config_map(a="1")
        del user.node.properties["client_config"]
        link = SimpleNamespace(type=_LINK, type_hierarchy=[_LINK], target=ctx)
        user.instance.relationships = [link]
        self.assertNotIn(cluster.TOKEN, str(params.build(user, {})))
        user.run(tasks.resource_create)
        self.assertIsNotNone(cluster.request(user))
        user.run(tasks.resource_delete)

        ctx.run(tasks.delete_token)
        self.assertEqual(ctx.instance.stored, {})
        self.assertNotIn(token, str(ctx.logs + user.logs))


class WithManager(unittest.TestCase):
    def setUp(self) -> None:
        self.client = mock.Mock()
        for patch in (
            mock.patch.object(shared.manager, "get_rest_client", lambda: self.client),
            mock.patch.object(params, "WAIT_SECONDS", 0),
        ):
            patch.start()
            self.addCleanup(patch.stop)


class RefreshConfig(WithManager):
    def setUp(self) -> None:
        super().setUp()
        self.ctx = shared_cluster()
        self.client.nodes.list.return_value = [
            {"id": "vpc", "type_hierarchy": ["cloudify.nodes.Root"]},
            {"id": "eks_cluster", "type_hierarchy": ["cloudify.nodes.aws.eks.Cluster", "own"]},
        ]
        self.client.executions.start.return_value = {"id": "e1"}

    def test_a_retry_follows_the_same_execution(self) -> None:
        self.client.executions.get.side_effect = [{"status": "queued"}, {"status": "terminated"}]
        with self.assertRaisesRegex(OperationRetry, "e1 of deployment 'eks' is queued"):
            self.ctx.run(tasks.refresh_config)
        self.ctx.operation.retry_number = 1
        self.ctx.run(tasks.refresh_config)
        self.client.executions.start.assert_called_once_with(
            deployment_id="eks",
            workflow_id="execute_operation",
            parameters={"operation": _LIFECYCLE + "poststart", "node_ids": ["eks_cluster"]},
            queue=True,
        )
        self.assertEqual(self.ctx.instance.stored, {})

    def test_a_failed_execution_is_final(self) -> None:
        self.client.executions.get.return_value = {"status": "failed"}
        with self.assertRaisesRegex(NonRecoverableError, "e1 .* ended as failed"):
            self.ctx.run(tasks.refresh_config)

    def test_a_managers_error_is_retried_without_its_text(self) -> None:
        self.client.nodes.list.side_effect = OSError("hunter2")
        with self.assertRaises(RecoverableError) as caught:
            self.ctx.run(tasks.refresh_config)
        self.assertNotIn("hunter2", str(caught.exception))
        self.assertIsNone(caught.exception.__context__)

    def test_nothing_starts_on_another_manager_or_without_a_cloud_cluster(self) -> None:
        self.ctx.node.properties["client"] = {"host": "other"}
        self.ctx.run(tasks.refresh_config)
        del self.ctx.node.properties["client"]
        self.client.nodes.list.return_value.pop()
        self.ctx.run(tasks.refresh_config)
        self.client.executions.start.assert_not_called()

    def test_no_deployment(self) -> None:
        del self.ctx.node.properties["resource_config"]
        with self.assertRaisesRegex(NonRecoverableError, "resource_config.deployment.id"):
            self.ctx.run(tasks.refresh_config)


class RefreshAndStoreToken(WithManager):
    def setUp(self) -> None:
        super().setUp()
        self.ran: List[str] = []
        names = ("eks", "account", "secret", "store")
        self.ctx = mock.Mock(node_instances=[self.instance(name) for name in names])
        found = {"details": {"file_content": {"token": "hunter2"}}}
        self.client.deployments.capabilities.get.return_value = {"capabilities": found}

    def instance(self, name: str) -> Any:
        instance = mock.Mock(id=name + "_1", node_id=name)
        mapped = ("create", "poststart", "update", "delete")
        instance.node.operations = {_LIFECYCLE + operation: {} for operation in mapped}
        instance.execute_operation = lambda full: self.ran.append(f"{name} {full.split('.')[-1]}")
        return instance

    def refresh(self, store: str = "store") -> None:
        workflows.refresh_and_store_token(
            ctx=self.ctx,
            kubernetes_cluster_node_instance_id="eks",
            deployment_capability_name="details",
            service_account_node_instance_id="account_1",
            secret_token_node_instance_id="secret",
            store_token_and_kubeconfig_id=store,
        )

    def test_order_even_if_the_secret_exists(self) -> None:
        conflict = Exception("hunter2")
        vars(conflict)["status_code"] = 409
        self.client.secrets.create.side_effect = conflict
        self.refresh()
        self.assertEqual(
            ", ".join(self.ran),
            "eks poststart, account update, account poststart, "
            "secret delete, secret create, store create",
        )
        create = self.client.secrets.create
        create.assert_called_once_with("kubernetes_config", '{"token": "hunter2"}')
        self.assertIn("it exists", str(self.ctx.logger.mock_calls))
        self.assertNotIn("hunter2", str(self.ctx.logger.mock_calls))

    def test_a_wrong_name_runs_nothing(self) -> None:
        with self.assertRaisesRegex(NonRecoverableError, "no node or node instance 'shop'"):
            self.refresh(store="shop")
        self.assertEqual(self.ran, [])
