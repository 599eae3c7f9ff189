"""Stands in for the `cloudify` package and its contexts. Import it first."""

import copy
import sys
import types
from types import SimpleNamespace
from typing import Any, Callable, Dict, List, Optional


class NonRecoverableError(Exception):
    pass


class RecoverableError(Exception):
    def __init__(self, message: str, retry_after: Optional[float] = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OperationRetry(Exception):
    """Not a RecoverableError here, so that no test takes one for the other."""

    retry_after: Optional[float] = None


class HttpException(NonRecoverableError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def _mark(func: Any = None, resumable: bool = False) -> Any:
    if func is None:
        return lambda later: _mark(later, resumable)
    func.resumable = resumable
    return func


def _make_or_get_graph(func: Callable) -> Callable:
    return lambda *args, name: func(*args)


for _name, _members in {
    "cloudify": {"ctx": None, "manager": SimpleNamespace(get_rest_client=None)},
    "cloudify.decorators": {"operation": _mark, "workflow": _mark},
    "cloudify.exceptions": {
        "NonRecoverableError": NonRecoverableError,
        "RecoverableError": RecoverableError,
    },
    "cloudify.workflows": {"ctx": None},
    "cloudify.workflows.tasks_graph": {"make_or_get_graph": _make_or_get_graph},
}.items():
    sys.modules[_name] = types.ModuleType(_name)
    vars(sys.modules[_name]).update(_members)


class Properties(dict):
    dirty = False


class Instance:
    """A node instance, whose stored properties have a version as on a manager."""

    def __init__(self, instance_id: str) -> None:
        self.id = instance_id
        self.relationships: List[Any] = []
        self.stored: Dict[str, Any] = {}
        self.version = 0
        self.conflicts = 0
        self.before_write: Callable[[], None] = lambda: None
        self.refresh()

    def refresh(self, force: bool = False) -> None:
        self.runtime_properties = Properties(copy.deepcopy(self.stored))
        self._seen = self.version

    def write_as_another(self, **values: Any) -> None:
        self.stored.update(values)
        self.version += 1

    def update(self, on_conflict: Optional[Callable] = None) -> None:
        local = dict(self.runtime_properties)
        while on_conflict or self.runtime_properties.dirty:
            if on_conflict:
                merged = on_conflict(local, self.runtime_properties)
                self.runtime_properties = Properties(merged)
                self.runtime_properties.dirty = True
            self.before_write()
            if self._seen == self.version:
                self.stored = copy.deepcopy(dict(self.runtime_properties))
                self.version += 1
                break
            if not on_conflict:
                raise HttpException(409, "conflict")
            self.conflicts += 1
            self.refresh()
        self.refresh()


class Context:
    """An operation's context, and the dispatcher that calls a task with it."""

    type = "node-instance"
    tenant_name = "default_tenant"
    workflow_id = "install"
    resume = False

    def __init__(self, name: str, node_type: str, properties: Dict[str, Any]) -> None:
        self.deployment = SimpleNamespace(id="shop")
        self.node = SimpleNamespace(
            id=name, type=node_type, type_hierarchy=[], properties=properties
        )
        self.instance = Instance(name + "_1")
        self.operation = SimpleNamespace(retry_number=0, retry=self._retry)
        self.files: Dict[str, Any] = {}
        self.logs: List[Any] = []
        self.logger = SimpleNamespace(
            **{
                level: lambda text, level=level: self.logs.append((level, text))
                for level in ("debug", "info", "warning", "error")
            }
        )
        self._asked: Optional[OperationRetry] = None

    def _retry(self, message: str, retry_after: Optional[float]) -> None:
        self._asked = OperationRetry(message)
        self._asked.retry_after = retry_after

    def get_resource(self, path: str) -> bytes:
        content = self.files.get(path, HttpException(404, "not found"))
        if isinstance(content, Exception):
            raise content
        return content

    def run(self, task: Callable, **inputs: Any) -> Any:
        self._asked = None
        self.instance.refresh()
        try:
            result = task(ctx=self, **inputs)
        finally:
            self.instance.update()
        if self._asked:
            raise self._asked
        return result
