import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from shop import TOKEN, Server, fill, serving


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--screenshots", type=Path, help="a folder for a picture of each page")


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A page whose test fails on a script's error, a breach of the content policy, or a request to elsewhere."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: faults.append(line.text) if "Content Security" in line.text else None)
    page.on("request", lambda sent: None if sent.url.startswith("http://127.0.0.1:") else faults.append(sent.url))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def filled(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Server]:
    """Four weeks of sessions, for tests that only read."""
    with serving(tmp_path_factory.mktemp("home")) as server:
        fill(server)
        yield server


def signed_in(page: Page, server: Server) -> Server:
    """Gives the browser the cookie for reading, and not the token."""
    assert page.request.post(server.address + "/sign-in", headers={"Authorization": f"Bearer {TOKEN}"}).ok
    return server


@pytest.fixture
def shop(page: Page, filled: Server) -> Server:
    return signed_in(page, filled)


@pytest.fixture
def empty(page: Page, tmp_path: Path) -> Iterator[Server]:
    with serving(tmp_path) as server:
        yield signed_in(page, server)
