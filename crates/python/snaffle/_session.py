"""One agent's handle on a session."""

from __future__ import annotations

import asyncio
import inspect
import json
from collections import deque
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._call import Call, Guarded, read_verdict
from ._values import to_json
from ._verdict import Action, Request, Verdict

if TYPE_CHECKING:
    from ._runtime import Runtime

DIAGNOSE_TOOL: dict[str, Any] = {
    "name": "diagnose",
    "description": _native.DIAGNOSE_DESCRIPTION,
    "parameters": json.loads(_native.DIAGNOSE_SCHEMA),
}
"""The tool by which a model states a diagnosis. Give its calls to `Session.diagnose`."""

_MAX_ADVICE = 32
_entered: ContextVar[tuple[Session, ...]] = ContextVar("snaffle_sessions", default=())

_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("snaffle_loop", default=None)

T = TypeVar("T")


async def off_loop(function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Runs `function` in a thread, from which an async `on_request` can come back to this loop."""
    loop = asyncio.get_running_loop()

    def run() -> T:
        _loop.set(loop)
        return function(*args, **kwargs)

    return await asyncio.to_thread(run)


def _complete(result: object) -> None:
    if inspect.iscoroutine(result):
        if loop := _loop.get():
            asyncio.run_coroutine_threadsafe(result, loop).result()
        else:
            asyncio.run(result)


def current_session() -> Session:
    """The session of the innermost `with` block."""
    if not (entered := _entered.get()):
        raise _native.SnaffleError(
            "no session is open here, so the call cannot be checked: make it within `with runtime.session()`, "
            "or in a thread of your own, pass `session=`"
        )
    return entered[-1]


class Session:
    """Sends one agent's events. Get one from `Runtime.session`. Threads and tasks can share it.

    As a context manager, it reports its start and its end, and is the session of the tools marked `guard`.
    """

    def __init__(
        self,
        runtime: Runtime,
        id: str,
        native: _native.Session,
        role: str | None,
        on_request: Callable[[Request], object] | None,
    ) -> None:
        self.runtime, self.id = runtime, id
        self._native = native if role is None else native.with_role(role)
        self._on_request = on_request
        self._advice: deque[str] = deque(maxlen=_MAX_ADVICE)

    def __enter__(self) -> Session:
        self._keep_advice(self.send("session_start").text)
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])
        self.send("session_end")

    async def __aenter__(self) -> Session:
        self._keep_advice((await self.asend("session_start")).text)
        _entered.set((*_entered.get(), self))
        return self

    async def __aexit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])
        await self.asend("session_end")

    def child(self, name: str, *, role: str | None = None) -> Session:
        """An agent that this one starts. Whatever its role, it may make no call that this one may not."""
        return Session(self.runtime, self.id, self._native.child(name), role, self._on_request)

    def peer(self, name: str, *, role: str | None = None) -> Session:
        """Another agent of the same session, with rights of its own."""
        return Session(self.runtime, self.id, self._native.peer(name), role, self._on_request)

    def send(self, type: str, **fields: Any) -> Verdict:
        """Judges any event of this agent's, such as `send("model_call", tokens=900)`."""
        return read_verdict(self._native.send(to_json({**fields, "type": type, "session": self.id})))

    async def asend(self, type: str, **fields: Any) -> Verdict:
        """As `send`, without holding up the event loop."""
        return await asyncio.to_thread(self.send, type, **fields)

    def sign_in(self, id_token: str) -> None:
        """Says whom the agent works for, by their OpenID Connect token. Raises if that does not hold."""
        self._keep_advice(read_verdict(self._native.sign_in(id_token)).text)

    def prompt(self, text: str) -> Verdict:
        """Reports what the agent has been asked."""
        return self.send("prompt", text=text)

    def stop(self, text: str = "") -> Verdict:
        """Asks whether the agent may end its turn with `text`. If the verdict blocks, give it the verdict's text."""
        return self.send("stop", text=text)

    def diagnose(self, **arguments: Any) -> str:
        """Carries out a call of `DIAGNOSE_TOOL`, and gives the answer for the model."""
        return self._native.diagnose(to_json(arguments))[0]

    def decide(self, id: str, action: Action, *, reason: str | None = None) -> None:
        """Decides on a proposal as this agent, whose role must be among the policy's `deciders`."""
        self._native.decide(id, action, reason)

    def begin(self, tool: str, arguments: Mapping[str, Any], *, id: str | None = None) -> Call:
        """Judges a call that you run yourself. `id` is the model's id for it."""
        return self._opened(self._native.begin(tool, to_json(arguments), id))

    def _opened(self, native: _native.Call) -> Call:
        call = Call(native)
        if self._on_request and call.verdict.request:
            for request in self.runtime.requests():
                if request.id == call.verdict.request:
                    _complete(self._on_request(request))
            call.resume()
        return call

    async def abegin(self, tool: str, arguments: Mapping[str, Any], *, id: str | None = None) -> Call:
        """As `begin`, without holding up the event loop."""
        return await off_loop(self.begin, tool, arguments, id=id)

    def call(
        self, tool: str, arguments: Mapping[str, Any], function: Callable[..., Any], *, id: str | None = None
    ) -> Guarded:
        """Runs `function(**arguments)` if the policy allows, and has its result or its exception judged."""
        call = self.begin(tool, arguments, id=id)
        call.wait()
        if call.verdict.blocks:
            return call.refused()
        try:
            value = function(**arguments)
        except Exception as error:
            value = error
        if inspect.isawaitable(value):
            raise TypeError(f"`{tool}` is async, so call it with `acall`")
        return call.finish(value)

    async def acall(
        self, tool: str, arguments: Mapping[str, Any], function: Callable[..., Any], *, id: str | None = None
    ) -> Guarded:
        """As `call`, for an async function too. If it is cancelled while the tool runs, the outcome is unknown."""
        call = await self.abegin(tool, arguments, id=id)
        await call.await_answer()
        if call.verdict.blocks:
            return call.refused()
        try:
            value = function(**arguments)
            value = await value if inspect.isawaitable(value) else value
        except Exception as error:
            value = error
        return await asyncio.to_thread(call.finish, value)

    def take_advice(self) -> str | None:
        """What Snaffle has had to say at the start, and about tools marked `guard`, since this was last called."""
        return "\n\n".join(self._advice.popleft() for _ in range(len(self._advice))) or None

    def _keep_advice(self, advice: str | None) -> None:
        if advice:
            self._advice.append(advice)
