import asyncio

import pytest
from agents import Agent, RunConfig, Runner, WebSearchTool, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import snaffle
from snaffle.openai_agents import guard_tools


@pytest.mark.parametrize("failure", ["default", "custom", "timeout"])
def test_calls_and_results_are_judged(runtime: snaffle.Runtime, secret: str, failure: str) -> None:
    ran = []
    options = {
        "default": {},
        "custom": {"failure_error_function": lambda *_: "Sorry."},
        "timeout": {"timeout": 1},
    }

    @function_tool(**options[failure])
    async def refund(order_id: int) -> str:
        ran.append("refund")
        await asyncio.sleep(60 if failure == "timeout" else 0)
        raise ConnectionError("at db.internal")

    @function_tool
    def drop_table() -> None:
        ran.append("drop_table")

    @function_tool
    def lookup_order(order_id: int) -> dict[str, str]:
        return {"key": secret}

    @function_tool
    def send_email() -> str:
        ran.append("send_email")
        return "sent"

    order = {"order_id": 7}
    script = [
        ("drop_table", {}, "tool:drop_table"),
        (
            "refund",
            order,
            {"default": "An error occurred", "custom": "Sorry.", "timeout": "timed out"}[failure],
        ),
        ("refund", order, "repeat-in-doubt"),
        ("lookup_order", order, "redacted by Snaffle"),
        (
            "diagnose",
            {"cause": "The gateway drops idle connections", "evidence": ["lookup_order"]},
            "recorded",
        ),
        ("send_email", {}, "sent"),
    ]
    turns = [[function_call(tool, input, call_id=str(id))] for id, (tool, input, _) in enumerate(script)]
    model = ScriptedModel([*turns, [assistant_message("Done.")]])
    agent = Agent("support", model=model, tools=guard_tools([refund, drop_table, lookup_order, send_email]))
    with runtime.session(on_request=lambda request: runtime.approve(request.id, by="lead")):
        result = asyncio.run(Runner.run(agent, "Refund order 7", run_config=RunConfig(tracing_disabled=True)))
    heard = [str(item.output) for item in result.new_items if item.type == "tool_call_output_item"]
    assert all(text in output for (*_, text), output in zip(script, heard, strict=True)), heard
    assert ran == ["refund", "send_email"] and secret not in str(heard) and "db.internal" not in str(heard)


def test_a_tool_that_cannot_be_guarded_is_pointed_out() -> None:
    with pytest.warns(match="web_search"):
        guard_tools([WebSearchTool()])
