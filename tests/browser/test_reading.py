"""What the pages show."""

import re
from typing import Literal
from urllib.parse import quote, urlsplit

import pytest
from playwright.sync_api import Page, expect

from shop import FAILURE, Agent, Server

SECTIONS = ["/", "/sessions", "/incidents", "/approvals", "/proposals", "/constitution", "/methodologies", "/rules"]
DETAILS = ["/events", "/session", "/incident", "/proposal", "/methodology", "/rule"]
LINKS = "links => links.map(link => link.getAttribute('href'))"
# The lowest ratio of any text's luminance to that of what lies behind it, as WCAG defines it.
CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    colours.forEach((colour) => { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); });
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (node) => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const texts = [...document.querySelectorAll("body :not(svg *)")].filter((n) => hasText(n) && n.checkVisibility());
  return Math.min(...texts.map((node) => {
    const ratio = luminance([getComputedStyle(node).color]) / luminance(behind(node));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


def links(page: Page) -> list[str]:
    return list(dict.fromkeys(page.eval_on_selector_all("main a[href^='/']", LINKS)))


def one_of_each(page: Page, server: Server) -> list[str]:
    """An address of every kind of page, found by following links."""
    found = {}
    for section in SECTIONS:
        page.goto(server.address + section)
        found.update({urlsplit(link).path: link for link in links(page) if urlsplit(link).path not in found})
        found[section] = section
    return [found[path] for path in SECTIONS + DETAILS if path in found] + ["/try?command=git+push+-f+origin+main"]


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (1280, "dark"), (360, "light")])
def test_every_page_fits_and_can_be_read(
    page: Page, shop: Server, pytestconfig: pytest.Config, width: int, scheme: Literal["light", "dark"]
) -> None:
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    addresses = one_of_each(page, shop)
    assert len(addresses) == len(SECTIONS + DETAILS) + 1
    for address in addresses:
        page.goto(shop.address + address)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        if folder := pytestconfig.getoption("screenshots"):
            name = urlsplit(address).path[1:] or "overview"
            page.screenshot(path=folder / f"{name}-{width}-{scheme}.png")
        expect(page.locator("h1")).to_have_count(1)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address
        assert page.evaluate(CONTRAST) >= 4.5, address


def test_no_link_is_dead(page: Page, shop: Server) -> None:
    seen = set()
    for address in one_of_each(page, shop):
        page.goto(shop.address + address)
        # Links that differ only in an id or a day take the same way.
        kinds = {re.sub(r"\b(id|key|session|at|since|until)=[^&]*", r"\1", link): link for link in links(page)}
        seen.update(kinds.values())
    assert [link for link in seen if not page.request.get(shop.address + link).ok] == []


def test_each_count_leads_to_as_many_events(page: Page, shop: Server) -> None:
    figures = {}
    for address in ["/", "/?role=do&since=14d", "/constitution", "/methodologies", "/rule?id=releases/deploy"]:
        page.goto(shop.address + address)
        for link in page.locator("main a[href^='/events?of=']:not(svg a, [href*=guided])").all():
            if re.fullmatch(r"(\D+\s)?[\d,]+", text := link.inner_text()):
                figures[link.get_attribute("href")] = text.split()[-1]
    assert len(figures) > 30
    for address, count in figures.items():
        page.goto(f"{shop.address}{address}")
        assert page.inner_text("h1 small") == count, address
        # One event can have several findings.
        events, findings = page.locator(".events > li").count(), page.locator(".finding").count()
        assert events <= int(count.replace(",", "")) <= max(events, findings) or events == 50, address


def test_a_filter_is_in_the_address_and_follows_the_reader(page: Page, shop: Server) -> None:
    page.goto(shop.address)
    page.get_by_label("Role").select_option("do")
    page.get_by_label("Since").fill("7d")
    page.keyboard.press("Enter")
    expect(page).to_have_url(shop.address + "/?role=do&since=7d")
    report = shop.ask("/v1/report?role=do&since=7d")
    expect(page.locator(".huge")).to_have_text(f"{report['health']:.1f}")
    page.get_by_role("navigation").get_by_text("Sessions").click()
    expect(page.locator("tbody tr")).to_have_count(report["totals"]["sessions"])
    page.goto(shop.address + "/sessions?agent=nobody")
    page.get_by_text("Clear the filter").click()
    expect(page).to_have_url(shop.address + "/sessions")
    page.goto(shop.address + "/?since=March")
    expect(page.locator("main")).to_contain_text("neither a date")


def test_paging_shows_each_session_once(page: Page, shop: Server) -> None:
    page.goto(shop.address + "/sessions")
    sessions = []
    while True:
        sessions += page.eval_on_selector_all("tbody td:first-child a", LINKS)
        if not page.locator("[rel=next]").count():
            break
        page.goto(f"{shop.address}{page.get_attribute('[rel=next]', 'href')}")
    assert sessions == [f"/session?id=shop-{number:02}" for number in reversed(range(60))]


def test_an_incident_shows_its_levels_path_and_defences(page: Page, shop: Server) -> None:
    page.goto(shop.address + "/incidents")
    page.locator("a[href^='/incident?']").first.click()
    expect(page.locator(".levels h3")).to_have_text(["Symptom", "Caller", "Context", "Trigger", "Pattern"])
    expect(page.locator(".levels")).to_contain_text("tests/test_cart.py:4")
    expect(page.locator(".path .cause")).to_contain_text("src/cart.py")
    expect(page.locator(".quarters h3")).to_have_count(4)


def test_the_binding_graph_lights_what_a_principle_is_bound_to(page: Page, shop: Server) -> None:
    page.goto(shop.address + "/constitution")
    page.locator(".graph a", has_text="safety-margin").focus()
    assert sorted(page.locator(".graph .lit text").all_text_contents()) == [
        "releases",
        "safe-operations",
        "safety-margin",
    ]


def test_the_keyboard_alone_reaches_a_finding_and_tries_a_command(page: Page, shop: Server) -> None:
    page.goto(shop.address + "/events?of=ask&key=releases")
    for key in ["Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("main")).to_be_focused()
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("summary:focus").count():
            break
    page.keyboard.press("Enter")
    expect(page.locator("details[open]")).to_contain_text("This deploys.")

    page.goto(shop.address + "/try")
    expect(page.locator("textarea")).to_be_focused()
    page.keyboard.type("cd /tmp\nshipit now")
    page.keyboard.press("Control+Enter")
    expect(page.locator("h2 .badge")).to_have_text("ask")
    assert shop.ask("/v1/approvals")["requests"] == []


def test_the_theme_is_kept(page: Page, shop: Server) -> None:
    page.goto(shop.address)
    page.get_by_role("button", name="Theme").click()
    page.goto(shop.address + "/rules")
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 20, 19)")


def test_a_page_with_no_records_says_what_to_do(page: Page, empty: Server) -> None:
    for section in [*SECTIONS[:5], "/events"]:
        page.goto(empty.address + section)
        expect(page.locator(".empty p")).to_be_visible()


def test_agents_text_stays_text(page: Page, empty: Server) -> None:
    text = "\"'></textarea></title></script><img src=x onerror=alert(1)><b id=planted>&amp;#?{{ 7*7 }}"
    for number in range(3):
        agent = Agent(empty, f"{text}{number}", agent=text, role=text, trace=text, cwd=f"{empty.project}/{text}")
        agent.send("prompt", text=text)
        agent.send("tool_call", tool=text, input={text: text})
        agent.run("pytest", f"{text}\n{FAILURE.replace('90', text)}", 1)
        agent.run("shipit to 'staging/<b id=planted>'", text, is_let=True)
        agent.run(f"shipit <<'END'\n{text}\nEND")
    for address in [*one_of_each(page, empty), f"/try?command={quote(text)}", f"/rule?id={quote(text)}"]:
        page.goto(empty.address + address)
        expect(page.locator("[aria-busy], #planted, main img, main script")).to_have_count(0)
    page.goto(empty.address + "/sessions")
    page.locator("tbody a").first.click()
    expect(page.locator(".crumb")).to_have_text(f"Sessions / {text}2")
