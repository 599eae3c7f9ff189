"""Answers what the plugin asks and tells its host during a call."""

import base64
import contextlib
import time
from typing import Any, Callable, Optional

from . import folders
from .errors import Failure, describe
from .process import Message
from .state import State

TRANSIENT = -32001
_PERMANENT = -32002
_METHOD_NOT_FOUND = -32601

_LEVELS = ("debug", "info", "warning", "error")

# Each log line is a write to the manager's database.
_PROGRESS_SECONDS = 10


class Host:
    """The host's side of one call."""

    def __init__(self, ctx: Any, state: State, clock: Callable[[], float] = time.monotonic) -> None:
        self._ctx = ctx
        self._state = state
        self._clock = clock
        self._last_progress = ""
        self._next_progress = clock() + _PROGRESS_SECONDS

    def serve(self, message: Message) -> Optional[Message]:
        """Returns the answer to a request, and None for a notification."""
        method, params = message["method"], message.get("params") or {}
        if "id" not in message:
            # A lost log line is no reason to stop halfway through a change.
            with contextlib.suppress(Exception):
                self._relay(method, params)
            return None
        if method == "checkpoint":
            return self._checkpoint(params)
        if method == "get_resource":
            return self._get_resource(params["path"])
        if method == "list_resources":
            return self._list_resources(params["path"])
        return _error(_METHOD_NOT_FOUND, f"the bridge has no method {method}")

    def _relay(self, method: str, params: Message) -> None:
        text = params["message"]
        if method == "log":
            level = params["level"] if params["level"] in _LEVELS else "info"
            getattr(self._ctx.logger, level)(text)
        elif method == "progress" and text != self._last_progress:
            now = self._clock()
            if now >= self._next_progress:
                self._last_progress = text
                self._next_progress = now + _PROGRESS_SECONDS
                self._ctx.logger.info(text)

    def _checkpoint(self, params: Message) -> Message:
        try:
            self._state.store(params["runtime_properties"])
        except Failure as failure:
            return _error(TRANSIENT, str(failure))
        return {"result": {}}

    def _get_resource(self, path: str) -> Message:
        try:
            content = self._ctx.get_resource(path)
        except Exception as error:
            if _is_miss(error):
                return _error(_PERMANENT, "the blueprint has no such file")
            return _error(TRANSIENT, f"the download failed: {describe(error)}")
        if isinstance(content, str):
            content = content.encode("utf-8")
        return {"result": {"content_base64": base64.b64encode(content).decode("ascii")}}

    def _list_resources(self, path: str) -> Message:
        try:
            return {"result": {"paths": folders.files_in(self._ctx, path)}}
        except folders.Unsupported:
            return _error(_PERMANENT, "this Cloudify cannot list folders; name each file")
        except Exception as error:
            if _is_miss(error):
                return _error(_PERMANENT, "the blueprint has no such folder")
            return _error(TRANSIENT, f"the listing failed: {describe(error)}")


def _is_miss(error: Exception) -> bool:
    # The local engine opens a file; a manager raises an HttpException.
    missing = (FileNotFoundError, IsADirectoryError, NotADirectoryError)
    return isinstance(error, missing) or getattr(error, "code", None) == 404


def _error(code: int, message: str) -> Message:
    return {"error": {"code": code, "message": message}}
