"""Runs a method, and reports its outcome by Cloudify's rules."""

import contextlib
import time
from typing import Any, Dict, List, Optional

from cloudify.exceptions import NonRecoverableError, RecoverableError

from . import params, process
from .errors import Failure, describe
from .host import TRANSIENT, Host
from .state import State

# A manager's default pause. Quicker attempts would soon use up its 60 retries.
_ATTEMPT_SECONDS = 15

_MAX_LINES = 20
_MAX_LINE_LENGTH = 300


class _Unfinished(Failure):
    """The plugin is still waiting, and asks to be called again."""


class _Refused(Failure):
    """The plugin itself answered with an error."""


def perform(
    ctx: Any, method: str, inputs: Dict[str, Any], build: params.Builder = params.build
) -> Any:
    """Returns what the task returns, or raises what it raises."""
    started = time.monotonic()
    try:
        return _verdict(method, _call(ctx, method, build(ctx, inputs)))
    except Failure as known:
        failure = known
    except Exception as error:
        failure = Failure(f"{method} failed: {describe(error)}", transient=True)

    # Outside the except clauses, so that no foreign error is chained as a cause.
    pause = _pause(failure.retry_after, time.monotonic() - started)
    if _is_retry(method, failure):
        if method in ("check_drift", "check_status"):
            _abandon_unsaved(ctx)
        ctx.operation.retry(message=str(failure), retry_after=pause)
        return None
    if failure.transient:
        raise RecoverableError(str(failure), retry_after=pause)
    raise NonRecoverableError(str(failure))


def _call(ctx: Any, method: str, request: Dict[str, Any]) -> Dict[str, Any]:
    instance = params.subject_of(ctx).instance
    state = State(instance, request["instance"]["runtime_properties"])
    reply = process.call(method, request, Host(ctx, state).serve)

    error = reply.get("error")
    body = (error.get("data") or {}) if error else reply["result"]
    if body.get("runtime_properties") is not None:
        state.store(body["runtime_properties"])
    if error:
        reason = f" ({body['reason']})" if body.get("reason") else ""
        transient = error["code"] == TRANSIENT
        raise _Refused(error["message"] + reason, transient, body.get("retry_after"))
    if body["status"] != "done":
        raise _Unfinished(body.get("message", ""), True, body.get("retry_after"))
    return dict(body.get("result") or {}, message=body.get("message") or "")


def _verdict(method: str, result: Dict[str, Any]) -> Any:
    # The manager keeps what a task returns and shows it to the deployment's
    # readers. Lines of text hold no values, and cannot pass for a function.
    if method == "check_drift" and result["drift"]:
        changes = [c for c in result.get("changes") or [] if c["action"] != "unchanged"]
        return {"drift": True, "changes": _bounded([_change(c) for c in changes])}
    if method == "check_status" and not result["healthy"]:
        unready = [o for o in result.get("objects") or [] if not o["ready"]]
        lines = [f"{_name(o)}: {o.get('message') or 'not ready'}" for o in unready]
        reasons = _bounded(lines or [result["message"]])
        raise _Refused("unhealthy: " + "; ".join(reasons), transient=False)
    return None


def _is_retry(method: str, failure: Failure) -> bool:
    # Cloudify reinstalls a node whose check_drift raises, and heals one whose
    # check_status does. It tries a check again only for an operation retry.
    if method == "check_drift":
        return True
    if method == "check_status":
        return failure.transient or not isinstance(failure, _Refused)
    return isinstance(failure, _Unfinished)


def _abandon_unsaved(ctx: Any) -> None:
    # Cloudify saves dirty properties after a task, and a failure there would
    # raise in place of the retry. A check's own changes can be had again.
    with contextlib.suppress(Exception):
        params.subject_of(ctx).instance.runtime_properties.dirty = False


def _pause(asked: Optional[float], elapsed: float) -> Optional[float]:
    """Returns the plugin's pause, or None for the manager's if that is too quick."""
    return asked if asked and asked + elapsed >= _ATTEMPT_SECONDS else None


def _change(change: Dict[str, Any]) -> str:
    paths = ", ".join(field["path"] for field in change.get("fields") or [])
    return f"{change['action']} {_name(change)}" + (f": {paths}" if paths else "")


def _name(entry: Dict[str, Any]) -> str:
    place = "/".join(filter(None, [entry.get("namespace"), entry.get("name")]))
    return f"{entry.get('kind')} {place}"


def _bounded(lines: List[str]) -> List[str]:
    kept = [line[:_MAX_LINE_LENGTH] for line in lines[:_MAX_LINES]]
    if len(lines) > _MAX_LINES:
        kept.append(f"and {len(lines) - _MAX_LINES} more")
    return kept
