"""The kube_* workflows, and their tasks on a real cluster."""

import re
import unittest
import uuid
from pathlib import Path
from typing import Any
from unittest import mock

import cluster
from doubles import Context, NonRecoverableError

from cloudify_kubernetes import params, tasks, workflows

_RUN = "cloudify.interfaces.kubernetes.kube_run"
_DELETE = "cloudify.interfaces.lifecycle.delete"


def master() -> Context:
    name = "n" + uuid.uuid4().hex[:10]
    return Context(name, "cloudify.kubernetes.nodes.Master", cluster.connection())


class Tasks(unittest.TestCase):
    def test_what_is_run_and_exposed_goes_with_the_master(self) -> None:
        ctx = master()
        named = {"name": ctx.node.id, "namespace": cluster.NAMESPACE}
        ctx.run(tasks.kube_run, image="nginx", port=80, replicas=0, overrides="", **named)
        ctx.run(tasks.kube_expose, resource="deployment", port=81, target_port=80, **named)
        ports = cluster.request(ctx, plural="services")["spec"]["ports"]
        self.assertEqual(ports, [{"port": 81, "targetPort": 80, "protocol": "TCP"}])
        self.assertEqual(len(ctx.instance.stored["kubernetes"]), 2)
        ctx.run(tasks.kube_stop, resource="deployment", **named)
        ctx.run(tasks.master_keep)
        self.assertEqual(len(ctx.instance.stored["kubernetes"]), 1)
        ctx.run(tasks.master_delete)
        self.assertIsNone(cluster.request(ctx, plural="services"))
        self.assertEqual(ctx.instance.stored, {})

    def test_an_idle_master_is_not_even_read(self) -> None:
        with mock.patch.object(params, "build") as build:
            master().run(tasks.master_delete)
        build.assert_not_called()

    def test_every_declared_parameter_is_known_and_no_other(self) -> None:
        text = (Path(__file__).resolve().parents[2] / "plugin.yaml").read_text()
        for verb in ("kube_run", "kube_expose", "kube_stop"):
            block = re.findall(rf"^  {verb}:\n((?:    .*\n)+)", text, re.MULTILINE)[0]
            blank = dict.fromkeys(re.findall(r"^      (\w+):", block, re.MULTILINE), "")
            with self.assertRaisesRegex(NonRecoverableError, "is required"):
                master().run(getattr(tasks, verb), **blank)
        with self.assertRaisesRegex(NonRecoverableError, "no parameter.*dry_run"):
            master().run(tasks.kube_delete, resource="cm", name="a", dryrun=True)


class Workflows(unittest.TestCase):
    def context(self, *names: str, state: str = "started") -> Any:
        mapped = {_RUN: "kube_run", _DELETE: "master_delete"}
        instance = mock.Mock(id="master_1", node_id="master", state=state)
        instance.node.operations = {
            name: {"operation": "cloudify_kubernetes.tasks." + mapped[name]} for name in names
        }
        return mock.Mock(node_instances=[instance])

    def test_parameters_reach_the_master_untouched(self) -> None:
        ctx = self.context(_RUN, _DELETE)
        workflows.kube_run(master="master", name="web", port=-1, ctx=ctx)
        ctx.node_instances[0].execute_operation.assert_called_once_with(
            _RUN, kwargs={"name": "web", "port": -1}, allow_kwargs_override=True
        )

    def test_refusals(self) -> None:
        for message, ctx in {
            "must name a Master": self.context(),
            "uninstall would leave": self.context(_RUN),
            "install it first": self.context(_RUN, _DELETE, state="deleted"),
        }.items():
            with self.assertRaisesRegex(NonRecoverableError, message):
                workflows.kube_run(master="master", ctx=ctx)
