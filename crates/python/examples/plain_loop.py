"""An agent loop with no framework. The model is a script, and no money moves.

python crates/python/examples/plain_loop.py
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import snaffle

refunded: list[int] = []


def lookup_order(order_id: int) -> dict[str, Any]:
    return {"order_id": order_id, "total": 40, "refunded": order_id in refunded}


def refund(order_id: int, amount: int) -> str:
    refunded.append(order_id)
    raise TimeoutError("the payment service did not answer")


TOOLS: dict[str, Callable[..., Any]] = {"lookup_order": lookup_order, "refund": refund}


def model() -> Iterator[str | tuple[str, dict[str, Any]]]:
    """A real model would be given the messages, and `snaffle.DIAGNOSE_TOOL` among its tools."""
    yield "lookup_order", {"order_id": 7}
    yield "refund", {"order_id": 7, "amount": 40}
    yield "refund", {"order_id": 7, "amount": 40}
    yield "Your order is refunded."
    yield "lookup_order", {"order_id": 7}
    yield "Your order is refunded."


def main() -> None:
    runtime = snaffle.Runtime(policy=Path(__file__).with_name("policy"))

    def ask_the_lead(request: snaffle.Request) -> None:
        print(f"The team lead approves {request.tool} {request.input}\n")
        runtime.approve(request.id, by="team lead")

    with runtime.session(wait=60, on_request=ask_the_lead) as session:
        session.prompt("Order 7 arrived broken. Please refund it.")
        for turn in model():
            print(f"Model: {turn}")
            if not isinstance(turn, str):
                tool, arguments = turn
                print(session.call(tool, arguments, TOOLS[tool]).text, end="\n\n")
            elif (verdict := session.stop(turn)).blocks:
                print(verdict.text, end="\n\n")
            else:
                break
    print(f"\nRefunds paid: {len(refunded)}")


if __name__ == "__main__":
    main()
