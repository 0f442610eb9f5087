import os
import shutil

import pytest
from explorer_server import run_explorer
from helpers import PROJECT, TemporaryWiki, make_page
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'
UNSAFE_MARKDOWN = """<script>window.hit = 1</script> <img src=x onerror="window.hit = 1">
[a](javascript:window.hit=1) ![far](https://example.org/a.png) ![[dot.svg]] %%unseen%% [[Nowhere]]

| a | b |
|--:|---|
| [[Amplification#Write amplification|the cost]] | `[[code]]` |
"""

pytestmark = pytest.mark.skipif(not (CHROMIUM or os.environ.get("KG_CI")), reason="no Chromium")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    notes = TemporaryWiki(tmp_path_factory.mktemp("site") / "notes")
    shutil.copytree(PROJECT / "wiki", notes.root, dirs_exist_ok=True)
    title = "title: <img src=x onerror=alert(1)>"
    notes.write({"a b/Odd #1.md": make_page(title, body=UNSAFE_MARKDOWN), "dot.svg": SVG})
    with run_explorer(notes.root) as notes.url, sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        notes.browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield notes


@pytest.fixture
def page(site):
    """Yield a browser page. Fail on a console error or a request to another origin."""
    page = site.browser.new_page(base_url=site.url)
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: site.url in request.url or errors.append(request.url))
    yield page
    assert errors == []
    page.close()


def test_health_view_links_to_finding_and_outdated_chain(page):
    page.goto("/")
    expect(page.locator(".tile", has_text="outdated")).to_have_text("2outdated")
    page.get_by_role("link", name="outdated", exact=True).click()
    page.get_by_role("link", name="Capacity-Plan.md:13").click()
    expect(page.locator(".chain a")).to_have_text(
        ["Capacity-Plan", "Compaction-Cost-Estimate", "Event-Workload"]
    )
    expect(page.locator(".finding")).to_contain_text("kg review Capacity-Plan")
    page.go_back()
    expect(page.locator("h1")).to_have_text("outdated")


def test_search_view_works_with_keyboard_only(page):
    page.goto("/queries")
    expect(page.locator("h1")).to_have_text("SPARQL")
    page.keyboard.type("/tombstone\n")
    expect(page.locator(".hit mark").first).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Tombstone")


def test_page_view_renders_links_and_images_and_escapes_html(page):
    page.goto("/page/a%20b/Odd%20%231.md")
    expect(page.locator("h1")).to_have_text("<img src=x onerror=alert(1)>")
    for text in ("<script>window.hit = 1</script>", "[a](javascript:window.hit=1)", "[[code]]"):
        expect(page.locator(".prose")).to_contain_text(text)
    expect(page.locator(".prose")).not_to_contain_text("unseen")
    expect(page.locator(".prose .broken")).to_have_text(["x", "Nowhere"])
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 1)
    page.get_by_role("link", name="the cost").click()
    expect(page.locator("#h-writeamplification")).to_be_in_viewport()
    assert page.evaluate("() => window.hit") is None


def test_graph_view_applies_filters_overlays_and_focus(page):
    page.goto("/graph")
    page.get_by_label("mentions").uncheck()
    page.get_by_label("Colour by").select_option("staleness")
    page.reload()
    expect(page.get_by_label("mentions")).not_to_be_checked()
    expect(page.locator(".legend label", has_text="outdated")).to_have_text("outdated2")
    page.get_by_label("Colour by").select_option("findings")
    expect(page.locator(".legend")).to_contain_text("warning")
    page.get_by_label("Find a page").fill("event work")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Impact").click()
    expect(page.locator("aside")).to_contain_text("4 pages")
    page.goto("/graph?around=Skip-List")
    expect(page.locator(".legend label").first).to_be_visible()
    page.locator(".canvas").press("+")
    page.locator(".canvas").press("n")
    page.locator(".canvas").press("Enter")
    expect(page.locator("article")).to_be_visible()


def test_queries_view_runs_form_downloads_result_and_marks_error(page):
    page.goto("/queries/impact")
    page.get_by_label("page", exact=True).press_sequentially("Event-Workload")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(3)
    with page.expect_download() as download:
        page.get_by_role("button", name="csv").click()
    assert (
        download.value.path()
        .read_text()
        .startswith("note,title,type,direct,line,origin\nCompaction-Cost")
    )
    page.get_by_role("link", name="Edit the SPARQL").click()
    expect(page.get_by_label("SPARQL")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_label("SPARQL").fill("SELECT * {\n  ?a ?b ?c }}")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".editor .line")).to_have_text("?a ?b ?c }}")


def test_ideas_view_renders_in_dark_theme(page):
    page.goto("/ideas")
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    expect(page.locator(".lanes h2")).to_have_text(["Moving 2", "Resting 3", "Blocked 4"])
    expect(page.locator(".grid .card").first).to_contain_text("Staging-Cluster holds up")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 26)")


def test_page_view_refreshes_on_file_change(page, site):
    page.goto("/page/Later.md")
    expect(page.get_by_role("alert")).to_contain_text("There is no page")
    expect(page.locator("#name")).to_have_text("notes")
    site.write(Later="Now it is here.")
    expect(page.locator(".prose")).to_have_text("Now it is here.")
