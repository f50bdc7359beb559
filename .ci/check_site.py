"""Build the site, and read it in Chromium at the width of a phone."""

import json
import re

from playwright.sync_api import sync_playwright
from tools import MAKE, ROOT, find_chromium, run

SITE, WIDTH = ROOT / "_docs", 375


def equation_numbers() -> dict[str, list[str]]:
    """Return the numbers that each page's source gives to its equations."""
    found = {}
    for path in ROOT.glob("nbs/*/*.ipynb"):
        cells = json.loads(path.read_bytes())["cells"]
        text = "".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        found[str(path.relative_to(ROOT).with_suffix(".html"))] = re.findall(
            r"\\tag\{(.*?)\}", text
        )
    return found


if __name__ == "__main__":
    run(*MAKE, "docs")
    numbers, faults = equation_numbers(), []
    assert any(numbers.values()), "no equation has a number"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": WIDTH, "height": 700})
        for name in sorted(str(path.relative_to(SITE)) for path in SITE.rglob("*.html")):
            page.goto((SITE / name).as_uri())
            if (width := page.evaluate("document.documentElement.scrollWidth")) > WIDTH:
                faults.append(f"{name} is {width} pixels wide")
            shown = page.locator("math mtext:visible").all_text_contents()
            missing = (n for n in numbers.get(name, ()) if f"({n})" not in shown)
            faults += [f"{name} shows no number for equation {n}" for n in missing]
    assert not faults, "\n".join(faults)
