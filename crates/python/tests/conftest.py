from pathlib import Path

import pytest

import snaffle

POLICY = """
tools:
  drop_table: deny
  send_email: { permission: ask, limit: 1/hour }
  lookup_order: { effect: read }
  refund: { effect: mutate, key: order_id, verified_by: lookup_order }
"""


@pytest.fixture(autouse=True)
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """A scratch project, in a scratch home."""
    project = tmp_path / "home" / "my project"
    for folder in (".git", ".snaffle"):
        (project / folder).mkdir(parents=True)
    (project / ".snaffle" / "snaffle.yaml").write_text(POLICY)
    monkeypatch.setenv("HOME", str(project.parent))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(project)
    return project


@pytest.fixture
def runtime(project: Path) -> snaffle.Runtime:
    return snaffle.Runtime(policy=project / ".snaffle")


@pytest.fixture
def secret() -> str:
    return "ghp_" + "aB3d" * 9


@pytest.fixture
def binary() -> Path:
    """The command line, as `crates/python/test` builds it."""
    return Path(__file__).parents[3] / "target" / "debug" / "snaffle"
