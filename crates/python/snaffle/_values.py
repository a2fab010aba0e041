"""Turns tools' arguments and results into what the engine reads, and cleaned results back."""

import copy
import dataclasses
import json
import os
from collections.abc import Callable, Mapping
from decimal import Decimal
from enum import Enum
from subprocess import CalledProcessError, CompletedProcess
from typing import Any

from ._native import redact


def _plain(value: Any) -> Any:
    if isinstance(value, type):
        return value.__qualname__
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


_to_json = json.JSONEncoder(default=_plain).encode
_to_text = json.JSONEncoder(default=_plain, ensure_ascii=False).encode


def to_json(value: Any) -> str:
    """JSON has no infinite numbers, so those become text."""
    text = _to_json(value)
    return json.dumps(json.loads(text, parse_constant=str)) if "NaN" in text or "Infinity" in text else text


def as_text(value: Any) -> str:
    """What a model would be shown of a result or an exception."""
    if isinstance(value, str):
        return _valid(value)
    if isinstance(value, CompletedProcess | CalledProcessError):
        summary = str(value) if isinstance(value, CalledProcessError) else None
        return "\n".join(as_text(part) for part in (value.stdout, value.stderr, summary) if part)
    if isinstance(value, BaseException):
        return _valid(f"{type(value).__name__}: {value}")
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    try:
        return "" if value is None else _valid(_to_text(value))
    except (TypeError, ValueError):
        # The tool has run, so a key that JSON cannot hold must not cost the caller its result.
        return _valid(repr(value))


def _valid(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode()


def _under(key: Any, item: Any) -> Any:
    """`item` without a credential that only its key shows, such as `SecretAccessKey`."""
    if not isinstance(item, str):
        return item
    label = f"{key}: "
    shown = redact(label + item)
    return shown[len(label) :] if shown.startswith(label) else item


def cleaned(value: Any, clean: Callable[[str], str]) -> Any:
    """`value` with each text passed through `clean`. An object that cannot be rebuilt becomes text."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {cleaned(key, redact): cleaned(_under(key, item), clean) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(cleaned(item, clean) for item in value)
    if isinstance(value, CompletedProcess):
        process = copy.copy(value)
        process.stdout, process.stderr = cleaned(value.stdout, clean), cleaned(value.stderr, clean)
        process.args = cleaned(value.args, redact)
        return process
    if isinstance(value, bytes):
        return clean(value.decode("latin-1")).encode("latin-1", errors="replace")
    text = as_text(value)
    shown = clean(text)
    return value if shown == text else shown
