import asyncio
import dataclasses
import json
import os
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

import snaffle

ROOT = Path(__file__).parents[3]


def test_a_guarded_tool_runs_only_in_a_session_that_allows_it(runtime: snaffle.Runtime) -> None:
    ran = []

    @snaffle.guard
    def save(note: str) -> int:
        ran.append(note)
        return len(ran)

    with pytest.raises(snaffle.SnaffleError, match="no session is open"):
        save("lost")
    with runtime.session(role="do") as session:
        assert save("first") == 1
        with session.child("planner", role="plan") as planner:
            with pytest.raises(snaffle.Blocked, match="read-only") as raised:
                save("planned")
            with planner.child("helper", role="do"), pytest.raises(snaffle.Blocked, match="no more rights"):
                save("handed on")
        assert save(note="second") == 2
    assert ran == ["first", "second"]
    assert raised.value.verdict.findings[0].rule == "least-privilege/read-only-role"


def test_rules_see_arguments_by_name_however_they_are_passed(runtime: snaffle.Runtime) -> None:
    class Shop:
        @snaffle.guard(name="send_email")
        def write(self, to: Path, amount: Decimal = Decimal("1.50"), **more: Any) -> None: ...

    with runtime.session(), pytest.raises(snaffle.ApprovalNeeded):
        Shop().write(Path("a/b"), tags={"x"})
    assert runtime.requests()[0].input == {"to": "a/b", "amount": 1.5, "tags": ["x"]}


def test_secrets_leave_results_of_every_shape_and_exceptions(runtime: snaffle.Runtime, secret: str) -> None:
    @dataclasses.dataclass
    class Account:
        key: str

    @snaffle.guard
    def fetch(number: int) -> Any:
        if isinstance(results[number], Exception):
            raise results[number]
        return results[number]

    line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    pem = f"-----BEGIN PRIVATE KEY-----\n{line}\n{line}\n-----END PRIVATE KEY-----\n"
    results: list[Any] = [
        secret,
        {"n": 1, "keys": (f"a\n{secret}", pem)},
        secret.encode(),
        subprocess.CompletedProcess([], 0, secret, None),
        Account(secret),
        {(1, 2): secret},
        Account("nothing to hide \udc80"),
        KeyError(secret),
        KeyError("plain"),
    ]
    with runtime.session() as session:
        got = [fetch(number) for number in range(7)]
        with pytest.raises(snaffle.ToolFailed, match="redacted") as raised:
            fetch(7)
        with pytest.raises(KeyError, match="plain"):
            fetch(8)
    assert all("redacted by Snaffle" in repr(value) for value in got[:6]) and got[6] is results[6]
    assert secret not in repr([got, raised.value, raised.value.__context__]) and line not in repr(got)
    assert [type(value) for value in got[:4]] == [type(value) for value in results[:4]] and got[1]["n"] == 1
    assert "secret-handling" in (session.take_advice() or "") and session.take_advice() is None


def test_a_cancelled_refund_is_not_paid_again_until_it_is_looked_up(runtime: snaffle.Runtime) -> None:
    started = asyncio.Event()

    @snaffle.guard
    async def refund(order_id: int, hangs: bool = False) -> str:
        started.set()
        await asyncio.sleep(60 if hangs else 0)
        return "paid"

    async def main() -> None:
        async with runtime.session() as session:
            lost = asyncio.create_task(refund(7, hangs=True))
            await started.wait()
            lost.cancel()
            with pytest.raises(snaffle.Blocked, match="repeat-in-doubt"):
                await refund(7)
            assert (await session.acall("lookup_order", {"order_id": 7}, lambda order_id: "open")).ok
            assert await refund(7) == "paid"

    asyncio.run(main())


def test_calls_wait_for_a_person_without_holding_up_the_loop(runtime: snaffle.Runtime) -> None:
    async def send(id: str, wait: float) -> snaffle.Guarded:
        return await runtime.session(id, wait=wait).acall("send_email", {}, lambda: "sent")

    async def person() -> None:
        while len(open := {request.session: request.id for request in runtime.requests()}) < 3:
            await asyncio.sleep(0)
        runtime.approve(open["yes"], by="lead")
        runtime.refuse(open["no"], by="lead", reason="Wrong customer.")

    async def main() -> Any:
        return await asyncio.gather(send("yes", 60), send("no", 60), send("silence", 0.01), person())

    yes, no, silence, _ = asyncio.run(main())
    assert (yes.value, no.after, silence.after) == ("sent", None, None)
    assert "Wrong customer." in no.text and silence.before.decision == "deny"
    assert runtime.report()["totals"]["tool_calls"] == 3


def test_other_threads_run_while_a_call_waits_for_the_ledger(project: Path) -> None:
    runtime = snaffle.Runtime(ledger=project / "ledger.db")
    session = runtime.session()
    session.prompt("Go")
    holder = sqlite3.connect(project / "ledger.db", isolation_level=None, check_same_thread=False)
    holder.execute("BEGIN IMMEDIATE")
    # If the GIL were held, this could not run, and the call would give up on the lock.
    threading.Timer(0.1, holder.rollback).start()
    assert session.call("save", {}, lambda: "saved").ok


def test_mistakes_are_named(runtime: snaffle.Runtime) -> None:
    with pytest.raises(ValueError, match="field `tool` is missing"):
        runtime.handle({"type": "tool_call", "session": "s"})
    with pytest.raises(snaffle.SnaffleError, match="missing is not a folder"):
        snaffle.Runtime(policy="missing")
    with pytest.raises(snaffle.SnaffleError, match="no open request"):
        runtime.approve("0", by="lead")
    with pytest.raises(ValueError, match="seconds"):
        runtime.session(wait=-1)
    with pytest.raises(TypeError, match="generator"):
        snaffle.guard(lambda: (yield))


def test_the_scenario_gives_the_verdicts_that_it_gives_over_http(project: Path, binary: Path) -> None:
    (project / ".snaffle" / "snaffle.yaml").unlink()
    (project / "src").mkdir()
    (project / "src" / "cart.py").write_text("def total(prices):\n    return sum(prices) * 0.9\n")
    environment = {"HOME": os.environ["HOME"], "SNAFFLE_TOKEN": "sesame"}
    server = subprocess.Popen([binary, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True)
    try:
        assert server.stdout
        address = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
        # It keeps no ledger, so it can use the same session's id, and so the same ids for requests.
        runtime, opener = snaffle.Runtime(), urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for line in (ROOT / "tests" / "cases" / "scenario.jsonl").read_text().splitlines():
            event = {**json.loads(line), "session": "s", "cwd": str(project)}
            body, headers = json.dumps(event).encode(), {"Authorization": "Bearer sesame"}
            theirs = json.load(opener.open(urllib.request.Request(f"{address}v1/events", body, headers)))
            theirs["findings"] = [snaffle.Finding(**finding) for finding in theirs["findings"]]
            ours = dataclasses.replace(runtime.handle(event), text=None)
            assert ours == snaffle.Verdict(**theirs) and ours.decision == event["expect"]
    finally:
        server.kill()


@pytest.mark.parametrize(
    ("example", "ending"),
    [
        ("plain_loop.py", "Refunds paid: 1\n"),
        ("support_team.py", "4 calls, 1 denied, 1 asked about\nRefunds paid: 1. E-mails sent: 1.\n"),
    ],
)
def test_the_examples_pay_once(example: str, ending: str) -> None:
    script = Path(__file__).parents[1] / "examples" / example
    assert subprocess.check_output([sys.executable, script], text=True).endswith(ending)
