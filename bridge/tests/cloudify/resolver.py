"""Serves a blueprint's imports from local files. It never opens a URL."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.request import url2pathname

from dsl_parser.import_resolver.abstract_import_resolver import AbstractImportResolver

from material import place


class LocalResolver(AbstractImportResolver):
    """Resolves Cloudify's types, the two plugins and plain files."""

    def __init__(self, yaml_folder: Path) -> None:
        self._yaml_folder = yaml_folder
        self._types = place("CLOUDIFY_MANAGER_SOURCE") / "resources/rest-service/cloudify/types"

    def resolve(self, import_url: str) -> str:
        return self.fetch_import(import_url)

    def fetch_import(self, import_url: str, dsl_version: str = "1_3", **_: object) -> str:
        return self._locate(import_url, dsl_version).read_text(encoding="utf-8")

    def retrieve_plugin(self, import_url: str, **_: object) -> None:
        return None

    def _locate(self, url: str, dsl_version: str) -> Path:
        old_plugin = re.fullmatch(r"https?://.*/spec/kubernetes-plugin/[\d.]+/plugin\.yaml", url)
        if old_plugin or url.partition("?")[0] == "plugin:cloudify-kubernetes-plugin":
            return _for_version(self._yaml_folder, "plugin", dsl_version)
        if url.partition("?")[0] == "plugin:cloudify-helm-plugin":
            return _for_version(self._yaml_folder / "helm", "plugin", dsl_version)
        if url.startswith("resource:cloudify/types/"):
            return self._types / url.rpartition("/")[2]
        published = re.fullmatch(r"https?://.*/spec/cloudify/([\d.]+)/types\.yaml", url)
        if published:
            # Not every release is cached; the next one stands in. plugin.yaml needs
            # SharedResource, which came with 5.0.
            cached = sorted(self._types.glob("cache/*/types.yaml"))
            later = (file for file in cached if file.parent.name >= max(published[1], "5"))
            return next(later, _for_version(self._types, "types", dsl_version))
        if url.startswith("file:"):
            return Path(url2pathname(url[len("file:") :]))
        raise LookupError(f"no local file for the import {url}")


def _for_version(folder: Path, stem: str, dsl_version: str) -> Path:
    """Choose as a manager does: this version, else the highest lower one, else the plain file."""
    newest = f"{stem}_{dsl_version}.yaml"
    suitable = [path for path in folder.glob(f"{stem}_1_*.yaml") if path.name <= newest]
    return max(suitable, default=folder / f"{stem}.yaml")
