"""Snaffle enforces how AI agents work. It wraps your loop, and never owns it.

Start from `Runtime`, open a `Session` on it, and mark tools with `guard`. The modules `langchain`,
`openai_agents` and `claude_agent` do the same for those frameworks.
"""

import importlib
from typing import TYPE_CHECKING

from ._call import Call, Guarded
from ._guard import ApprovalNeeded, Blocked, ToolFailed, guard
from ._native import SnaffleError, __version__
from ._runtime import Runtime
from ._session import DIAGNOSE_TOOL, Session, current_session
from ._verdict import Decision, Finding, Request, Verdict

__all__ = [
    "DIAGNOSE_TOOL",
    "ApprovalNeeded",
    "Blocked",
    "Call",
    "Decision",
    "Finding",
    "Guarded",
    "Request",
    "Runtime",
    "Session",
    "SnaffleError",
    "ToolFailed",
    "Verdict",
    "__version__",
    "current_session",
    "guard",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """An adapter is imported on first use, since each needs its framework."""
        if name not in ("claude_agent", "langchain", "openai_agents"):
            raise AttributeError(f"module 'snaffle' has no attribute {name!r}")
        return importlib.import_module(f".{name}", __name__)
