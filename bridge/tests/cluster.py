"""The cluster that bridge_test.go provides, and nodes that use it."""

import json
import os
import ssl
import urllib.error
import urllib.request
import uuid
from typing import Any, Dict

from doubles import Context

HOST = os.environ["TEST_CLUSTER_HOST"]
TOKEN = os.environ["TEST_CLUSTER_TOKEN"]
CA = os.environ["TEST_CLUSTER_CA"]
NAMESPACE = os.environ["TEST_CLUSTER_NAMESPACE"]


def connection(host: str = HOST) -> Dict[str, Any]:
    options = {"host": host, "api_key": TOKEN, "ssl_ca_cert": CA}
    return {"configuration": {"api_options": options}}


def node(short_type: str, **properties: Any) -> Context:
    """Returns a node whose id is unique, and names its inline object."""
    name = "n" + uuid.uuid4().hex[:10]
    if "definition" in properties:
        properties["definition"].setdefault("metadata", {})["name"] = name
    properties.update(client_config=connection(), options={"namespace": NAMESPACE})
    return Context(name, "cloudify.kubernetes.resources." + short_type, properties)


def config_map(**data: Any) -> Context:
    return node("ConfigMap", definition={"data": data})


def request(ctx: Context, method: str = "GET", plural: str = "configmaps") -> Any:
    """Acts on the object named after a node. Returns None if it is absent."""
    url = f"{HOST}/api/v1/namespaces/{NAMESPACE}/{plural}/{ctx.node.id}"
    headers = {"Authorization": "Bearer " + TOKEN}
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}),
        urllib.request.HTTPSHandler(context=ssl.create_default_context(cadata=CA)),
    )
    try:
        call = urllib.request.Request(url, headers=headers, method=method)
        with opener.open(call) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        with error:
            if error.code == 404:
                return None
            raise
