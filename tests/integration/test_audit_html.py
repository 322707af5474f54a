"""`tare audit -o html` in Chromium."""

import base64

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from harness import dumps
from harness.browser import chromium
from harness.tools import GI, MI, tare, tare_json


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def open_page(items, *flags):
        (tmp_path / "audit.html").write_text(
            tare("audit", "--from=-", "-o", "html", *flags, input=dumps.text(items)).stdout
        )
        browser.get((tmp_path / "audit.html").as_uri())

    yield open_page
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {})


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
    )


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_the_verdict_comes_first_and_each_pool_has_its_bars(browser, show):
    show(dumps.example(), "--cpu-price=0.03", "--memory-price=0.004", "--currency=USD")
    assert texts(browser, "h1") == ["3 of 35 nodes reserve too little memory for daemons."]
    widths = """return [...document.querySelector(arguments[0]).children].map(
        (slice) => slice.getBoundingClientRect().width / slice.parentNode.getBoundingClientRect().width)"""
    held = (24 * GI + 100 * MI) / (256 * GI)
    assert browser.execute_script(widths, "#capacity svg") == pytest.approx(
        [held, 216 / 256, 40 / 256 - held], abs=0.002
    )
    assert browser.execute_script(widths, "#use svg") == pytest.approx([2040 / 24576, 1 - 2040 / 24576], abs=0.002)
    assert len(texts(browser, "#capacity svg")) == len(texts(browser, "#use svg")) == 6


def test_the_keyboard_alone_switches_policies_filters_and_sorts(browser, show):
    show(dumps.example())
    second = tare_json("audit", "--from=-", input=dumps.text(dumps.example()))["total"]["whatIf"][1]
    press(browser, Keys.TAB, Keys.ARROW_RIGHT)
    assert texts(browser, "#outcome b")[:2] == [second["policy"], f"{second['change']['memoryBytes'] / GI:+.2f}Gi"]
    press(browser, Keys.TAB, "SEARCH")
    assert texts(browser, "#count") == ["1 to 8 of 8 nodes"]
    press(browser, *[Keys.TAB] * 8, Keys.ENTER)
    assert texts(browser, "[aria-sort=descending]") == ["Daemons' memory"]
    assert texts(browser, "#nodes td:first-child") == [f"search-{i}" for i in reversed(range(8))]


def test_many_nodes_are_shown_a_page_at_a_time(browser, show):
    show([dumps.node(f"node-{i}", f"pool-{i % 5}") for i in range(500)])
    browser.find_element(By.CSS_SELECTOR, "#nodes button").click()
    browser.find_element(By.ID, "next").click()
    assert texts(browser, "#nodes td:first-child") == [f"node-{i}" for i in range(50, 100)]
    browser.find_element(By.ID, "filter").send_keys("node-499")
    assert texts(browser, "#nodes td:first-child") == ["node-499"]


def test_names_stay_text(browser, show):
    name = """</script><!--<img src=x onerror="document.title='run'">'{{data}}&amp;"""
    items = [dumps.node(name, name, held_memory=0), dumps.pod(name, name, memory="32Gi")]
    show(items, "--cpu-price=1", "--memory-price=1", "--currency", name)
    assert not texts(browser, "img") and len(texts(browser, "script")) == 2
    for selector in ("#nodes td", "#capacity tbody th", "#what-if tbody th", ".findings b", ".tiles", "#outcome"):
        assert name in texts(browser, selector)[0]


def test_it_is_light_or_dark_as_the_reader_likes_and_prints_light(browser, show):
    def ink(media, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})
        return browser.execute_script("return Number(getComputedStyle(document.body).color.match(/\\d+/)[0])")

    show(dumps.example())
    assert ink("screen", "dark") > 200 > 50 > ink("screen", "light") == ink("print", "dark")
    assert not browser.find_element(By.ID, "filter").is_displayed()
    assert base64.b64decode(browser.print_page()).startswith(b"%PDF")
