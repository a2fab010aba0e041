"""What a person can change, and pages that change by themselves."""

from pathlib import Path

from playwright.sync_api import Page, expect

from shop import TOKEN, Agent, Server, serving


def identify(page: Page, token: str = TOKEN) -> None:
    page.get_by_label("Your name").fill("lead")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_request_appears_live_and_is_granted_only_with_the_token(page: Page, empty: Server) -> None:
    page.goto(empty.address + "/approvals")
    agent = Agent(empty, "s")
    request = agent.propose("shipit to prod/cart")["request"]
    page.get_by_role("button", name="Allow once").click()
    identify(page, "wrong")
    expect(page.get_by_text("That token was refused")).to_be_visible()
    assert empty.ask(f"/v1/approvals/{request}") == {"status": "open"}
    identify(page)
    expect(page.get_by_text("No call is waiting")).to_be_visible()
    assert [agent.propose("shipit to prod/cart")["decision"] for _ in range(2)] == ["allow", "ask"]


def test_a_refusal_takes_its_reason_to_the_agent(page: Page, empty: Server) -> None:
    request = Agent(empty, "s").propose("shipit to prod/cart")["request"]
    page.goto(empty.address + "/approvals")
    page.get_by_label("A reason").fill("Not on a Friday")
    page.keyboard.press("Enter")
    identify(page)
    expect(page.get_by_role("status")).to_have_text("Refused.")
    assert empty.ask(f"/v1/approvals/{request}") == {"status": "refused", "by": "lead", "reason": "Not on a Friday"}


def test_a_live_update_keeps_what_is_open_and_a_finding_can_be_marked(page: Page, empty: Server) -> None:
    agent = Agent(empty, "s")
    agent.propose("rm -rf /")
    page.goto(empty.address + "/session?id=s&at=0#e0")
    agent.run("ls")
    expect(page.locator(".events > li")).to_have_count(2)
    expect(page.locator("details[open] summary")).to_be_focused()
    page.get_by_role("button", name="Mark as wrong").first.click()
    identify(page)
    expect(page.get_by_role("button", name="Take the mark back")).to_be_visible()
    assert empty.ask("/v1/report")["outcomes"]["wrong"] == 1


def test_a_proposal_is_backtested_applied_and_rolled_back(page: Page, empty: Server) -> None:
    for number in range(3):
        Agent(empty, str(number)).run(f"shipit to staging/app{number}", is_let=True)
    page.goto(empty.address + "/proposals")
    page.get_by_text("Narrow releases/deploy").click()
    expect(page.locator(".diff")).to_contain_text("shipit to staging/*")
    expect(page.locator("#backtest .results strong")).to_have_text("3")
    page.get_by_role("button", name="Apply").click()
    identify(page)
    expect(page.locator("h1 .badge")).to_have_text("applied")
    assert Agent(empty, "after").propose("shipit to staging/new")["decision"] == "allow"
    page.get_by_role("button", name="Roll back").click()
    expect(page.locator("h1 .badge")).to_have_text("rolled back")
    assert Agent(empty, "restored").propose("shipit to staging/new")["decision"] == "ask"


def test_the_printed_address_signs_a_reader_in(page: Page, tmp_path: Path) -> None:
    with serving(tmp_path) as server:
        page.goto(f"{server.address}/rules#token={TOKEN}")
        expect(page.locator("h1")).to_contain_text("Rules")
        expect(page).to_have_url(server.address + "/rules")


def test_without_that_address_a_reader_is_asked_for_the_token(page: Page, tmp_path: Path) -> None:
    with serving(tmp_path) as server:
        page.goto(f"{server.address}/rules")
        expect(page.locator("h1")).to_have_text("This dashboard is private")
        page.get_by_role("button", name="Sign in").click()
        identify(page)
        expect(page.locator("h1")).to_contain_text("Rules")


def test_a_session_is_paused_and_resumed(page: Page, empty: Server) -> None:
    agent = Agent(empty, "s")
    agent.run("ls")
    page.goto(empty.address + "/session?id=s")
    page.get_by_role("button", name="Pause", exact=True).click()
    identify(page)
    expect(page.locator(".notice")).to_have_text("Paused: lead paused it")
    assert agent.propose("ls src")["decision"] == "deny"
    page.get_by_role("button", name="Resume", exact=True).click()
    expect(page.locator(".notice")).to_have_count(0)
    assert agent.propose("ls src")["decision"] == "allow"
