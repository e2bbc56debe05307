"""The page, in a real browser."""

import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import sync_playwright

from rlx.analysis.report import write_report

NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium is on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens the page of the runs in `tmp_path`. Any error or request by it fails the test."""
    page, trouble = browser.new_page(offline=True), []

    def open_page():
        url = write_report([tmp_path], tmp_path / "report", figures=False).index.as_uri()
        page.on("request", lambda request: request.url == url or trouble.append(request.url))
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: trouble.append(str(what)))
        page.goto(url)
        return page

    yield open_page
    page.close()
    assert trouble == []


@pytest.fixture
def page(write_run, open_report):
    for env in ("cartpole", "acrobot"):
        for target, level in (("max", 100), ("double", 200)):
            for lr in (0.01, 0.1):
                scores = [level + 100 * lr + seed for seed in range(3)]
                rows = [(s, n, 25 * n, scores[s], 25) for n in range(1, 5) for s in range(3)]
                write_run(f"env={env} target={target} optimizer.lr={lr}", scores, episodes=rows)
    return open_report()


def test_every_view_draws(page):
    sections = page.locator("section:has(.charts)")
    assert sections.locator("h2").all_inner_texts() == [
        "Learning curves",
        "Final score",
        "Area under the curve",
        "Probability of improvement",
        "Effect of each factor",
        "Sensitivity to optimizer.lr",
        "Across envs",
        "Performance profiles",
    ]
    for section in sections.all():
        for select in section.locator("select").all():
            for index in range(select.locator("option").count()):
                select.select_option(index=index)
                assert section.locator(".series, .row").count() >= 4
                assert "NaN" not in section.inner_html()
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_reading_the_curves(page):
    curves = page.locator("#rlx-curves")
    first = curves.locator("svg").first
    heights = [line.bounding_box()["y"] for line in first.locator(".series").all()]
    assert heights == sorted(heights, reverse=True)  # each variant scores more than the last
    first.hover()
    assert "211 [208.5, 213.5]" in page.locator("#tooltip div").first.inner_text()

    box, whole = first.bounding_box(), first.text_content()
    corners = ({"x": 100, "y": 60}, {"x": box["width"] / 2, "y": 140})
    first.drag_to(first, source_position=corners[0], target_position=corners[1])
    assert "120" in whole  # the lowest ticks leave the axis
    assert "120" not in first.text_content()
    first.dblclick()
    assert first.text_content() == whole

    curves.get_by_role("button", name="target=max optimizer.lr=0.01").click()
    assert first.locator(".series").count() == first.locator(".band").count() == 3
    curves.get_by_label("Intervals").uncheck()
    assert first.locator(".band").count() == 0
    curves.get_by_label("Over").select_option("episodes")
    assert "episodes" in first.text_content()

    with page.expect_download() as download:
        curves.get_by_text("Save SVG").first.click()
    saved = "".join(ElementTree.parse(download.value.path()).getroot().itertext())
    assert "target=double optimizer.lr=0.1" in saved


def test_sorting_and_choosing_a_baseline(page):
    table = page.locator("#ranking table").first
    assert table.locator(".variant").first.inner_text() == "target=double optimizer.lr=0.1"
    table.get_by_text("Final mean").click()
    assert table.locator(".variant").first.inner_text() == "target=max optimizer.lr=0.01"

    improvement = page.locator("#rlx-improvement")
    assert improvement.text_content().count("1.00 [") == 6
    improvement.get_by_label("Baseline").select_option("target=double optimizer.lr=0.1")
    assert improvement.text_content().count("0.00 [") == 6


def test_names_stay_text(write_run, open_report):
    names = ["<script>", "</script><script>alert(1)</script>", "=1+1", "<!--<b>{{7*7}}\"'"]
    for name in names:
        write_run(f"target={name}", [1], episodes=[(0, 1, 50, 1, 50)])
    write_run("target=max", status="failed", eval_returns=[], error="<img src=x>")
    page = open_report()
    labels = [f"target={name}" for name in names]
    assert page.locator("#ranking .variant").all_inner_texts()[:4] == labels
    assert page.locator("#rlx-curves .legend button").all_inner_texts() == labels
    assert page.locator("#runs .error").inner_text() == "<img src=x>"
    assert page.locator("script").count() == 2
    assert page.locator("main img, main b, .band").count() == 0
    assert "too few seeds for an interval" in page.locator("#ranking").inner_text()
