"""Snaffle for the Claude Agent SDK, whose hooks are Claude Code's."""

from __future__ import annotations

import asyncio
import json
from typing import cast

from claude_agent_sdk import HookContext, HookInput, HookJSONOutput, HookMatcher
from claude_agent_sdk.types import HookEvent

from . import Session, current_session
from ._session import off_loop
from ._values import to_json

_EVENTS: tuple[HookEvent, ...] = (
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SubagentStop",
)

_HOST = "claude-code"
# A request for approval lasts this long.
_TIMEOUT_SECONDS = 3600


def hooks(session: Session | None = None) -> dict[HookEvent, list[HookMatcher]]:
    """The `hooks` for `ClaudeAgentOptions`, which judge the agent in `session` or else in the one that is open."""
    agent = session or current_session()

    async def answer(payload: HookInput, _id: str | None, _context: HookContext) -> HookJSONOutput:
        text = to_json(payload)
        if native := await asyncio.to_thread(agent._native.begin_hook, _HOST, text):
            call = await off_loop(agent._opened, native)
            await call.await_answer()
        reply = await asyncio.to_thread(agent._native.answer_hook, _HOST, text, native)
        return cast(HookJSONOutput, json.loads(reply))

    return {
        event: [
            HookMatcher(
                hooks=[answer],
                timeout=_TIMEOUT_SECONDS,
                on_failure="block" if event == "PreToolUse" else None,
            )
        ]
        for event in _EVENTS
    }
