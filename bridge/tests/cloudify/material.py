"""Where the bundle and Cloudify's own sources are, as the environment says."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[3] / "examples"

_MEANINGS = {
    "CFY_KUBE_BUNDLE": "the zip that `make dist` built for this machine",
    "CFY_KUBE_SANDBOX": "a running sandbox's folder; `make test-cloudify` sets it",
    "CLOUDIFY_BLUEPRINT_EXAMPLES": "a checkout of cloudify-community/blueprint-examples",
    "CLOUDIFY_MANAGER_SOURCE": "a checkout of cloudify-cosmo/cloudify-manager",
    "CLOUDIFY_PYTHON_PLUGIN": "a checkout of cloudify-cosmo/cloudify-kubernetes-plugin",
}


def place(variable: str) -> Path:
    """Return the existing path that an environment variable names."""
    value = os.environ.get(variable, "")
    if not value or not Path(value).exists():
        raise RuntimeError(
            f"{variable} is {value!r}: set it to {_MEANINGS[variable]} "
            "(see bridge/tests/cloudify/README.md)"
        )
    return Path(value).resolve()


@dataclass(frozen=True)
class Plugin:
    """One implementation of the package cloudify_kubernetes."""

    code: Path
    yaml_folder: Path


def python_plugin() -> Plugin:
    """Return the plugin that ours replaces."""
    checkout = place("CLOUDIFY_PYTHON_PLUGIN")
    return Plugin(code=checkout, yaml_folder=checkout)


@functools.cache
def unpacked_bundle() -> Path:
    """Return a temporary folder that holds the bundle's files, and in helm/ the Helm bundle's."""
    folder = Path(tempfile.mkdtemp(prefix="bundle-"))
    atexit.register(shutil.rmtree, folder)
    shutil.unpack_archive(place("CFY_KUBE_BUNDLE"), folder / "bundle", "zip")
    platform = "-".join(place("CFY_KUBE_BUNDLE").name.split("-")[-2:])
    (helm,) = place("CFY_KUBE_BUNDLE").parent.glob(f"cloudify-helm-plugin-*-{platform}")
    shutil.unpack_archive(helm, folder / "bundle/helm", "zip")
    return folder / "bundle"


def wagon_file() -> Path:
    """Return the bundle's only wagon."""
    (wagon,) = unpacked_bundle().glob("*.wgn")
    return wagon


@functools.cache
def our_plugin() -> Plugin:
    """Install both bundles' wheels with offline pip, as a manager does."""
    folder = unpacked_bundle().parent
    archive_format = "zip" if zipfile.is_zipfile(wagon_file()) else "gztar"
    shutil.unpack_archive(wagon_file(), folder / "wagon", archive_format)
    (helm,) = unpacked_bundle().glob("helm/*.wgn")
    shutil.unpack_archive(helm, folder / "wagon", "zip")
    links = [f"--find-links={wheels}" for wheels in (folder / "wagon").glob("*/wheels")]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index"]
    places = [*links, "--target", str(folder / "site")]
    packages = ["cloudify-kubernetes-plugin==3.0.0", "cloudify-helm-plugin==1.0.0"]
    subprocess.run([*pip, *places, *packages], check=True)
    return Plugin(code=folder / "site", yaml_folder=unpacked_bundle())
