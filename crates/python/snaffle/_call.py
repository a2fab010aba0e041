"""One tool call, from its verdict through any wait for a person to its result."""

from __future__ import annotations

import asyncio
import json
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Any

from . import _native
from ._values import as_text, cleaned
from ._verdict import Verdict, with_findings


def read_verdict(text: str) -> Verdict:
    verdict = Verdict(**with_findings(json.loads(text)))
    for notice in verdict.notices:
        logging.getLogger("snaffle").warning("%s", notice)
    return verdict


@dataclass(frozen=True, slots=True)
class Guarded:
    """What became of a guarded call."""

    text: str
    """What to give the model: the tool's output without secrets, and then `advice`."""
    advice: str | None
    """What Snaffle has to say."""
    ok: bool
    """Whether the tool ran and succeeded."""
    value: Any
    """What the tool returned, without secrets, or the exception that it raised."""
    before: Verdict
    after: Verdict | None
    """The verdict on the result. Without one, the tool did not run."""


class Call:
    """A call that has been judged and has no result yet. Run the tool only if `verdict` does not block."""

    __slots__ = ("_native", "verdict")

    def __init__(self, native: _native.Call) -> None:
        self._native = native
        self._read()

    def _read(self) -> None:
        self.verdict = read_verdict(self._native.verdict())

    def wait(self) -> None:
        """If the call needs a person, waits for the answer as long as the session allows."""
        if self.verdict.decision == "ask":
            while (pause := self._native.poll()) is not None:
                time.sleep(pause)
            self._read()

    async def await_answer(self) -> None:
        """As `wait`, without holding up the event loop."""
        if self.verdict.decision == "ask":
            while (pause := await asyncio.to_thread(self._native.poll)) is not None:
                await asyncio.sleep(pause)
            self._read()

    def resume(self) -> None:
        """Takes in a person's answer, if there is one. A granted call is judged again, and counts once."""
        self._native.resume()
        self._read()

    @property
    def resumes(self) -> bool:
        """Whether this very call, by its id, was held for a person when it was last sent."""
        return self._native.resumes()

    def decline(self, *, by: str, reason: str | None = None) -> None:
        """Denies it on a person's word, whatever was granted before."""
        self._native.decline(by, reason)
        self._read()

    def refused(self) -> Guarded:
        """Ends a call whose tool was not run."""
        return Guarded(self.verdict.text or "", self.verdict.text, False, None, self.verdict, None)

    def finish(self, value: Any, *, ok: bool | None = True, exit_code: int | None = None) -> Guarded:
        """Has the tool's result judged. `ok=None` says that its outcome is unknown."""
        code = getattr(value, "returncode", None)
        if exit_code is None and isinstance(code, int):
            exit_code = code
        if isinstance(value, BaseException):
            ok = False
        text, advice, succeeded, verdict = self._native.finish(as_text(value), ok, exit_code)
        after = read_verdict(verdict)
        return Guarded(text, advice, succeeded, self._shown(value, after.output), self.verdict, after)

    def _shown(self, value: Any, output: str | None) -> Any:
        # A process's command is no part of its output, and is shown with it.
        if isinstance(value, BaseException) or (output is None and not isinstance(value, CompletedProcess)):
            return value
        if isinstance(value, str):
            return output
        cut = self._native.cut(as_text(value)) if isinstance(value, Mapping | list | tuple) else None
        return cleaned(value, self._native.clean) if cut is None else json.loads(cut)
