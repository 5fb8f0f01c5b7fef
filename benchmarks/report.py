"""The size of the HTML report at 1,000 variables, and how soon Chromium makes it usable.

"Usable" runs from the start of navigation until a search has been typed, its card is shown and the next frame is
drawn. Each time is the median of fresh pages. Run as `python -m benchmarks.report`.
"""

import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np

import dsmga
from tests.report import examples
from tests.report.browser import chromium

N = 1000
PAGES = 3


def real_run():
    return dsmga.maximize(dsmga.problems.trap(N, seed=1), N, max_evaluations=60_000, rng=0)


CASES = {
    "Traps of 5, with a run of 100,000 evaluations": lambda: examples.run(examples.traps(N, 5), 100_000),
    "A real run on traps of 5, with its explanation and estimate": real_run,
    "A compression tree of 10 levels (1,024 variables)": lambda: examples.compressed(10),
    "3-SAT: 4,000 overlapping groups": lambda: examples.clauses(N),
    "A spreadsheet of 10 modules": lambda: examples.sheet(N, N // 10),
    "A spreadsheet with a weight of its own in every cell": lambda: examples.dense(N),
    "A model in which every pair is a group": lambda: examples.model(N, tuple(combinations(range(N), 2))),
}
SEARCH = """async name => {
    while (!document.querySelector("[data-ready]")) await new Promise(done => setTimeout(done, 5));
    const box = document.getElementById("search");
    box.value = name;
    box.dispatchEvent(new Event("input"));
    await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    return [performance.now() / 1000, document.querySelector("#selection h3").textContent];
}"""


def seconds_until_usable(browser, path, name):
    """Return the time by the clock, and the CPU time of the page's process."""
    with browser.new_page() as page:
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")
        page.goto(path.as_uri())
        seconds, found = page.evaluate(SEARCH, name)
        metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
    assert found == name
    return seconds, metrics["ProcessTime"]


def main():
    print("| Structure | Links | Size, MB | Written in, CPU s | Usable after, s | Page's CPU s |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder) / "report.html"
        for title, make in CASES.items():
            subject = make()
            structure = getattr(subject, "structure", subject)
            started = time.process_time()
            subject.report(path)
            written = time.process_time() - started
            timings = [seconds_until_usable(browser, path, structure.names[777]) for _ in range(PAGES)]
            figures = path.stat().st_size / 1e6, written, *np.median(timings, axis=0)
            print(f"| {title} | {len(structure.links):,} |", *(f"{figure:.2f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
