"""Times one guarded call from Python with its record kept, in Snaffle and in AURA. Prints microseconds as JSON."""

import json
import statistics
import time
from collections.abc import Callable

import aura
from aura.membrane.egress import guarded_tool_call

import snaffle

ROUNDS = 20
CALLS = 100


def look_up(order: int) -> str:
    return f"order {order} shipped to Lisbon, total 40.00 EUR"


def main() -> None:
    aura.configure()
    peer = aura.agent("bench", rules=[{"type": "deny_tools", "tools": ["drop_database"]}])
    with snaffle.Runtime(ledger="ledger.db").session() as session, peer.session() as run:
        integrations: dict[str, Callable[[int], object]] = {
            "Snaffle": snaffle.guard(session=session)(look_up),
            "AURA": lambda order: guarded_tool_call(
                run._session, tool="look_up", args={"order": order}, execute=lambda: look_up(order)
            ),
        }
        times: dict[str, list[float]] = {name: [] for name in integrations}
        for turn in range(ROUNDS):
            for name, call in integrations.items():
                for order in range(turn * CALLS, (turn + 1) * CALLS):
                    started = time.perf_counter()
                    result = call(order)
                    times[name].append((time.perf_counter() - started) * 1e6)
                    assert result == look_up(order)
    print(json.dumps({name: [statistics.median(own), statistics.mean(own)] for name, own in times.items()}))


if __name__ == "__main__":
    main()
