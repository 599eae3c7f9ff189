"""What cloudify_helm asks of the executable. The engine's tests run it on a cluster."""

import re
import unittest
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

from doubles import Context, NonRecoverableError

import cloudify
from cloudify_helm import releases, tasks, workflows
from cloudify_kubernetes import process

LIFECYCLE = "cloudify.interfaces.lifecycle."
LOGIN = {"name": "password", "value": "open-sesame"}
PLACE = {"name": "namespace", "value": "shop"}


def stored_node(name: str, kind: str, task: str, flags: Any) -> Any:
    start = {"operation": "cloudify_helm.tasks." + task, "inputs": {"flags": flags}}
    return {
        "id": name,
        "type": kind,
        "type_hierarchy": [kind],
        "properties": {"resource_config": {"name": name, "flags": []}},
        "operations": {LIFECYCLE + "start": start},
    }


class Tasks(unittest.TestCase):
    def setUp(self) -> None:
        nodes = {
            "web": stored_node("web", releases.RELEASE, "install_release", [PLACE]),
            "repo": stored_node("repo", releases.REPO, "add_repo", [LOGIN]),
        }
        self.ctx = Context("web", releases.RELEASE, nodes["web"]["properties"])
        self.ctx._endpoint = SimpleNamespace(get_node=mock.Mock(side_effect=nodes.get))
        client = mock.Mock()
        client.nodes.list.return_value = list(nodes.values())
        patcher = mock.patch.object(cloudify.manager, "get_rest_client", lambda: client)
        patcher.start()
        self.addCleanup(patcher.stop)

    def sent(self, task: Any, operation: str = "start", **inputs: Any) -> Any:
        self.ctx.operation.name = LIFECYCLE + operation
        reply = {"result": {"status": "done", "result": {"drift": False, "healthy": True}}}
        with mock.patch.object(process, "call", return_value=reply) as call:
            self.assertIsNone(self.ctx.run(task, **inputs))
        return call.call_args[0][:2]

    def test_mapped_names_exist_and_resume(self) -> None:
        text = (Path(__file__).resolve().parents[2] / "plugin-helm.yaml").read_text()
        mapped = re.findall(r"helm\.cloudify_helm\.(\w+)\.(\w+)", text)
        self.assertGreater(len(mapped), 20)
        for module, name in mapped:
            found = getattr({"tasks": tasks, "workflows": workflows}[module], name)
            self.assertTrue(found.resumable, name)

    def test_a_release_gets_a_repo_that_it_is_not_related_to(self) -> None:
        method, params = self.sent(tasks.install_release, flags=[PLACE])
        self.assertEqual((method, params["inputs"]), ("create", {"flags": [PLACE]}))
        (link,) = params["relationships"]
        config = link["target"]["node"]["properties"]["resource_config"]
        self.assertEqual(config, {"name": "repo", "flags": [LOGIN]})

    def test_uninstall_reads_no_repo(self) -> None:
        unreadable = SimpleNamespace(node=SimpleNamespace(id="repo"))
        self.ctx.instance.relationships = [SimpleNamespace(target=unreadable)]
        method, params = self.sent(tasks.uninstall_release, "delete")
        self.assertEqual((method, params["relationships"]), ("delete", []))
        self.ctx._endpoint.get_node.assert_not_called()

    def test_an_upgrade_keeps_the_installs_flags(self) -> None:
        method, params = self.sent(tasks.upgrade_release, flags=[{"name": "force"}])
        self.assertEqual((method, params["workflow_id"]), ("update", "upgrade_release"))
        self.assertEqual(params["inputs"], {"flags": [PLACE, {"name": "force"}]})

    def test_the_operation_decides_what_a_check_is(self) -> None:
        for task in (tasks.check_release_status, tasks.repo_list):
            for operation in ("check_status", "check_drift"):
                self.assertEqual(self.sent(task, operation)[0], operation)
            self.assertEqual(self.sent(task, "poststart")[0], "read")


class Workflows(unittest.TestCase):
    def context(self, *names: str) -> Any:
        instances = [mock.Mock(id=name + "_1", node_id=name) for name in names]
        for instance in instances:
            instance.node.type_hierarchy = [releases.RELEASE]
        return mock.Mock(node_instances=instances)

    def test_only_given_parameters_are_passed(self) -> None:
        ctx = self.context("web")
        workflows.upgrade_release("", "ours/web", [], [], "", ctx=ctx)
        ctx.node_instances[0].execute_operation.assert_called_once_with(
            "helm.upgrade_release", kwargs={"chart": "ours/web"}, allow_kwargs_override=True
        )

    def test_it_never_guesses_the_instance(self) -> None:
        with self.assertRaisesRegex(NonRecoverableError, "one of db_1, web_1"):
            workflows.upgrade_release(ctx=self.context("web", "db"))
        with self.assertRaisesRegex(NonRecoverableError, "no cloudify.nodes.helm.Repo named 'web'"):
            workflows.update_repositories("web", ctx=self.context("web"))
