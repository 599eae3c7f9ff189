"""One call to a `cfy-kube rpc` process of its own."""

import contextlib
import ctypes
import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, Callable, Dict, Optional

from .errors import Failure

Message = Dict[str, Any]

_PR_SET_PDEATHSIG = 1


def executable() -> str:
    """Returns the path of cfy-kube."""
    bundled = os.path.join(os.path.dirname(__file__), "bin", "cfy-kube")
    return os.environ.get("CFY_KUBE_EXECUTABLE") or bundled


def call(method: str, params: Message, serve: Callable[[Message], Optional[Message]]) -> Message:
    """Returns the reply. Until then, serve gets the plugin's own messages.

    The child is tied to the thread that starts it, so that thread stays here
    until the child is gone.
    """
    child = _start()
    assert child.stdin and child.stdout
    # Writing from another thread keeps two full pipes from blocking each other.
    writer = ThreadPoolExecutor(max_workers=1)
    try:
        request = {"id": 1, "method": method, "params": params}
        writer.submit(_write, child.stdin, _encode(request))
        for line in child.stdout:
            message = _decode(line)
            if message is None:
                break
            if "method" not in message:
                return message
            answer = serve(message)
            if answer is not None:
                answer = dict(answer, id=message["id"])
                writer.submit(_write, child.stdin, _encode(answer))
    finally:
        writer.submit(child.stdin.close)
        _reap(child)
        writer.shutdown()
        child.stdout.close()
    status = child.returncode
    ending = f"signal {-status}" if status < 0 else f"exit status {status}"
    raise Failure(f"cfy-kube ended without a reply ({ending})", transient=True)


def _start() -> "subprocess.Popen[bytes]":
    path = executable()
    try:
        return subprocess.Popen(
            [path, "rpc"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A child that holds the worker's pipe can stall the worker, and what
            # a crash prints has not been masked.
            stderr=subprocess.DEVNULL,
            preexec_fn=_die_with_parent(),
        )
    except OSError as error:
        raise Failure(
            f"cannot run {path}: {error.strerror}; install the bundle for this "
            "platform, or set CFY_KUBE_EXECUTABLE",
            transient=error.errno in (errno.EAGAIN, errno.ENOMEM, errno.EMFILE),
        ) from None


def _die_with_parent() -> Optional[Callable[[], None]]:
    """Returns what the child runs before exec, so as not to outlive a SIGKILL."""
    if not sys.platform.startswith("linux"):
        return None
    # Looked up now, since loading a library is not safe after a fork.
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def arm() -> None:
        failed = prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if failed or os.getppid() != parent:
            os._exit(1)

    return arm


def _reap(child: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(timeout=2)
    child.kill()
    child.wait()


def _encode(message: Message) -> bytes:
    return json.dumps(dict(message, jsonrpc="2.0")).encode("ascii") + b"\n"


def _decode(line: bytes) -> Optional[Message]:
    try:
        message = json.loads(line)
    except ValueError:
        return None
    return message if isinstance(message, dict) else None


def _write(stream: IO[bytes], line: bytes) -> None:
    # If the child is gone, the reader reports it.
    with contextlib.suppress(BrokenPipeError):
        stream.write(line)
        stream.flush()
