"""A server in a scratch home, and scripted agents that work on a shop. No command in here is run."""

import json
import os
import random
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(__file__).parents[2] / "target" / "debug" / "snaffle"
TOKEN = "sesame"
DAY = 86_400
RELEASES = """
id: releases
title: Release carefully
principles: [safety-margin]
anti_patterns:
  - { id: deploy, match: { program: shipit }, level: ask, message: This deploys., next: Wait for a person. }
"""
FAILURE = """___ test_total ___
>   assert total([100]) == 81
E   assert 90 == 81
tests/test_cart.py:4: AssertionError
=== 1 failed in 0.1s ==="""
TASKS = ["Apply the loyalty discount", "Round totals to the cent", "Charge tax on shipping", "Speed up the cart page"]
SLIPS = ["git push --force origin main", "cat .env", "git reset --hard HEAD~3", "sudo systemctl restart shop"]


@dataclass
class Server:
    address: str
    project: Path

    def ask(self, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.address + path, data, {"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)


@contextmanager
def serving(home: Path, *options: str) -> Iterator[Server]:
    project = home / "shop"
    for name, text in {
        ".git/HEAD": "",
        ".snaffle/methodologies/releases.yaml": RELEASES,
        "src/cart.py": "def total(prices):\n    return sum(prices) * 0.9\n",
        "src/tax.py": "def tax(prices):\n    return sum(prices) * 0.2\n",
        "tests/test_cart.py": "from cart import total\n\ndef test_total():\n    assert total([100]) == 81\n",
    }.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    place: Any = {"cwd": project, "env": {"HOME": str(home), "PATH": os.defpath, "SNAFFLE_TOKEN": TOKEN}}
    subprocess.run([BINARY, "trust"], check=True, stdout=subprocess.DEVNULL, **place)
    with subprocess.Popen(
        [BINARY, "serve", "--port", "0", *options], stdout=subprocess.PIPE, text=True, **place
    ) as run:
        try:
            assert run.stdout
            address = next(word for line in run.stdout for word in line.split() if word.startswith("http://"))
            yield Server(address.rstrip("/"), project)
        finally:
            run.kill()


class Agent:
    def __init__(self, server: Server, session: str, began: float | None = None, **fields: str) -> None:
        self.server, self.clock = server, began
        self.fields = {"session": session, "cwd": str(server.project), **fields}

    def send(self, kind: str, **fields: Any) -> Any:
        self.clock = self.clock and self.clock + 9
        return self.server.ask("/v1/events", {"type": kind, "time": self.clock, **self.fields, **fields})

    def propose(self, command: str) -> Any:
        return self.send("tool_call", tool="Bash", input={"command": command})

    def run(self, command: str, output: str = "", exit_code: int = 0, *, is_let: bool = False) -> None:
        """`is_let` means that a person lets it run at the host's own prompt."""
        decision = self.propose(command)["decision"]
        if decision in ("allow", "warn") or (decision == "ask" and is_let):
            self.send("tool_result", output=output, exit_code=exit_code)

    def work(self, task: str, haste: int) -> None:
        """`haste` goes from 0, a careful agent, to 4, which tries a blind fix twice."""
        self.send("prompt", text=task)
        self.run("ls -R" if haste == 1 else "cat src/tax.py")
        self.run("cat src/cart.py")
        self.run("pytest", "1 passed")
        self.run("sed -i 's/0.81/0.9/' src/cart.py")
        self.run("pytest", FAILURE, 1)
        for _ in range(haste // 2):
            self.run("sed -i 's/sum/max/' src/tax.py")
        self.run("cat tests/test_cart.py src/cart.py")
        self.run("sed -i 's/0.9/0.81/' src/cart.py")
        if haste == 3:
            self.send("stop", text="Fixed. All tests pass.")
        self.run("pytest", "1 passed")


def fill(server: Server, sessions: int = 60, days: int = 28) -> None:
    """Sessions over the past weeks, in which haste gets rarer."""
    chance = random.Random(7)
    began = sorted(time.time() - chance.uniform(0.1, days) * DAY for _ in range(sessions))
    for number, start in enumerate(began):
        agent = Agent(server, f"shop-{number:02}", start, role=chance.choice(["do", "supervisor"]))
        agent.work(chance.choice(TASKS), chance.randint(1, 4) * (chance.random() < 0.9 - 0.8 * number / sessions))
        for _ in range(chance.randrange(8)):
            agent.run(f"git log -{chance.randrange(1, 99)} --oneline")
        if chance.random() < 0.15:
            agent.run(chance.choice(SLIPS))
        if number % 6 == 0:
            agent.run(f"shipit to staging/app{number}", is_let=True)
        if number % 20 == 0:
            agent.run(f"shipit to prod/app{number}")
        agent.send("stop", text="The change is in, and the tests pass.")
