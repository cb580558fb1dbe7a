"""The report and Dagster's UI, in Firefox."""

import os
import socket
import time
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from benchmarks.daily.tools import installed

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def browser():
    prefix = installed("firefox", "geckodriver", "gtk3", "alsa-lib", "xorg-libxtst")
    options = webdriver.FirefoxOptions()
    options.binary_location = str(prefix / "bin" / "FirefoxApp" / "firefox")
    options.add_argument("--headless")
    # It can then reach nothing but addresses on loopback.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.connectivity-service.enabled", False)
    env = os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib"), "FONTCONFIG_PATH": str(prefix / "etc" / "fonts")}
    service = webdriver.FirefoxService(str(prefix / "bin" / "geckodriver"), env=env)
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1400, 900)
        yield driver


def test_the_report_stands_alone_opens_with_an_overview_and_keeps_names_as_text(copied, browser):
    source = f'#line 1 "{MARKUP.replace(chr(34), chr(39))}.c"\n' + (copied.corpus / "blur" / "blur.c").read_text()
    busy = "volatile long sink;\nint once(void) { for (long i = 0; i < 900000; i++) sink = i; return 0; }\n"
    manifest = copied.program("own", source + busy + "__attribute__((constructor)) void early(void) { once(); }\n")
    manifest.write_text(manifest.read_text().replace('"{exe}"', '"{exe}", "300"'))
    page = Path(copied.json("audit", manifest, "--runs", 2)["report"])
    assert copied.json("report") == {"report": str(page)}
    browser.get(page.rename(copied.folder / "moved.html").as_uri())
    sections = {section.get_attribute("id"): section for section in browser.find_elements(By.TAG_NAME, "section")}
    assert list(sections)[:7] == ["overview", "verdict", "promotion", "speedups", "audit", "noise", "quality"]
    measured, in_use, advice = (part.text for part in sections["overview"].find_elements(By.TAG_NAME, "p"))
    assert "of 4 programs" in measured and "learned inlining at -Oz and -Os" in in_use and "forkwise tune" in advice
    assert "unroll was not promoted, because it " in sections["promotion"].text.partition("forkwise run quick")[2]
    assert "3 real programs that they never saw" in sections["verdict"].text
    assert "<img src=x onerror='document.title=1'>.c" in sections["audit"].text
    assert (browser.title, browser.find_elements(By.TAG_NAME, "img")) == ("Forkwise report", [])
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    for name in ("speedups", "audit", "noise", "quality"):
        assert "Made by forkwise " in sections[name].text
        assert sections[name].find_element(By.TAG_NAME, "svg").size["height"] > 100
    # Firefox's window cannot be as narrow as a phone.
    browser.execute_script("document.documentElement.style.width = '390px'")
    assert browser.execute_script("return document.body.scrollWidth") <= 390


def test_an_asset_is_materialised_from_the_ui(session, browser):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def click(path):
        def clicked(_):
            buttons = [b for b in browser.find_elements(By.XPATH, path) if b.is_enabled() and b.is_displayed()]
            return buttons and browser.execute_script("arguments[0].click(); return true", buttons[-1])

        # The page may draw a button anew between finding and clicking it.
        WebDriverWait(browser, 300, ignored_exceptions=[StaleElementReferenceException]).until(clicked)

    with session.started("ui", "--port", port) as ui:
        while socket.socket().connect_ex(("127.0.0.1", port)):
            assert ui.poll() is None
            time.sleep(0.5)
        browser.get(f"http://127.0.0.1:{port}/assets/programs?view=partitions&partition=blur")
        click("//button[contains(., 'Materialize')]")
        click("//*[@role='dialog']//button[contains(., 'All')]")
        click("//*[@role='dialog']//button[contains(., 'Launch')]")
        WebDriverWait(browser, 300).until(lambda _: any(run.is_finished for run in session.dagster_runs()))
    assert [run.is_success for run in session.dagster_runs()] == [True]
    assert "blur" in session.tables.read("programs")["program"]
