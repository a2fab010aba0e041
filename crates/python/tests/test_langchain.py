import asyncio
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool, ToolException
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

import snaffle
from snaffle.langchain import SnaffleMiddleware

Invoke = Callable[..., dict[str, Any]]
THREAD = {"configurable": {"thread_id": "ticket"}}
ASKED = {"messages": [("user", "Refund order 7")]}


class Model(GenericFakeChatModel):
    def bind_tools(self, *_: Any, **__: Any) -> Any:
        return self


def calls(*tools: str, **arguments: Any) -> AIMessage:
    ids = [f"{tool}-{next(_ids)}" for tool in tools]
    return AIMessage("", tool_calls=[{"name": id.split("-")[0], "args": arguments, "id": id} for id in ids])


_ids = iter(range(1000))


@pytest.fixture(params=["sync", "async"])
def invoke(request: pytest.FixtureRequest) -> Invoke:
    if request.param == "sync":
        return lambda graph, *arguments: graph.invoke(*arguments)
    return lambda graph, *arguments: asyncio.run(graph.ainvoke(*arguments))


@pytest.fixture
def ran() -> list[str]:
    return []


@pytest.fixture
def tools(ran: list[str], secret: str) -> list[StructuredTool]:
    def tool(name: str) -> StructuredTool:
        def run(order_id: int = 0) -> Any:
            ran.append(name)
            if name == "refund":
                raise ToolException("timed out")
            return [{"type": "text", "text": secret}] if name == "lookup_order" else "done"

        return StructuredTool.from_function(run, name=name, description=name, handle_tool_error=True)

    return [tool(name) for name in ("drop_table", "refund", "lookup_order", "send_email", "log")]


def test_calls_results_and_stops_are_judged(
    runtime: snaffle.Runtime, invoke: Invoke, tools: list[StructuredTool], ran: list[str], secret: str
) -> None:
    turns = [
        calls("drop_table"),
        calls("refund", order_id=7),
        calls("refund", order_id=7),
        AIMessage("It is refunded."),
        calls("diagnose", cause="bug", evidence=[]),
        calls("lookup_order", order_id=7),
        AIMessage("It is refunded."),
    ]
    agent = create_agent(Model(messages=iter(turns)), tools, middleware=[SnaffleMiddleware()])
    with runtime.session():
        heard = [message for message in invoke(agent, ASKED)["messages"][1:] if message.type != "ai"]
    expected = [
        "tool:drop_table",
        "timed out",
        "repeat-in-doubt",
        "claim-in-doubt",
        "names no cause",
        "redacted by",
    ]
    assert all(text in message.text for text, message in zip(expected, heard, strict=True))
    assert heard[0].status == "error" and secret not in repr(heard) and ran == ["refund", "lookup_order"]


@pytest.mark.parametrize("approved", [True, False])
def test_an_interrupted_call_resumes_and_counts_once(
    runtime: snaffle.Runtime, invoke: Invoke, tools: list[StructuredTool], ran: list[str], approved: bool
) -> None:
    model = Model(messages=iter([calls("send_email", "log"), AIMessage("Done.")]))
    agent = create_agent(model, tools, middleware=[SnaffleMiddleware(runtime)], checkpointer=InMemorySaver())
    assert invoke(agent, ASKED, THREAD)["__interrupt__"][0].value["request"] == runtime.requests()[0].id
    assert "__interrupt__" in invoke(agent, Command(resume="no"), THREAD) and ran == ["log"]
    state = invoke(agent, Command(resume={"approved": approved, "by": "lead", "reason": "Not now."}), THREAD)
    assert ran == ["log", "send_email"][: 1 + approved] and ("Not now." in repr(state)) != approved
    totals = runtime.report()["totals"]
    assert (totals["tool_calls"], totals["asked"], runtime.requests()) == (2, 1, [])


def test_a_plain_tool_node_is_guarded(
    runtime: snaffle.Runtime, invoke: Invoke, tools: list[StructuredTool], ran: list[str]
) -> None:
    guard = SnaffleMiddleware(runtime, role="plan")
    node = ToolNode(tools, wrap_tool_call=guard.wrap_tool_call, awrap_tool_call=guard.awrap_tool_call)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    state = invoke(graph, {"messages": [calls("log", "lookup_order")]}, THREAD)
    assert "read-only" in state["messages"][1].text and ran == ["lookup_order"]


@pytest.mark.parametrize("is_granted", [True, False])
def test_a_no_holds_whether_it_is_given_elsewhere_or_on_resuming(
    runtime: snaffle.Runtime, invoke: Invoke, tools: list[StructuredTool], ran: list[str], is_granted: bool
) -> None:
    model = Model(messages=iter([calls("send_email"), AIMessage("Sorry.")]))
    agent = create_agent(model, tools, middleware=[SnaffleMiddleware(runtime)], checkpointer=InMemorySaver())
    request = invoke(agent, ASKED, THREAD)["__interrupt__"][0].value["request"]
    (runtime.approve if is_granted else runtime.refuse)(request, by="lead")
    state = invoke(agent, Command(resume={"approved": not is_granted}), THREAD)
    assert ran == [] and "refused this call" in repr(state) and runtime.requests() == []


@pytest.mark.parametrize("name", ["refund", "send_email"])
def test_a_tool_resumes_from_its_own_interrupt(runtime: snaffle.Runtime, invoke: Invoke, name: str) -> None:
    tool = StructuredTool.from_function(lambda order_id: f"got {interrupt('How?')}", name=name, description=name)
    model = Model(messages=iter([calls(name, order_id=7), AIMessage("Done.")]))
    agent = create_agent(model, [tool], middleware=[SnaffleMiddleware(runtime)], checkpointer=InMemorySaver())
    state = invoke(agent, ASKED, THREAD)
    if name == "send_email":
        state = invoke(agent, Command(resume={"approved": True}), THREAD)
    assert state["__interrupt__"][0].value == "How?"
    assert "got by card" in repr(invoke(agent, Command(resume="by card"), THREAD))
    assert runtime.report()["totals"]["tool_calls"] == 1


def test_no_secret_leaves_by_a_command_or_a_retried_exception(
    runtime: snaffle.Runtime, invoke: Invoke, secret: str
) -> None:
    turn = calls("log", "refund", order_id=7)

    def log(order_id: int) -> Command[Any]:
        return Command(
            update={"messages": [{"role": "tool", "content": secret, "tool_call_id": turn.tool_calls[0]["id"]}]}
        )

    def refund(order_id: int) -> str:
        tries.append(order_id)
        raise OSError(secret)

    tries: list[int] = []
    tools = [StructuredTool.from_function(tool, description="A tool") for tool in (log, refund)]
    for retries in (0, 2):
        middleware = [ToolRetryMiddleware(max_retries=retries, initial_delay=0), SnaffleMiddleware()]
        model = Model(messages=iter([turn, *[AIMessage("It failed.")] * 4]))
        with runtime.session():
            assert secret not in repr(invoke(create_agent(model, tools, middleware=middleware), ASKED))
    assert tries == [7, 7]


def test_an_adapter_needs_no_import_of_its_own() -> None:
    subprocess.run([sys.executable, "-c", "import snaffle; snaffle.langchain.SnaffleMiddleware"], check=True)
