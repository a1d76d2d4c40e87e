"""Label Studio's JSON export."""

from typing import Any


def is_export(records: list[dict[str, Any]]) -> bool:
    return False


def annotations(tasks: list[dict[str, Any]], notes: list[str]) -> list[dict[str, Any]]:
    return tasks
