import pytest
from playwright.sync_api import sync_playwright

from tests.rigs.processes import require
from tests.rigs.served import serving

LONG = "unbroken" * 40
SCRIPT = "<script>document.title = 'ran'</script>"


@pytest.fixture
def page():
    program = require("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
        yield browser.new_page(viewport={"width": 390, "height": 800})
        browser.close()


def test_a_visitor_on_a_phone_reads_a_page_and_only_html_files_run_scripts(tmp_path, repo, page):
    article = f"---\ntitle: Wide\n---\n{LONG}\n\n    {LONG}\n\n|{LONG}|\n|-|\n\n{SCRIPT}"
    commit = repo.commit({"blog/a.md": article, f"blog/{LONG}.md": "", "blog/b.html": SCRIPT})
    fits = "document.documentElement.scrollWidth <= innerWidth"
    with serving(tmp_path, "serve", repo.path) as served:
        served.wait_until_listed(commit)
        page.goto(served.url)
        assert page.evaluate(fits)
        page.get_by_role("link", name="Wide").click()
        page.wait_for_url("**/blog/a")
        assert (page.title(), page.evaluate(fits)) == ("Wide", True)
        page.goto(f"{served.url}/_raw/blog/b.html")
        assert page.title() != "ran"
        page.goto(f"{served.url}/blog/b")
        assert page.title() == "ran"
