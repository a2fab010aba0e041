"""A support team of three agents on LangGraph. Their models are scripts, and no money or mail moves.

pip install '.[langchain]' && python crates/python/examples/support_team.py
"""

from pathlib import Path
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

import snaffle
from snaffle.langchain import SnaffleMiddleware

refunded: list[int] = []
sent: list[str] = []


def lookup_order(order_id: int) -> dict[str, Any]:
    """Gives an order's total, and whether it has been refunded."""
    return {"order_id": order_id, "total": 40, "refunded": order_id in refunded}


def refund(order_id: int, amount: int) -> str:
    """Pays money back."""
    refunded.append(order_id)
    return f"Refunded {amount}."


def send_email(to: str, text: str) -> str:
    """Writes to a customer."""
    sent.append(to)
    return "Sent."


class ScriptedModel(GenericFakeChatModel):
    """Put a real chat model in its place."""

    def bind_tools(self, *_: Any, **__: Any) -> Any:
        return self


def script(role: str, *turns: str | tuple[str, dict[str, Any]]) -> ScriptedModel:
    messages = [
        AIMessage(turn)
        if isinstance(turn, str)
        else AIMessage("", tool_calls=[{"name": turn[0], "args": turn[1], "id": f"{role}-{number}"}])
        for number, turn in enumerate(turns)
    ]
    return ScriptedModel(messages=iter(messages))


def main() -> None:
    runtime = snaffle.Runtime(policy=Path(__file__).with_name("policy"))
    pay = ("refund", {"order_id": 7, "amount": 40})
    mail = ("send_email", {"to": "customer@example.com", "text": "We have refunded order 7."})
    models = {
        "triage": script("triage", ("lookup_order", {"order_id": 7}), pay, "Billing should refund order 7."),
        "billing": script("billing", pay, "Order 7 is refunded."),
        "mailer": script("mailer", mail, "The customer has been told."),
    }

    graph, previous = StateGraph(MessagesState), START
    for role, model in models.items():
        guard = SnaffleMiddleware(runtime, role=role)
        graph.add_node(role, create_agent(model, [lookup_order, refund, send_email], middleware=[guard]))
        graph.add_edge(previous, role)
        previous = role
    team = graph.compile(checkpointer=InMemorySaver())

    config: RunnableConfig = {"configurable": {"thread_id": "ticket-1"}}
    state = team.invoke({"messages": [HumanMessage("Order 7 arrived broken. Please refund it.")]}, config)
    while pauses := state.get("__interrupt__"):
        print(f"The team lead approves {pauses[0].value['tool']} {pauses[0].value['input']}\n")
        state = team.invoke(Command(resume={"approved": True, "by": "team lead"}), config)

    for message in state["messages"]:
        calls = [f"{call['name']} {call['args']}" for call in getattr(message, "tool_calls", [])]
        print(f"{message.type:5}  {message.text or calls[0]}".replace("\n", "\n       "))
    totals = runtime.report()["totals"]
    print(f"\n{totals['tool_calls']} calls, {totals['denied']} denied, {totals['asked']} asked about")
    print(f"Refunds paid: {len(refunded)}. E-mails sent: {len(sent)}.")


if __name__ == "__main__":
    main()
