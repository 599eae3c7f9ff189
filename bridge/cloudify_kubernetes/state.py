"""Stores the runtime properties that the plugin reports."""

import json
from typing import Any, Dict, Set

from .errors import Failure, describe


class State:
    """Writes only the keys that the plugin changed, so other writers' survive."""

    def __init__(self, instance: Any, sent: Dict[str, Any]) -> None:
        self._instance = instance
        self._reported = sent
        self._unsaved: Set[str] = set()

    def store(self, reported: Dict[str, Any]) -> None:
        """Saves the plugin's whole new map at once, or raises a Failure."""
        before, self._reported = self._reported, reported
        self._unsaved.update(before.keys() ^ reported.keys())
        self._unsaved.update(
            key
            for key in before.keys() & reported.keys()
            if _canonical(before[key]) != _canonical(reported[key])
        )
        if not self._unsaved:
            return
        try:
            self._write()
        except Exception as error:
            message = f"cannot store the runtime properties: {describe(error)}"
            raise Failure(message, transient=True) from None
        self._unsaved.clear()

    def _write(self) -> None:
        try:
            self._instance.update(on_conflict=self._merge)
        except Exception:
            # The local engine's conflicts are not the kind that update handles.
            self._instance.refresh(force=True)
            self._instance.update(on_conflict=self._merge)

    def _merge(self, _local: Dict[str, Any], latest: Dict[str, Any]) -> Dict[str, Any]:
        removed = self._unsaved.difference(self._reported)
        merged = {k: v for k, v in latest.items() if k not in removed}
        merged.update((k, v) for k, v in self._reported.items() if k in self._unsaved)
        return merged


def _canonical(value: Any) -> str:
    # Python's own comparison takes True for 1.
    return json.dumps(value, sort_keys=True)
