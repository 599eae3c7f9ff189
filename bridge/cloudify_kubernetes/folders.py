"""Lists the files of a blueprint's folder."""

import os
from typing import Any, List

from cloudify import manager


class Unsupported(Exception):
    """This Cloudify has no way to list a folder."""


def files_in(ctx: Any, folder: str) -> List[str]:
    """Returns the files in a folder and its subfolders, as paths from that folder."""
    # The local engine has no download_directory, but keeps the blueprint on disk.
    storage: Any = getattr(getattr(ctx, "_endpoint", None), "storage", None)
    if hasattr(storage, "get_blueprint"):
        return _walk(os.path.join(storage.get_blueprint()["resources"], folder))
    index = getattr(manager, "get_resource_directory_index", None)
    if storage is not None or index is None:
        raise Unsupported
    # A manager answers with an index only for a path that ends in a slash.
    path = "" if folder == "." else folder + "/"
    return list(index(ctx.blueprint.id, ctx.deployment.id, ctx.tenant_name, path))


def _walk(top: str) -> List[str]:
    found = []
    # A subfolder that is passed over in silence would have its objects pruned.
    for parent, folders, names in os.walk(top, onerror=_raise):
        folders[:] = [name for name in folders if name != ".git"]
        found += [os.path.relpath(os.path.join(parent, name), top) for name in names]
    return [path.replace(os.sep, "/") for path in found]


def _raise(error: OSError) -> None:
    raise error
