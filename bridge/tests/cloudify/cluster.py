"""An independent view of the sandbox, and a relay to it that can be cut."""

from __future__ import annotations

import base64
import contextlib
import select
import socket
import socketserver
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import yaml

from material import place

_APIS = {
    "api/v1": "configmaps secrets services serviceaccounts pods persistentvolumeclaims "
    "resourcequotas namespaces persistentvolumes",
    "apis/apps/v1": "deployments replicasets statefulsets",
    "apis/batch/v1": "jobs",
    "apis/rbac.authorization.k8s.io/v1": "roles clusterrolebindings",
    "apis/coordination.k8s.io/v1": "leases",
    "apis/storage.k8s.io/v1": "storageclasses",
    "apis/apiextensions.k8s.io/v1": "customresourcedefinitions",
}
_API_OF = {plural: api for api, plurals in _APIS.items() for plural in plurals.split()}
_CLUSTER_WIDE = {
    "namespaces",
    "persistentvolumes",
    "storageclasses",
    "customresourcedefinitions",
    "clusterrolebindings",
}
_MADE_BY_KUBERNETES = {"serviceaccounts/default", "configmaps/kube-root-ca.crt"}


def unique(prefix: str) -> str:
    """Return a name that no other test uses."""
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def path(plural: str, name: str = "", namespace: str = "") -> str:
    """Return the API path of a built-in object, or of its collection."""
    scope = f"namespaces/{namespace}" if namespace else ""
    return "/".join(part for part in (_API_OF[plural], scope, plural, name) if part)


def eventually(condition: Callable[[], object], what: Callable[[], str]) -> None:
    """Wait for one of Kubernetes's controllers."""
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(what())
        time.sleep(0.2)


class Cluster:
    """The sandbox's API server, as its administrator."""

    def __init__(self, scratch: Path) -> None:
        self.kubeconfig = (place("CFY_KUBE_SANDBOX") / "kubeconfig").read_text(encoding="utf-8")
        config = yaml.safe_load(self.kubeconfig)
        self.server: str = config["clusters"][0]["cluster"]["server"]
        self.ca: str = config["clusters"][0]["cluster"]["certificate-authority-data"]
        self.token: str = config["users"][0]["user"]["token"]
        (scratch / "ca.pem").write_bytes(base64.b64decode(self.ca))
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = str(scratch / "ca.pem")
        self.session.headers["Authorization"] = f"Bearer {self.token}"

    def call(self, method: str, where: str, body: Any = None) -> Any:
        """Make one request as another client would. A missing object gives None."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": media, "User-Agent": "someone-else"}
        url = f"{self.server}/{where}"
        response = self.session.request(method, url, json=body, headers=headers, timeout=60)
        if response.status_code == 404 and method in ("GET", "DELETE"):
            return None
        response.raise_for_status()
        return response.json()

    def get(self, where: str) -> Any:
        """Return an object, or None."""
        return self.call("GET", where)

    def uid(self, where: str) -> str | None:
        """Return an object's UID, marked if its deletion has begun, or None."""
        found = self.get(where)
        return _identity(found) if found else None

    def delete(self, where: str) -> None:
        """Delete an object and wait until it is gone."""
        self.call("DELETE", where)
        eventually(lambda: self.get(where) is None, lambda: f"{where} is still there")

    def contents(self, namespace: str) -> dict[str, str]:
        """Return the UID of each object in a namespace, by plural/name."""
        return {
            key: _identity(item)
            for plural in _API_OF.keys() - _CLUSTER_WIDE
            for item in self.get(path(plural, namespace=namespace))["items"]
            if (key := f"{plural}/{item['metadata']['name']}") not in _MADE_BY_KUBERNETES
        }


def _identity(item: dict[str, Any]) -> str:
    metadata = item["metadata"]
    return metadata["uid"] + (" (being deleted)" if "deletionTimestamp" in metadata else "")


class Relay(socketserver.ThreadingTCPServer):
    """A loopback relay to the sandbox. While `cut` is true it drops new connections."""

    daemon_threads = True

    def __init__(self, server: str) -> None:
        super().__init__(("127.0.0.1", 0), _Forward)
        self.upstream = (urlsplit(server).hostname, urlsplit(server).port)
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self.cut = False
        self.dropped = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self) -> None:
        """Stop listening."""
        self.shutdown()
        self.server_close()


class _Forward(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        if self.server.cut:
            self.server.dropped += 1
            return
        with socket.create_connection(self.server.upstream) as far, contextlib.suppress(OSError):
            peers = {self.request: far, far: self.request}
            while True:
                for source in select.select(list(peers), [], [])[0]:
                    data = source.recv(65536)
                    if not data:
                        return
                    peers[source].sendall(data)
