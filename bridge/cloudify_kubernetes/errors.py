"""Failures whose messages are safe to show."""

import os
import traceback
from typing import Optional


class Failure(Exception):
    """An operation failed. The message holds no secret."""

    def __init__(self, message: str, transient: bool, retry_after: Optional[float] = None) -> None:
        super().__init__(message)
        self.transient = transient
        self.retry_after = retry_after


def describe(error: BaseException) -> str:
    """Names a foreign error without its text, which may quote a secret."""
    text = type(error).__name__
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    if isinstance(status, int) and status > 0:
        text += f" (HTTP {status})"
    frames = traceback.extract_tb(error.__traceback__)
    if frames:
        text += f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}"
    return text
