"""A resource_path that names a folder, on a manager and in the local engine."""

import tempfile
import unittest
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import cluster
from doubles import Context, HttpException, NonRecoverableError, RecoverableError

from cloudify_kubernetes import folders, tasks


def folder_node() -> Context:
    ctx = cluster.node("FileDefinedResource", file={"resource_path": "k8s"})
    ctx.blueprint = SimpleNamespace(id="plan")
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + ctx.node.id + "}\n"
    ctx.files["k8s/a.yaml"] = text.encode()
    return ctx


def index(**behaviour: Any) -> Any:
    name = "get_resource_directory_index"
    return mock.patch.object(folders.manager, name, create=True, **behaviour)


class Folders(unittest.TestCase):
    def test_a_manager_lists_a_folder(self) -> None:
        ctx = folder_node()
        with index(side_effect=HttpException(503, "busy")), self.assertRaises(RecoverableError):
            ctx.run(tasks.file_resource_create)
        with index(return_value=["notes.txt", "a.yaml"]) as asked:
            ctx.run(tasks.file_resource_create)
        asked.assert_called_once_with("plan", "shop", "default_tenant", "k8s/")
        self.assertEqual(list(ctx.instance.stored["kubernetes"]), ["k8s/a.yaml"])
        self.assertIsNotNone(cluster.request(ctx))

    def test_an_older_cloudify_is_named_as_the_cause(self) -> None:
        with self.assertRaisesRegex(NonRecoverableError, "this Cloudify cannot list folders"):
            folder_node().run(tasks.file_resource_create)

    def test_the_local_engine_has_the_folder_on_disk(self) -> None:
        with tempfile.TemporaryDirectory() as top:
            Path(top, "k8s/sub").mkdir(parents=True)
            Path(top, "k8s/sub/a.yaml").touch()
            storage = SimpleNamespace(get_blueprint=lambda: {"resources": top})
            ctx = SimpleNamespace(_endpoint=SimpleNamespace(storage=storage))
            self.assertEqual(folders.files_in(ctx, "k8s"), ["sub/a.yaml"])
            with self.assertRaises(FileNotFoundError):
                folders.files_in(ctx, "absent")
