"""What the bridge does when the executable, or the manager, misbehaves."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

import cluster
from doubles import NonRecoverableError, OperationRetry, RecoverableError

from cloudify_kubernetes import host, tasks


class Scripted(unittest.TestCase):
    """Replies that the real executable does not give on demand."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.script = Path(folder.name, "plugin")
        patch = mock.patch.dict(os.environ, CFY_KUBE_EXECUTABLE=str(self.script))
        patch.start()
        self.addCleanup(patch.stop)
        self.ctx = cluster.config_map()

    def behave(self, commands: str) -> None:
        self.script.write_text(f'#!/bin/sh\nhead -n 1 >"$0.request"\n{commands}\n')
        self.script.chmod(0o700)

    def reply(self, **reply: Any) -> None:
        self.behave(f"echo '{json.dumps(dict(reply, id=1))}'")

    def test_context_is_sent(self) -> None:
        self.reply(result={"status": "done"})
        self.ctx.workflow_id, self.ctx.operation.retry_number = "heal", 7
        self.ctx.run(tasks.file_resource_delete, a=float("inf"), __cloudify_context={})
        sent = json.loads(self.script.with_suffix(".request").read_text())
        self.assertEqual(sent["method"], "delete")
        self.assertEqual(
            [sent["params"][k] for k in ("tenant", "workflow_id", "retry_number", "inputs")],
            ["default_tenant", "heal", 7, {"a": "inf"}],
        )

    def test_state_comes_with_an_error(self) -> None:
        self.ctx.instance.write_as_another(gone=1, flag=1)
        data = {"runtime_properties": {"flag": True}, "reason": "Forbidden"}
        self.reply(error={"code": -32002, "message": "no", "data": data})
        with self.assertRaisesRegex(NonRecoverableError, r"no \(Forbidden\)"):
            self.ctx.run(tasks.resource_update)
        self.assertEqual(json.dumps(self.ctx.instance.stored), '{"flag": true}')

    def test_error_without_state_keeps_the_old(self) -> None:
        self.ctx.instance.write_as_another(kept=1)
        self.reply(error={"code": -32602, "message": "no"})
        self.assertRaises(NonRecoverableError, self.ctx.run, tasks.resource_update)
        self.assertEqual(self.ctx.instance.stored, {"kept": 1})

    def test_short_pauses_do_not_use_up_the_retries(self) -> None:
        for asked, expected in [(0.001, None), (120, 120)]:
            self.reply(error={"code": -32001, "message": "", "data": {"retry_after": asked}})
            with self.assertRaises(RecoverableError) as caught:
                self.ctx.run(tasks.resource_create)
            self.assertEqual(caught.exception.retry_after, expected)

    def test_death_without_a_reply_is_recoverable(self) -> None:
        for commands, ending in [
            ("echo hunter2 >&2; exit 2", "exit status 2"),
            ("printf '{\"hunter2'; kill -9 $$", "signal 9"),
        ]:
            self.behave(commands)
            with self.assertRaisesRegex(RecoverableError, ending) as caught:
                self.ctx.run(tasks.resource_create)
            self.assertNotIn("hunter2", str(caught.exception))

    def test_missing_executable_is_no_verdict_on_the_node(self) -> None:
        with self.assertRaisesRegex(NonRecoverableError, "cannot run"):
            self.ctx.run(tasks.resource_create)
        self.assertRaises(OperationRetry, self.ctx.run, tasks.custom_check_status)
        self.assertRaises(OperationRetry, self.ctx.run, tasks.custom_check_drift)

    def test_foreign_errors_are_not_quoted(self) -> None:
        self.ctx.deployment = mock.Mock()
        type(self.ctx.deployment).id = mock.PropertyMock(side_effect=ValueError("hunter2"))
        with self.assertRaisesRegex(RecoverableError, "ValueError") as caught:
            self.ctx.run(tasks.resource_create)
        self.assertNotIn("hunter2", str(caught.exception))
        self.assertIsNone(caught.exception.__context__)
        self.assertRaises(OperationRetry, self.ctx.run, tasks.custom_check_drift)

    def test_drift_check_survives_failing_storage(self) -> None:
        self.reply(result={"status": "done", "runtime_properties": {"a": 1}})
        self.ctx.instance.before_write = mock.Mock(side_effect=ConnectionError)
        self.assertRaises(OperationRetry, self.ctx.run, tasks.custom_check_drift)

    def test_drift_result_is_small_and_holds_no_values(self) -> None:
        field = {"path": "p" * 1000, "live": {"get_secret": "hunter2"}}
        change = {"action": "update", "kind": "K", "name": "n", "fields": [field]}
        result = {"drift": True, "changes": [change] * 50}
        self.reply(result={"status": "done", "result": result})
        drift = json.dumps(self.ctx.run(tasks.custom_check_drift))
        self.assertIn("and 30 more", drift)
        self.assertNotIn("get_secret", drift)
        self.assertLess(len(drift), 8000)


class Relay(unittest.TestCase):
    def test_progress_is_sparing(self) -> None:
        ctx, clock = cluster.config_map(), mock.Mock(return_value=0)
        relay = host.Host(ctx, mock.Mock(), clock)
        for now, text in [(1, "a"), (11, "b"), (12, "c"), (30, "b"), (31, "d")]:
            clock.return_value = now
            relay.serve({"method": "progress", "params": {"message": text}})
        relay.serve({"method": "log", "params": {"level": "warning", "message": "w"}})
        self.assertEqual(ctx.logs, [("info", "b"), ("info", "d"), ("warning", "w")])


_WORKER = """
import sys, cluster
from cloudify_kubernetes import tasks
ctx = cluster.config_map()
ctx.node.properties["client_config"] = cluster.connection(sys.argv[1])
ctx.run(tasks.resource_create)
"""


class Kill(unittest.TestCase):
    def test_child_dies_with_its_parent(self) -> None:
        with socket.socket() as silent:
            silent.bind(("127.0.0.1", 0))
            silent.listen()
            silent.settimeout(60)
            address = f"https://127.0.0.1:{silent.getsockname()[1]}"
            command = [sys.executable, "-B", "-c", _WORKER, address]
            pipe = subprocess.PIPE
            with subprocess.Popen(command, stdout=pipe, stderr=pipe) as worker:
                try:
                    with silent.accept()[0]:
                        child = _child_of(worker.pid)
                        self.assertFalse(_outputs(child) & _outputs(worker.pid))
                        # Stopped, it cannot end by itself or by reading stdin's end.
                        os.kill(child, signal.SIGSTOP)
                        worker.kill()
                        worker.wait()
                        self.assertTrue(_ends(child))
                finally:
                    worker.kill()


def _status(pid: Any) -> Any:
    """Returns a process's state and parent."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return ["X", ""]


def _child_of(parent: int) -> int:
    pids = filter(str.isdigit, os.listdir("/proc"))
    (child,) = (pid for pid in pids if _status(pid)[1] == str(parent))
    return int(child)


def _outputs(pid: int) -> Any:
    return {os.readlink(f"/proc/{pid}/fd/{fd}") for fd in (1, 2)}


def _ends(pid: int) -> bool:
    for _ in range(600):
        if _status(pid)[0] in "XZ":
            return True
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    return False
