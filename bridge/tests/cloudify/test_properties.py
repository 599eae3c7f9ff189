"""The runner sends each instance the properties that Cloudify's parser evaluates."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
import unittest
from pathlib import Path
from typing import Any

from evaluation import Case, CloudifyDeployment, by_runner, parse, recorder
from harness import BLUEPRINTS
from material import EXAMPLES, place

HELLO_WORLD = "kubernetes/plugin-examples/hello-world"
# The runner checks how these inputs are spelt. Nothing fetches them.
ADDRESSES = {"url": "https://127.0.0.1:1/shop.yaml", "repository": "https://127.0.0.1:1/shop.git"}


def placeholder(name: str, declared: dict[str, Any]) -> Any:
    if declared.get("type") == "dict":
        return {"given": name}
    return ADDRESSES.get(name, f"input-{name}")


def completed(blueprint: Path) -> Case:
    """Give a value to each secret, and to each input that has no default."""
    names = re.findall(r"get_secret: *([\w-]+)", blueprint.read_text(encoding="utf-8"))
    inputs = {
        name: placeholder(name, declared)
        for name, declared in parse(blueprint)["inputs"].items()
        if "default" not in declared
    }
    return Case("compared", blueprint, inputs, {name: f"secret-{name}" for name in names})


def as_text(value: Any) -> str:
    """Compare as JSON, since Python holds 1, 1.0 and True equal."""
    return json.dumps(json.loads(json.dumps(value)), indent=1, sort_keys=True)


class PropertiesTest(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        recorder()

    def test_our_examples(self) -> None:
        self.compare_each(sorted(EXAMPLES.rglob("blueprint.yaml")))

    def test_the_python_plugins_examples(self) -> None:
        files = sorted((place("CLOUDIFY_PYTHON_PLUGIN") / "examples").glob("*.yaml"))
        self.compare_each([f for f in files if b"tosca_definitions_version" in f.read_bytes()])

    def test_the_communitys_hello_world(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "hello-world"
        shutil.copytree(place("CLOUDIFY_BLUEPRINT_EXAMPLES") / HELLO_WORLD, folder)
        # As published, it names a file that it does not have.
        blueprint = folder / "blueprint.yaml"
        blueprint.write_bytes(blueprint.read_bytes().replace(b"k8s-resources.", b"resources."))
        self.compare_each([blueprint])

    def test_the_whole_language(self) -> None:
        platform = Case("platform", BLUEPRINTS / "everything/platform.yaml")
        secrets = {"plain": "0644", "nested": '{"db": {"ports": [5432, 1.0, null]}}'}
        given = {"name": "Given-Name", "size": {"limits": {"cpu": 0.5}}, "enabled": False}
        for inputs in ({}, given):
            with self.subTest(inputs), tempfile.TemporaryDirectory() as folder:
                case = Case("shop", BLUEPRINTS / "everything/blueprint.yaml", inputs, secrets)
                by_runner(platform, Path(folder))
                self.compare(case, Path(folder), CloudifyDeployment(platform))

    def compare_each(self, blueprints: list[Path]) -> None:
        self.assertTrue(blueprints)
        for blueprint in blueprints:
            with self.subTest(str(blueprint)), tempfile.TemporaryDirectory() as folder:
                self.compare(completed(blueprint), Path(folder))

    def compare(self, case: Case, folder: Path, *others: CloudifyDeployment) -> None:
        # Cloudify goes first: it fails on an import that the runner would fetch.
        cloudify = CloudifyDeployment(case, others)
        ours = sorted(by_runner(case, folder), key=lambda each: each["node"])
        theirs = sorted(cloudify.instances, key=lambda each: each["node_id"])
        self.assertEqual([each["node"] for each in ours], [each["node_id"] for each in theirs])
        pairs = list(zip(ours, theirs, strict=True))
        sent, evaluated = {}, {}
        for our, their in pairs:
            if our["properties"] is not None or cloudify.acts(our["node"]):
                sent[our["id"]] = our["properties"]
                evaluated[our["id"]] = cloudify.properties(their)
        self.assertTrue(sent)
        # Cloudify's instance ids are random.
        text = json.dumps(evaluated)
        for our, their in pairs:
            text = text.replace(their["id"], our["id"])
        self.assertEqual(as_text(sent), as_text(json.loads(text)))
