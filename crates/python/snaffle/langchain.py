"""Snaffle for LangChain's `create_agent` and LangGraph's `ToolNode`."""

from __future__ import annotations

import asyncio
import dataclasses
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, AgentState, hook_config
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
from langchain_core.tools import StructuredTool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from . import DIAGNOSE_TOOL, Call, Runtime, Session, ToolFailed, current_session
from ._session import off_loop

Result = ToolMessage | Command[Any]
Update = dict[str, Any] | None

_AUTHOR = "snaffle"
_MAX_PAUSED = 1024


class SnaffleMiddleware(AgentMiddleware[AgentState[Any], Any, Any]):
    """Judges an agent's prompts, tool calls and stops, and gives it the `diagnose` tool.

    Given a `Runtime`, each thread is a session. Given nothing, it uses the session that is open. `agent` and
    `role` tell several agents of one session apart.

    In a run that has a thread, a call that needs a person pauses the graph with `interrupt()`. Resume it with
    `Command(resume={"approved": True, "by": NAME})`. With `interrupts=False`, the session's `wait` applies.
    """

    def __init__(
        self,
        source: Runtime | Session | None = None,
        *,
        agent: str | None = None,
        role: str | None = None,
        interrupts: bool = True,
    ) -> None:
        self._source, self._agent, self._role, self._interrupts = source, agent, role, interrupts
        self._paused: OrderedDict[tuple[str, str | None], Call] = OrderedDict()
        self.tools = [
            StructuredTool(
                name=DIAGNOSE_TOOL["name"],
                description=DIAGNOSE_TOOL["description"],
                args_schema=DIAGNOSE_TOOL["parameters"],
                func=lambda **arguments: self._session().diagnose(**arguments),
            )
        ]

    def _session(self) -> Session:
        if not isinstance(self._source, Runtime):
            session = self._source or current_session()
        elif (thread := _thread()) is not None:
            session = self._source.session(str(thread))
        else:
            raise ValueError("SnaffleMiddleware was given a Runtime, so the run's config needs a `thread_id`")
        name = self._agent or self._role
        return session if name is None else session.peer(name, role=self._role)

    def before_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        last = state["messages"][-1:]
        if not (last and isinstance(last[0], HumanMessage) and last[0].name != _AUTHOR):
            return None
        session = self._session()
        verdict = session.prompt(last[0].text)
        advice = "\n\n".join(filter(None, [session.take_advice(), verdict.text]))
        return {"messages": [HumanMessage(advice, name=_AUTHOR)]} if advice else None

    def after_model(self, state: AgentState[Any], runtime: Any) -> Update:
        last = state["messages"][-1]
        if isinstance(last, AIMessage) and last.usage_metadata:
            self._session().send("model_call", tokens=last.usage_metadata["total_tokens"])
        return None

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        verdict = self._session().stop(state["messages"][-1].text)
        if not verdict.blocks:
            return None
        return {"messages": [HumanMessage(verdict.text or "", name=_AUTHOR)], "jump_to": "model"}

    async def abefore_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_model(self, state: AgentState[Any], runtime: Any) -> Update:
        return await asyncio.to_thread(self.after_model, state, runtime)

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: AgentState[Any], runtime: Any) -> Update:
        return await asyncio.to_thread(self.after_agent, state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        if request.tool is self.tools[0]:
            return handler(request)
        call = self._begin(request)
        call.wait()
        if call.verdict.blocks:
            return _refusal(request, call)
        try:
            result = handler(request)
        except Exception as error:
            self._report(request, call, error)
            raise
        return _finish(request, call, result)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        if request.tool is self.tools[0]:
            return await handler(request)
        call = await off_loop(self._begin, request)
        await call.await_answer()
        if call.verdict.blocks:
            return _refusal(request, call)
        try:
            result = await handler(request)
        except Exception as error:
            await asyncio.to_thread(self._report, request, call, error)
            raise
        return await asyncio.to_thread(_finish, request, call, result)

    def _begin(self, request: ToolCallRequest) -> Call:
        """A resumed graph runs this again from the top, and its answers come back in the order of the pauses."""
        session, asked = self._session(), request.tool_call
        call = self._paused.pop((session.id, asked["id"]), None)
        call = call or session.begin(asked["name"], asked["args"], id=asked["id"])
        needs_answer = self._interrupts and _thread() is not None and (call.resumes or call.verdict.request)
        while needs_answer:
            id, findings = call.verdict.request, [dataclasses.asdict(finding) for finding in call.verdict.findings]
            try:
                answer = interrupt({"request": id, "tool": asked["name"], "input": asked["args"], "findings": findings})
            except GraphBubbleUp:
                self._keep(request, call)
                raise
            answer = answer if isinstance(answer, dict) else {"approved": answer}
            approved, by, reason = answer.get("approved"), str(answer.get("by") or "a person"), answer.get("reason")
            if approved is True and id:
                session.runtime.approve(id, by=by)
            elif approved is False and id:
                session.runtime.refuse(id, by=by, reason=reason)
            elif approved is False:
                call.decline(by=by, reason=reason)
            elif approved is not True:
                logging.getLogger("snaffle").warning("asking again: a resume needs `approved` as True or False")
            call.resume()
            # Anything else is no answer, and the person is asked again.
            needs_answer = call.verdict.request or not isinstance(approved, bool)
        return call

    def _keep(self, request: ToolCallRequest, call: Call) -> None:
        """A call that has been let through is not judged again when the graph resumes."""
        if not call.verdict.blocks:
            self._paused[self._session().id, request.tool_call["id"]] = call
            if len(self._paused) > _MAX_PAUSED:
                self._paused.popitem(last=False)

    def _report(self, request: ToolCallRequest, call: Call, error: Exception) -> None:
        """LangGraph hands work on, and pauses, by raising."""
        if isinstance(error, ParentCommand):
            call.finish("")
        elif isinstance(error, GraphBubbleUp):
            self._keep(request, call)
        elif (after := call.finish(error).after) and after.output is not None:
            raise ToolFailed(after.output) from None


def _thread() -> object:
    return get_config().get("configurable", {}).get("thread_id")


def _refusal(request: ToolCallRequest, call: Call) -> ToolMessage:
    asked = request.tool_call
    return ToolMessage(call.refused().text, name=asked["name"], tool_call_id=asked["id"], status="error")


def _finish(request: ToolCallRequest, call: Call, result: Result) -> Result:
    update = result.update if isinstance(result, Command) else [result]
    messages = update.get("messages", []) if isinstance(update, dict) else update
    if not isinstance(messages, list):
        messages = [messages]
        if isinstance(update, dict):
            update["messages"] = messages
    for at, message in enumerate(messages):
        if isinstance(message, dict) and "tool_call_id" in message:
            messages[at] = convert_to_messages([message])[0]
    own = (
        message
        for message in messages
        if isinstance(message, ToolMessage) and message.tool_call_id == request.tool_call["id"]
    )
    if (message := next(own, None)) is None:
        call.finish("")
        return result
    guarded = call.finish(message.content, ok=message.status != "error")
    if isinstance(message.content, str):
        message.content = guarded.text
    else:
        message.content = guarded.value + ([{"type": "text", "text": guarded.advice}] if guarded.advice else [])
    return result
