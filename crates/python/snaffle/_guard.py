"""The decorator for tools."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast, overload

from ._call import Guarded
from ._native import SnaffleError
from ._session import Session, current_session
from ._verdict import Verdict

Tool = TypeVar("Tool", bound=Callable[..., Any])


class Blocked(SnaffleError):
    """The tool was not run. The message is written for the model."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict

    def __str__(self) -> str:
        return self.verdict.text or ""


class ApprovalNeeded(Blocked):
    """The call needs a person. Once `verdict.request` is granted, make it again."""


class ToolFailed(SnaffleError):
    """Stands for a tool's exception whose text held a secret, or was over the cap on results."""


@overload
def guard(tool: Tool, /) -> Tool: ...
@overload
def guard(*, name: str | None = None, session: Session | None = None) -> Callable[[Tool], Tool]: ...


def guard(tool: Tool | None = None, /, *, name: str | None = None, session: Session | None = None) -> Any:
    """Has each call of a sync or async tool judged, in `session` or else in the one that is open.

    A call that may not run raises `Blocked`. One that runs gives its result without secrets, or raises as it
    would. The policy knows the tool by `name`, or else by the function's.
    """
    if tool is None:
        return lambda tool: _wrap(tool, name or tool.__name__, session)
    if not callable(tool):
        raise TypeError("`guard` takes the tool itself; give another name for it as `guard(name=...)`")
    return _wrap(tool, name or tool.__name__, session)


def _wrap(tool: Tool, name: str, fixed: Session | None) -> Tool:
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        raise TypeError(f"`{name}` is a generator, whose output could not be checked before it is used")
    signature = inspect.signature(tool)

    @functools.wraps(tool)
    def run(*args: Any, **kwargs: Any) -> Any:
        session = fixed or current_session()
        arguments = _arguments(signature, args, kwargs)
        return _outcome(session, session.call(name, arguments, lambda **_: tool(*args, **kwargs)))

    @functools.wraps(tool)
    async def run_async(*args: Any, **kwargs: Any) -> Any:
        session = fixed or current_session()
        arguments = _arguments(signature, args, kwargs)
        return _outcome(session, await session.acall(name, arguments, lambda **_: tool(*args, **kwargs)))

    return cast(Tool, run_async if inspect.iscoroutinefunction(tool) else run)


def _arguments(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Rules see each argument by name, defaults too, however the call was written."""
    bound = signature.bind(*args, **kwargs)
    bound.apply_defaults()
    arguments: dict[str, Any] = {}
    for position, (name, value) in enumerate(bound.arguments.items()):
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            arguments.update(value)
        elif position > 0 or name not in ("self", "cls"):
            arguments[name] = value
    return arguments


def _outcome(session: Session, guarded: Guarded) -> Any:
    if guarded.after is None:
        raise (ApprovalNeeded if guarded.before.decision == "ask" else Blocked)(guarded.before)
    session._keep_advice(guarded.advice)
    if isinstance(guarded.value, Exception) and not guarded.ok:
        raise guarded.value if guarded.after.output is None else ToolFailed(guarded.after.output)
    return guarded.value
