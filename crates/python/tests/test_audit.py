"""The ledger from Python, through a server, and against AURA's own code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from aura.core.spine import AuditSpine

import snaffle

AWKWARD = {
    "text": "héllo 世界 \x00\x7f\u2028😀",
    "numbers": [1.0, 1e-07, 1e22, 0.1, -0.0, 2**63, 5e-324],
    "é": {},
    "Z": [],
}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True)


def test_auras_verifier_accepts_an_export(binary: Path, project: Path) -> None:
    with snaffle.Runtime.open().session("s", agent_ref="Acme/Bot") as session:
        session.prompt("Refund order 7")
        session.call("log", AWKWARD, lambda **_: "done")
        session.call("send_email", {}, lambda: "sent")
        session.runtime.approve(session.runtime.requests()[0].id, by="lead")
        session.call("drop_table", {}, lambda: "gone")
    log = project / "s.jsonl"
    log.write_text(run(binary, "audit", "export", "--format", "aura").stdout)
    verify = (Path(sys.executable).with_name("aura"), "verify", "chain", log)
    assert run(*verify).returncode == 0
    events = AuditSpine.from_jsonl(log).stream()
    kinds = {"tool.call", "tool.result", "constraint.approval_required", "constraint.approved", "constraint.violated"}
    assert kinds < {event.kind for event in events} and events[0].agent_ids["agent_ref"] == "acme/bot"
    log.write_text(log.read_text().replace("drop_table", "log"))
    assert run(*verify).returncode == 1


def test_a_log_that_aura_wrote_verifies(binary: Path, project: Path) -> None:
    log = project / "theirs.jsonl"
    spine = AuditSpine(session_id="aura_sess_1", aura_id="AURA-0001", log_path=log)
    for kind in ("session.open", "turn.start", "session.close"):
        spine.append(kind, {**AWKWARD, "large": 10**30})
    found = json.loads(run(binary, "audit", "verify", "--json", log).stdout)
    assert found == {"ok": True, "events": 3, "problem": None, "is_closed": True}


def test_a_session_is_paused_resumed_and_receipted(project: Path) -> None:
    runtime = snaffle.Runtime(ledger=project.parent / "ledger.db")
    with runtime.session("s") as session:
        runtime.order("s", "pause", by="lead", reason="Lunch")
        assert "Lunch" in session.call("log", {}, lambda: "done").text
        runtime.order("s", "resume", by="lead")
        assert session.call("log", {}, lambda: "done").ok
        with pytest.raises(snaffle.SnaffleError, match="oidc"):
            session.sign_in("a.b.c")
    assert runtime.verify()["ok"] and len(runtime.receipt("s")["interventions"]) == 2


def test_a_runtime_can_leave_the_judging_to_a_server(binary: Path, secret: str) -> None:
    environment = {"HOME": os.environ["HOME"], "SNAFFLE_TOKEN": "sesame"}
    with subprocess.Popen(
        [binary, "serve", "--port", "0"], env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            address = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
            runtime = snaffle.Runtime(server=address, token="sesame")
            session = runtime.session(wait=30, on_request=lambda request: runtime.approve(request.id, by="lead"))
            assert not session.call("drop_table", {}, lambda: "gone").ok
            sent = session.call("send_email", {}, lambda: {"key": secret})
            assert sent.ok and sent.value["key"].startswith("[redacted")
        finally:
            server.kill()
    assert "start that server" in session.call("log", {}, lambda: "done").text


def test_a_person_gives_a_phase_and_a_goal() -> None:
    runtime = snaffle.Runtime()
    runtime.order("job", "set_phase", by="dev", phase="plan")
    runtime.order("job", "set_goal", by="dev", objective="Answer the ticket", budget={"calls": 5})
    assert runtime.handle({"type": "tool_call", "session": "job", "tool": "send_email", "input": {}}).decision == "deny"
    assert runtime.handle({"type": "stop", "session": "job", "text": "Later."}).decision == "deny"
    assert runtime.course("job")["goal"]["continued"] == 1
