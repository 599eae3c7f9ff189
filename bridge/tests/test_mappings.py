"""The names that plugin.yaml maps, and the workflow."""

import re
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

from doubles import NonRecoverableError

from cloudify_kubernetes import outcomes, tasks, workflows

_UPDATE = "cloudify.interfaces.lifecycle.update"


class Names(unittest.TestCase):
    def test_mapped_names_exist_and_resume(self) -> None:
        text = (Path(__file__).resolve().parents[2] / "plugin.yaml").read_text()
        mapped = re.findall(r"kubernetes\.cloudify_kubernetes\.([\w.]+)", text)
        self.assertGreater(len(mapped), 30)
        modules = {"tasks": tasks, "workflows": workflows}
        for path in [*mapped, "tasks.custom_resource_read", "tasks.custom_resource_update"]:
            module, name = path.split(".")
            self.assertTrue(getattr(modules[module], name).resumable, path)

    def test_a_tasks_ending_is_its_method(self) -> None:
        found = {n: t for n, t in vars(tasks).items() if hasattr(t, "resumable")}
        self.assertGreaterEqual(len(found), 28)
        ending = "(create|read|update|delete|heal|check_status|check_drift)$"
        del found["refresh_config"]
        # test_kube_workflows has these.
        found = {n: t for n, t in found.items() if not n.startswith(("kube_", "master_"))}
        for name, task in found.items():
            method = "check_status" if name == "get_token_status" else name.replace("_token", "")
            with mock.patch.object(outcomes, "perform") as perform:
                task(ctx="ctx")
            perform.assert_called_once_with("ctx", re.findall(ending, method)[0], {})


class Workflow(unittest.TestCase):
    def context(self, task: str) -> Any:
        instance = mock.Mock(id="web_1", node_id="web")
        instance.node.operations = {_UPDATE: {"operation": task}}
        return mock.Mock(node_instances=[instance], get_node_instance={"web_1": instance}.get)

    def test_changes_reach_the_update_operation_untouched(self) -> None:
        for changes in [{"spec": {"replicas": 2}}, "{'a': None}", "not: [even yaml"]:
            ctx = self.context("cloudify_kubernetes.tasks.resource_update")
            workflows.update_resource_definition("web_1", changes, ctx=ctx)
            execute = ctx.node_instances[0].execute_operation
            execute.assert_called_once_with(
                _UPDATE,
                kwargs={"resource_definition_changes": changes},
                allow_kwargs_override=True,
            )
            self.assertEqual(
                ctx.graph_mode().method_calls,
                [mock.call.add_task(execute.return_value), mock.call.execute()],
            )

    def test_unknown_instance(self) -> None:
        with self.assertRaisesRegex(NonRecoverableError, "no node instance 'web'.*web_1"):
            workflows.update_resource_definition("web", {}, ctx=self.context(""))

    def test_instance_without_an_update_task(self) -> None:
        for task in ["", "script_runner.tasks.run", "cloudify_kubernetes.tasks.resource_read"]:
            with self.assertRaisesRegex(NonRecoverableError, "does not map"):
                workflows.update_resource_definition("web_1", {}, ctx=self.context(task))
