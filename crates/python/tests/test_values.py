"""Arguments and results that JSON does not hold as they are."""

import asyncio
import json
from decimal import Decimal
from pathlib import Path
from subprocess import CalledProcessError, CompletedProcess
from typing import Any

import pytest

import snaffle


def test_no_form_of_result_carries_a_secret(runtime: snaffle.Runtime, secret: str) -> None:
    def give(value: Any) -> Any:
        with runtime.session():
            return snaffle.guard(name="fetch")(lambda: value)()

    for value in [{secret: 1}, ["a\t" + secret], CompletedProcess(["curl", secret], 0, "ok")]:
        assert type(shown := give(value)) is type(value) and secret not in repr(shown)
    assert "Mq9" not in give({"Credentials": {"SecretAccessKey": "Mq9/" * 10}})["Credentials"]["SecretAccessKey"]
    assert give(b"\xff\x00 " + secret.encode()).startswith(b"\xff\x00 [redacted")
    with pytest.raises(snaffle.ToolFailed, match=r"redacted.*exit status 3"):
        give(CalledProcessError(3, ["curl", secret]))


def test_a_bound_holds_however_the_number_is_given(project: Path) -> None:
    (project / ".snaffle" / "snaffle.yaml").write_text(
        "tools: { pay: { schema: { properties: { sum: { maximum: 100 } } } } }"
    )
    session = snaffle.Runtime(policy=project).session()
    sums = [101, "101", " 1e3", Decimal("100.5"), float("inf"), float("nan"), 100, "100", Decimal(7), Decimal]
    assert [session.begin("pay", {"sum": sum}).verdict.blocks for sum in sums] == [True] * 6 + [False] * 4


@pytest.mark.parametrize("value", [list(range(9000)), {str(n): n for n in range(9000)}, [{"id": "a"}] * 9000])
def test_the_cap_holds_for_many_small_items(project: Path, runtime: snaffle.Runtime, value: Any) -> None:
    (project / ".snaffle" / "snaffle.yaml").write_text("caps: { result_bytes: 500 }")
    shown = runtime.session().call("fetch", {}, lambda: value).value
    assert type(shown) is type(value) and 400 < len(json.dumps(shown)) < 2000


def test_an_async_listener_is_awaited_on_the_callers_loop(runtime: snaffle.Runtime) -> None:
    async def main() -> bool:
        async def listen(request: snaffle.Request) -> None:
            assert asyncio.get_running_loop() is loop
            runtime.approve(request.id, by="lead")

        loop = asyncio.get_running_loop()
        return (await runtime.session(on_request=listen).acall("send_email", {}, lambda: "sent")).ok

    assert asyncio.run(main())


def test_a_proposal_is_read_backtested_and_applied(project: Path) -> None:
    runtime = snaffle.Runtime(policy=project, ledger=project.parent / "ledger.db")
    for number in range(3):
        runtime.session(str(number)).call("drop_table", {}, lambda: None)
        runtime.mark_wrong(str(number), 0, by="lead")
    [offer] = [offer for offer in runtime.proposals() if offer["kind"] == "demote"]
    assert offer["id"] in runtime.briefing() and runtime.backtest(offer["id"])["false_relieved"] == 3
    with pytest.raises(snaffle.SnaffleError, match="deciders"):
        runtime.session(role="act").decide(offer["id"], "apply")
    runtime.decide(offer["id"], "apply", by="lead")
    assert runtime.session().begin("drop_table", {}).verdict.decision == "ask"
