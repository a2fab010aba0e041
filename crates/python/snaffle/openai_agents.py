"""Snaffle for the OpenAI Agents SDK."""

from __future__ import annotations

import asyncio
import copy
import json
import warnings
from collections.abc import Iterable
from typing import Any

from agents import FunctionTool, RunContextWrapper, Tool
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from . import DIAGNOSE_TOOL, Session, current_session


def guard_tools(tools: Iterable[Tool], session: Session | None = None) -> list[Tool]:
    """Copies of `tools` whose calls are judged in `session`, or else in the one that is open, and `diagnose`."""

    async def diagnose(_: ToolContext[Any], arguments: str) -> str:
        return await asyncio.to_thread((session or current_session()).diagnose, **_parsed(arguments))

    guarded: list[Tool] = []
    for tool in tools:
        if isinstance(tool, FunctionTool):
            guarded.append(_guard(tool, session))
        else:
            warnings.warn(f"Snaffle cannot guard `{tool.name}`, which is not a function tool", stacklevel=2)
            guarded.append(tool)
    if all(tool.name != DIAGNOSE_TOOL["name"] for tool in guarded):
        name, description, schema = DIAGNOSE_TOOL.values()
        guarded.append(FunctionTool(name, description, schema, diagnose, strict_json_schema=False))
    return guarded


def _parsed(arguments: str) -> dict[str, Any]:
    """Arguments that are not an object are judged as none, and the SDK then refuses them in its own way."""
    try:
        parsed = json.loads(arguments)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _guard(tool: FunctionTool, session: Session | None) -> FunctionTool:
    async def invoke(context: ToolContext[Any], arguments: str) -> Any:
        agent = session or current_session()
        call = await agent.abegin(tool.name, _parsed(arguments), id=context.tool_call_id)
        await call.await_answer()
        if call.verdict.blocks:
            return call.refused().text

        # The SDK turns an exception into ordinary text, so guardrails could not tell a failure from a success.
        errors: list[Exception] = []

        async def on_failure(context: RunContextWrapper[Any], error: Exception) -> str:
            errors.append(error)
            text = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
            if text is None:
                raise error
            return text

        watched = set_function_tool_failure_error_function(copy.copy(tool), on_failure)
        try:
            value = await watched.on_invoke_tool(context, arguments)
        except Exception as error:
            await asyncio.to_thread(call.finish, error)
            raise
        guarded = await asyncio.to_thread(call.finish, value, ok=not errors)
        if isinstance(value, str):
            return guarded.text
        # Other results keep their type, and what Snaffle has to say waits for `take_advice`.
        agent._keep_advice(guarded.advice)
        return guarded.value

    guarded = copy.copy(tool)
    guarded.on_invoke_tool = invoke
    return guarded
