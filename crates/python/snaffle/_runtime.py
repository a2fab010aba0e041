"""The runtime, which all sessions share."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Callable, Mapping
from typing import Any

from . import _native
from ._call import read_verdict
from ._session import Session
from ._values import to_json
from ._verdict import Action, Request, Verdict, with_findings

StrPath = str | os.PathLike[str]


class Runtime:
    """Judges events and keeps each session's state. Threads and tasks can share it.

    `policy` is a folder laid out like `.snaffle/`, whose edits apply to the next event. Without it, the
    built-in policy applies. `ledger` is a SQLite file or a `postgres://` URL, which other processes may share.
    Without it, nothing is stored. With `server`, that `snaffle serve` judges and records, and takes `token`
    or else `SNAFFLE_TOKEN`.
    """

    def __init__(
        self,
        *,
        policy: StrPath | None = None,
        ledger: StrPath | None = None,
        server: str | None = None,
        token: str = "",
        webhook: str | None = None,
    ) -> None:
        place = None if ledger is None else os.fspath(ledger)
        token = token or os.environ.get("SNAFFLE_TOKEN", "")
        self._native = _native.Runtime(policy, place, None if server is None else (server, token), webhook)

    @classmethod
    def open(cls) -> Runtime:
        """A runtime like the command line's: your policy, each project's, and your ledger."""
        runtime = cls.__new__(cls)
        runtime._native = _native.Runtime.open()
        return runtime

    def session(
        self,
        id: str | None = None,
        *,
        role: str | None = None,
        cwd: StrPath | None = None,
        trace: str | None = None,
        agent_ref: str | None = None,
        wait: float = 0,
        on_request: Callable[[Request], object] | None = None,
    ) -> Session:
        """The main agent of the session `id`, or of a new one.

        A call that needs a person is given to `on_request`, and waits up to `wait` seconds for the answer.
        """
        id = uuid.uuid4().hex if id is None else id
        folder = None if cwd is None else os.path.abspath(cwd)
        native = self._native.session(id, folder, trace, wait)
        return Session(self, id, native if agent_ref is None else native.with_agent_ref(agent_ref), role, on_request)

    def handle(self, event: Mapping[str, Any]) -> Verdict:
        """Judges one event, given as in JSON. Raises `ValueError` if a field is wrong."""
        return read_verdict(self._native.handle(to_json(event)))

    def requests(self) -> list[Request]:
        """The calls that wait for a person, the newest first."""
        return [Request(**with_findings(fields)) for fields in json.loads(self._native.requests())]

    def approve(
        self, id: str, *, by: str, session: bool = False, seconds: float | None = None, id_token: str | None = None
    ) -> None:
        """Grants a request for one call, or for its rules and targets throughout its `session`."""
        self._native.approve(id, (by, id_token), session, seconds)

    def refuse(self, id: str, *, by: str, reason: str | None = None, id_token: str | None = None) -> None:
        """Refuses a request. An agent that waits for it is given the `reason`."""
        self._native.refuse(id, (by, id_token), reason)

    def order(self, session: str, action: str, *, by: str, id_token: str | None = None, **fields: Any) -> None:
        """Gives a session a person's order, such as `pause`, `set_phase` or `set_goal`."""
        self._native.direct(session, to_json({**fields, "action": action}), (by, id_token))

    def course(self, session: str) -> dict[str, Any]:
        """A session's `stage`, `goal` and `plan`, each of which may be `None`."""
        return dict(json.loads(self._native.course(session)))

    def sweep(self) -> list[str]:
        """Carries out the watches on silent and overdue sessions, and gives their ids. Call it every few seconds."""
        return self._native.sweep()

    def verify(self) -> dict[str, Any]:
        """Checks the ledger, as `snaffle audit verify --json` does."""
        return dict(json.loads(self._native.verify()))

    def receipt(self, session: str) -> dict[str, Any]:
        """One session's audit report, as `snaffle audit show --json` gives it."""
        return dict(json.loads(self._native.receipt(session)))

    def report(self, **filter: str) -> dict[str, Any]:
        """The health report, for any of `project`, `agent`, `role`, `since`, `until` and `trace`."""
        return dict(json.loads(self._native.report(to_json(filter))))

    def briefing(self, **filter: str) -> str:
        """A few lines for an agent that decides what to change: the report, and the open proposals."""
        return self._native.briefing(to_json(filter))

    def mark_wrong(self, session: str, index: int, *, by: str, rule: str | None = None, wrong: bool = True) -> None:
        """Marks a finding as wrong, or takes that back."""
        self._native.mark_wrong(session, index, rule, by, wrong)

    def proposals(self) -> list[dict[str, Any]]:
        """The changes to the policy that the ledger suggests, as `snaffle proposals --json` gives them."""
        return list(json.loads(self._native.proposals()))

    def backtest(self, id: str) -> dict[str, Any]:
        """What a proposal would have changed in the recorded sessions."""
        return dict(json.loads(self._native.backtest(id)))

    def decide(self, id: str, action: Action, *, by: str, reason: str | None = None) -> None:
        """Decides on a proposal, on a person's word. For an agent, use `Session.decide`."""
        self._native.decide(id, action, by, reason)
