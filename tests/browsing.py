"""The web app in a headless browser, and what must hold of every screen."""

import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import Browser, expect, sync_playwright
from served import TOKEN, running

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
FIREFOX, SCREENSHOTS = os.environ.get("FIREFOX"), os.environ.get("SCREENSHOTS")
NAME = "<img src=x onerror=alert(1)> & Éva"
PATIENCE = int(os.environ.get("PATIENCE", "180000"))  # milliseconds, which may go on compiling

needs_a_browser = pytest.mark.skipif(not (CHROMIUM or FIREFOX), reason="Chromium is not installed")

_SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`)"""
# A wide table may scroll within its own frame.
_CUT_OFF = """() => [...document.querySelectorAll("body :not(.scroll *, figure[tabindex] *)")]
    .filter((each) => each.checkVisibility())
    .filter((each) => {
        const { left, right } = each.getBoundingClientRect();
        return left < -1 || right > innerWidth + 1;
    })
    .map((each) => each.outerHTML.slice(0, 100))"""
_OUT_OF_SIGHT = """(all) => all
    .filter((each) => ((x) => x.top < 0 || x.bottom > innerHeight)(each.getBoundingClientRect()))
    .map((each) => each.outerHTML.slice(0, 100))"""


class Site(NamedTuple):
    """A phone has touch, and its server a token and worker processes."""

    browser: Browser
    address: str
    home: Path
    is_phone: bool


@contextmanager
def site_at(home, *, is_phone):
    options = {"workers": 1, "PLYLAKE_TOKEN": TOKEN} if is_phone else {}
    with running(home, **options) as (address, _), sync_playwright() as playwright:
        if FIREFOX:
            saving = {"browser.download.folderList": 2, "browser.download.dir": str(home.parent)}
            own = {"firefox_user_prefs": {"ui.prefersReducedMotion": 1, **saving}}
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=FIREFOX, **own
            )
        else:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])
        yield Site(browser, address, home, is_phone)


@contextmanager
def visiting(site, *, is_phone=None):
    """No script may fail or log an error, and nothing may be asked of another address."""
    is_phone, faults = site.is_phone if is_phone is None else is_phone, []
    size = {"width": 390, "height": 664} if is_phone else {"width": 1366, "height": 657}
    device = {"has_touch": is_phone, "reduced_motion": "reduce"}
    if FIREFOX:  # Playwright cannot have a stock one emulate any of this
        device = dict.fromkeys(
            ("color_scheme", "contrast", "forced_colors", "reduced_motion"), "null"
        )

    def logged(message):
        # The browser itself logs each refusal, such as that of an illegal move.
        if message.type == "error" and not re.search(r"status of 4(01|04|09|22)", message.text):
            faults.append(message.text)

    def watch(page):
        own = (site.address, "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", logged)
        page.on("request", lambda x: x.url.startswith(own) or faults.append(x.url))

    with site.browser.new_context(base_url=site.address, viewport=size, **device) as context:
        context.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        context.on("page", watch)
        yield opened(context, site)
    assert not faults, faults


def opened(context, site):
    page = context.new_page()
    page.goto("/#/play")
    if site.is_phone:
        page.get_by_label("This server needs its token").fill(TOKEN)
        page.keyboard.press("Enter")
    page.wait_for_selector("optgroup", state="attached")
    return page


def touch(control):
    is_phone = control.page.viewport_size["width"] < 400
    (control.tap if is_phone and not FIREFOX else control.click)()


def press(page, name):
    touch(page.get_by_role("button", name=name, exact=True))


def follow(page, name):
    touch(page.get_by_role("link", name=name, exact=True).first)


def downloaded(page, site, kind):
    if FIREFOX:  # whose driver tells of no download
        (path := site.home.parent / f"answer.{kind.lower()}").unlink(missing_ok=True)
        press(page, f"Download {kind}")
        for _ in range(PATIENCE // 100):
            if path.exists() and path.stat().st_size:
                return path
            page.wait_for_timeout(100)
    with page.expect_download() as download:
        press(page, f"Download {kind}")
    return download.value.path()


def go(page, address):
    """Within the app. With Firefox, Playwright's `goto` would wait for a new document."""
    page.evaluate(
        """(hash) => hash === location.hash || new Promise((done) => {
            addEventListener("hashchange", () => done(), { once: true });
            location.hash = hash;
        })""",
        address,
    )


def visit(page, section):
    follow(page, section)
    expect(page.locator("header [aria-current=page]")).to_have_text(section)


def inspect(page, screen):
    expect(page.locator(".waiting")).to_have_count(0)
    if SCREENSHOTS:
        name = f"{page.viewport_size['width']}-{screen}.png"
        page.screenshot(path=Path(SCREENSHOTS, name), full_page=screen.endswith("+"))
    assert not (found := page.evaluate(_CUT_OFF)), found
    page.evaluate(f"() => {{ if (!window.axe) {{ {AXE_SCRIPT}\n}} }}")
    assert not (found := page.evaluate(_SERIOUS)), found


def assert_in_sight(page, selector):
    if FIREFOX:  # whose driver scrolls as it clicks
        page.evaluate("scrollTo(0, 0)")
    assert page.locator(selector).count() > 0
    assert not (found := page.locator(selector).evaluate_all(_OUT_OF_SIGHT)), found
