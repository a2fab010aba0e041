"""Snaffle's answers, with the fields that they have in JSON."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Decision = Literal["allow", "warn", "ask", "deny"]
Action = Literal["apply", "reject", "roll_back"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One rule's objection."""

    rule: str
    principle: str | None
    decision: Decision
    message: str
    next: str
    would: Decision | None = None
    target: str | None = None
    repeated: bool = False


@dataclass(frozen=True, slots=True)
class Verdict:
    """The answer to one event."""

    decision: Decision
    findings: list[Finding]
    text: str | None = None
    """All that the agent should read: the findings, then the guidance."""
    context: str | None = None
    output: str | None = None
    request: str | None = None
    recovery: dict[str, Any] | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def blocks(self) -> bool:
        """Whether the action must not simply go ahead."""
        return self.decision in ("ask", "deny")


@dataclass(frozen=True, slots=True)
class Request:
    """A call that waits for a person."""

    id: str
    session: str
    index: int
    agent: str | None
    cwd: str
    tool: str
    input: Any
    findings: list[Finding]


def with_findings(fields: dict[str, Any]) -> dict[str, Any]:
    fields["findings"] = [Finding(**finding) for finding in fields["findings"]]
    return fields
