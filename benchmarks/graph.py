"""Stepping along the timeline of a run of 5,000 steps, beside the same on one of 50."""

import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.rigs.narrated import AGENTS, STOP, bearer, lines, step
from tests.rigs.processes import require
from tests.rigs.repos import Repo
from tests.rigs.served import serving, write_config

FRAMES = 200
# Each frame moves the time.
SCRUB = """async (count) => {
    const slider = document.querySelector("[role=slider]");
    const stride = Math.ceil(Number(slider.ariaValueMax) / count);
    const times = [];
    for (let n = 0; n < count; n++) {
        const key = n % 50 ? (stride > 1 ? "PageUp" : "ArrowRight") : n % 100 ? "End" : "Home";
        slider.dispatchEvent(new KeyboardEvent("keydown", { key }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, n) => time - times[n]).sort((a, b) => a - b);
}"""


def main():
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        repo = Repo(Path(name, "site.git"))
        tip = repo.commit({f"content/{n}.md": f"Page {n}" for n in range(300)})
        write_config(Path(name), {"demo": {"repo": repo.path, "agents": AGENTS}})
        browser = playwright.chromium.launch(executable_path=require("chromium"))
        slowest = {}
        with serving(Path(name)) as served:
            served.wait_until_listed(tip)
            for run, length in enumerate((50, 5_000), start=1):
                steps = [step(path=f"content/{n % 300}.md", id=f"{run}-{n}") for n in range(length)]
                for first in range(0, length, 1_000):
                    served.http.post(
                        f"{served.agent_env()['GLASSLOG_URL']}/steps/demo",
                        lines(*steps[first : first + 1_000]),
                        headers=bearer(),
                    )
                served.http.post(
                    f"{served.agent_env()['GLASSLOG_URL']}/steps/demo",
                    lines(STOP),
                    headers=bearer(),
                )
                page = browser.new_page()
                page.goto(f"{served.url}/_graph")
                expect(page.locator(".kinds")).to_contain_text(f"read {length:,}", timeout=60_000)
                time.sleep(6)
                slowest[length] = page.evaluate(SCRUB, FRAMES)[int(FRAMES * 0.95)]
                page.close()
    print(
        f"A frame of replay, 95th percentile: {slowest[5_000]:.1f} ms with 5,000 steps, beside "
        f"{slowest[50]:.1f} ms with 50: {slowest[5_000] / slowest[50]:.2f}"
    )


if __name__ == "__main__":
    main()
