import json
from pathlib import Path

from tests.rigs.processes import require

_AXE = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"


def check_page(page):
    """It has no fault that axe finds, and does not scroll sideways."""
    require("npm")
    page.evaluate(_AXE.read_text())
    found = page.evaluate("axe.run({preload: false})")["violations"]
    faults = [
        (each["id"], each["nodes"][0]["failureSummary"], each["nodes"][0]["html"]) for each in found
    ]
    assert not faults, json.dumps([page.url, page.viewport_size, faults], indent=1)
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
