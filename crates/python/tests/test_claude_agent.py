"""The SDK starts the copy of Claude Code that it bundles, so this runs only where loopback is the whole network."""

import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import claude_agent_sdk as sdk
import pytest

import snaffle
from snaffle.claude_agent import hooks

pytestmark = pytest.mark.skipif(
    "SNAFFLE_LOOPBACK_ONLY" not in os.environ, reason="crates/python/test runs it, in a network namespace"
)


def serve(commands: list[str], heard: list[str]) -> ThreadingHTTPServer:
    """A model that runs `commands` one by one, and then stops."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            block: dict[str, Any] = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": "Done."}
            if request.get("tools"):
                heard.append(json.dumps(request["messages"]))
                if commands:
                    block = {"type": "tool_use", "id": f"call_{len(heard)}", "name": "Bash", "input": {}}
                    delta = {
                        "type": "input_json_delta",
                        "partial_json": json.dumps({"command": commands.pop(0)}),
                    }
            usage = {"input_tokens": 1, "output_tokens": 1}
            message = {
                "id": f"m{len(heard)}",
                "role": "assistant",
                "model": "mock",
                "content": [],
                "usage": usage,
            }
            reason = "end_turn" if block["type"] == "text" else "tool_use"
            events = {
                "message_start": {"message": message},
                "content_block_start": {"index": 0, "content_block": block},
                "content_block_delta": {"index": 0, "delta": delta},
                "content_block_stop": {"index": 0},
                "message_delta": {"delta": {"stop_reason": reason}, "usage": usage},
                "message_stop": {},
            }
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for name, fields in events.items():
                self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n".encode())

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def test_calls_results_and_stops_are_judged(runtime: snaffle.Runtime, project: Path, secret: str) -> None:
    assert not Path("/etc/claude-code").exists(), "the client would load this machine's settings"
    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1
    (project / ".snaffle" / "snaffle.yaml").write_text("boundaries: { ask_programs: [touch] }")
    (project / "app.py").write_text(f"KEY = '{secret}'\n")
    heard: list[str] = []
    server = serve(["rm -rf .git", "cat app.py", "touch approved.txt", "echo x = 1 >> new.py"], heard)

    async def main() -> None:
        answer = lambda request: runtime.approve(request.id, by="lead")  # noqa: E731
        async with runtime.session("job", wait=60, on_request=answer):
            options = sdk.ClaudeAgentOptions(
                hooks=hooks(),
                cli_path=Path(sdk.__file__).with_name("_bundled") / "claude",
                cwd=project,
                allowed_tools=["Bash"],
                permission_mode="default",
                env={
                    "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
                    "ANTHROPIC_API_KEY": "dummy",
                    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                },
            )
            async for _ in sdk.query(prompt="Tidy up", options=options):
                pass

    asyncio.run(main())
    server.shutdown()
    assert (project / ".git").exists() and "safe-operations/" in heard[1]
    assert "redacted by Snaffle" in heard[2] and secret not in heard[-1]
    assert (project / "approved.txt").exists() and "unverified-stop" in heard[5]
    totals = runtime.report()["totals"]
    assert (totals["sessions"], totals["tool_calls"]) == (1, 4)
