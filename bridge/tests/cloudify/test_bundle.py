"""Cloudify's parser and the wagon tool read the bundle."""

from __future__ import annotations

import functools
import importlib
import os
import sys
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import wagon
import yaml
from dsl_parser import parser

from material import our_plugin, python_plugin, unpacked_bundle, wagon_file
from resolver import LocalResolver

VERSIONS = ("1_3", "1_4", "1_5")


@functools.cache
def parse_every_type(yaml_folder: Path, version: str) -> Any:
    """Parse a blueprint with one node of each of the Python plugin's types."""
    theirs = yaml.safe_load((python_plugin().code / "plugin_1_5.yaml").read_text("utf-8"))
    blueprint = {
        "tosca_definitions_version": f"cloudify_dsl_{version}",
        "imports": ["cloudify/types/types.yaml", "plugin:cloudify-kubernetes-plugin"],
        "node_templates": {name: _template(name) for name in theirs["node_types"]},
    }
    return parser.parse(yaml.safe_dump(blueprint), resolver=LocalResolver(yaml_folder))


def _template(type_name: str) -> dict[str, Any]:
    entry = {"api": "a", "method": "m"}
    required = {
        "MultipleFileDefinedResources": {"files": []},
        "SharedCluster": {"resource_config": {"deployment": {"id": "cluster"}}},
        "CustomObject": {"options": {"group": "g", "plural": "p", "version": "v"}},
        "CustomBlueprintDefinedResource": {
            "api_mapping": {verb: dict(entry) for verb in ("create", "read", "update", "delete")}
        },
    }
    return {"type": type_name, "properties": required.get(type_name.rpartition(".")[2], {})}


def _tasks(plan: Any) -> set[str]:
    mapped = [*plan["workflows"].values()]
    for node in plan["nodes"]:
        mapped.extend(node["operations"].values())
    return {each["operation"] for each in mapped if each["plugin"] == "kubernetes"}


class ParserTest(unittest.TestCase):
    maxDiff = None

    def test_every_type_keeps_its_defaults_under_each_dsl_version(self) -> None:
        for version in VERSIONS:
            theirs = parse_every_type(python_plugin().yaml_folder, version)["nodes"]
            ours = {n["id"]: n for n in parse_every_type(unpacked_bundle(), version)["nodes"]}
            for node in theirs:
                with self.subTest(version=version, type=node["id"]):
                    # Our definition has no data type, so that it can be text.
                    # The executable supplies that type's defaults.
                    defaults = {k: v for k, v in node["properties"].items() if k != "definition"}
                    self.assert_holds(ours[node["id"]]["properties"], defaults)
                    self.assertEqual(ours[node["id"]]["type_hierarchy"], node["type_hierarchy"])

    def test_the_wheel_has_every_task_that_either_plugin_maps(self) -> None:
        tasks = set()
        for folder in (python_plugin().yaml_folder, unpacked_bundle()):
            tasks |= _tasks(parse_every_type(folder, "1_5"))
        self.assertIn("cloudify_kubernetes.workflows.update_resource_definition", tasks)
        with mock.patch.object(sys, "path", [str(our_plugin().code), *sys.path]):
            for task in sorted(tasks):
                with self.subTest(task):
                    module, _, name = task.rpartition(".")
                    self.assertTrue(callable(getattr(importlib.import_module(module), name)))

    def test_the_python_plugins_examples_parse(self) -> None:
        files = sorted((python_plugin().code / "examples").glob("*.yaml"))
        blueprints = [f for f in files if "tosca_definitions_version" in f.read_text("utf-8")]
        self.assertTrue(blueprints)
        resolver = LocalResolver(unpacked_bundle())
        for file in blueprints:
            for version in VERSIONS:
                with self.subTest(file=file.name, version=version):
                    text = file.read_text("utf-8").replace("dsl_1_3", f"dsl_{version}")
                    plan = parser.parse(text, resolver=resolver, dsl_location=file.as_uri())
                    plugins = plan["deployment_plugins_to_install"]
                    packages = {(p["package_name"], p["package_version"]) for p in plugins}
                    self.assertIn(("cloudify-kubernetes-plugin", "3.0.0"), packages)

    def assert_holds(self, ours: Any, theirs: Any) -> None:
        if isinstance(theirs, dict):
            for key, value in theirs.items():
                self.assertIn(key, ours)
                self.assert_holds(ours[key], value)
        else:
            self.assertEqual(ours, theirs)


class WagonTest(unittest.TestCase):
    def test_wagon_reads_the_metadata(self) -> None:
        metadata = wagon.show(str(wagon_file()))
        self.assertEqual(metadata["package_name"], "cloudify-kubernetes-plugin")
        self.assertEqual(metadata["package_version"], "3.0.0")
        self.assertEqual(metadata["archive_name"], wagon_file().name)

    def test_wagon_validates_and_installs_it(self) -> None:
        self.assertEqual(wagon.validate(str(wagon_file())), [])

    def test_pip_keeps_the_run_bit(self) -> None:
        executable = our_plugin().code / "cloudify_kubernetes/bin/cfy-kube"
        self.assertTrue(os.access(executable, os.X_OK))
