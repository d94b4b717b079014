"""The console in real Chromium. One orchestrator with keys and the scripted Claude serves the tests."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.orchestrator.desk.setting import VARIABLES
from tests.orchestrator.http.console.pages import BACKEND_KEY, GOODS, READ_KEY
from tests.orchestrators import running_orchestrator
from tests.services import free_port


# Not for the session: Playwright's event loop would be in the way of the async tests.
@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the console's tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(tmp_path_factory, embed_service, client, assistant_files, claude_server):
    client.upsert("console", GOODS)
    client.upsert("console-narrowed", GOODS[:1])
    folder = tmp_path_factory.mktemp("console")
    goods = 'collection = "console"\ncache.answers = false\n'
    unheard = f'[webhook]\nurl = "http://127.0.0.1:{free_port()}"\nsecret_variable = "HOOK_SECRET"'
    texts = {
        "market": goods,
        "taught": 'collection = "console-taught"',
        "grouped": goods,
        "narrowed": 'collection = "console-narrowed"\nretrieval.profile_filter.field = "plan"',
        "reviewed": goods,
        "strained": goods + "spending.daily_usd = 0.000001\n" + unheard,
    }
    for name, text in texts.items():
        (folder / f"{name}.toml").write_text(f'name = "{name}"\n{text}')
    files = [*(folder / f"{name}.toml" for name in texts), assistant_files["quick-pet"]]
    options = {"claude": claude_server, "api_key": BACKEND_KEY, "read_key": READ_KEY, **VARIABLES}
    with running_orchestrator(folder, embed_service.target, files, **options) as server:
        yield server


@pytest.fixture
def new_page(browser, server, claude):
    """Fails its test on a script error, a breach of the content policy, or a key or another host in a URL."""
    problems = []

    def new_page(url=server.url, key=BACKEND_KEY, prepare=None, **options):
        def check(address):
            if not address.removeprefix("blob:").startswith(url) or "key-for-tests" in address:
                problems.append(address)

        options = {"viewport": {"width": 1280, "height": 800}, "locale": "en-US"} | options
        page = contexts.enter_context(browser.new_context(**options)).new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or problems.append(line.text))
        page.on("request", lambda request: check(request.url))
        if key:
            page.add_init_script(f"sessionStorage.setItem('chaja-key', '{key}')")
        if prepare:
            prepare(page)
        page.goto(url)
        return page

    with ExitStack() as contexts:
        yield new_page
    assert not problems


@pytest.fixture
def page(new_page):
    page = new_page()
    expect(page.get_by_label("Message")).to_be_visible()
    return page
