"""Time the endpoint and MCP on a copy of a wiki, and load the endpoint while pages are edited."""

import argparse
import http.client
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import anyio.from_thread
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright
from timing import KG_EXECUTABLE

import kg
from kg.utils.files import write_atomically

PAIR_QUERY = "SELECT ?l ?r { ?page field:bench_left ?l ; field:bench_right ?r }"
TYPES_QUERY = "SELECT ?type (COUNT(*) AS ?n) { ?page kg:typeName ?type } GROUP BY ?type"
RECORD_FRAMES_SCRIPT = """() => {
  window.gaps = [];
  const tick = (last) => requestAnimationFrame((now) => (last && gaps.push(now - last), tick(now)));
  tick(0);
}"""


def get_json(address: str, path: str, **parameters: str) -> dict:
    connection = http.client.HTTPConnection(address, timeout=600)
    connection.request("GET", f"{path}?{urlencode(parameters)}")
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200 or body.startswith(b'{"error"'):
        raise RuntimeError(f"{reply.status} {body[:200]!r}")
    return json.loads(body)


def write_edit(wiki: Path, number: int) -> None:
    text = f"---\nbench_left: {number}\nbench_right: {number}\n---\nEdit {number}, [[W{number}]].\n"
    write_atomically(wiki / "Bench.md", [text])


def print_median_time(name: str, run: Callable[[], object], runs: int = 5) -> None:
    seconds = []
    for _ in range(runs):
        start_time = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start_time)
    print(f"  {name:<32}{statistics.median(seconds):8.3f} s", flush=True)


def time_http(address: str, wiki: Path) -> None:
    request = partial(get_json, address)
    print_median_time("first answer", partial(request, "/sparql", query=TYPES_QUERY), 1)
    print_median_time("/sparql", partial(request, "/sparql", query=TYPES_QUERY))
    print_median_time("search", partial(request, "/api/search", q="edit notes"))
    print_median_time("page", partial(request, "/api/page", name="Bench"))
    print_median_time("findings", partial(request, "/api/findings"))
    print_median_time("graph with layout", partial(request, "/api/graph", layout="1"), 3)

    def save_and_reload() -> None:
        mark = request("/api/changes")["mark"]
        number = time.time_ns() // 10**6
        write_edit(wiki, number)
        request("/api/changes", after=mark)
        assert f"Edit {number}" in request("/api/page", name="Bench")["html"]

    print_median_time("from a save to the new page", save_and_reload)


def run_load_test(address: str, wiki: Path, clients: int, seconds: int) -> None:
    """Query from `clients` threads for `seconds`, and check that each answer is current."""
    end = time.monotonic() + seconds
    saved_edits = [0]
    write_edit(wiki, 0)

    def run_client(_: int) -> list[float]:
        waits = []
        while (start_time := time.monotonic()) < end:
            minimum_edit = saved_edits[-1]
            (row,) = get_json(address, "/sparql", query=PAIR_QUERY)["results"]["bindings"]
            assert int(row["l"]["value"]) == int(row["r"]["value"]) >= minimum_edit, row
            waits.append(time.monotonic() - start_time)
        return waits

    with ThreadPoolExecutor(clients) as pool:
        results = pool.map(run_client, range(clients))
        while time.monotonic() < end:
            time.sleep(0.5)
            write_edit(wiki, len(saved_edits))
            saved_edits.append(len(saved_edits))
        waits = [wait for client_waits in results for wait in client_waits]
    print(
        f"  {clients} clients, {seconds} s, {len(saved_edits) - 1} edits: {len(waits):,} answers,"
        f" all right; median {statistics.median(waits):.2f} s, slowest {max(waits):.2f} s"
    )


def time_explorer(address: str) -> None:
    """Print the gaps between frames while the whole graph is dragged and zoomed."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"http://{address}/graph")
        page.wait_for_selector(".legend label", timeout=120_000)
        page.evaluate(RECORD_FRAMES_SCRIPT)
        page.mouse.move(800, 450)
        for turn in range(6):
            page.mouse.down()
            page.mouse.move(800 + 200 * (-1) ** turn, 450, steps=40)
            page.mouse.up()
            page.mouse.wheel(0, -200)
            page.wait_for_timeout(300)
        gaps = sorted(page.evaluate("gaps"))
    median = gaps[len(gaps) // 2]
    percentile_95 = gaps[len(gaps) * 95 // 100]
    print(f"  graph frames: median {median:.0f} ms, 95th percentile {percentile_95:.0f} ms")


def time_mcp(wiki: Path) -> None:
    server = StdioServerParameters(
        command=KG_EXECUTABLE, args=["mcp", "--wiki", str(wiki)], env={**os.environ}
    )
    calls = {
        "query": {"query": TYPES_QUERY},
        "search": {"words": "edit notes"},
        "page": {"name": "Bench"},
    }
    with (
        anyio.from_thread.start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):

        def call_tool(tool: str) -> None:
            assert not portal.call(client.call_tool, tool, calls[tool]).is_error

        for tool in calls:
            print_median_time(f"MCP {tool}", partial(call_tool, tool))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wiki", type=Path)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=60, help="of load; 0 for none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work_directory:
        os.environ["KG_CACHE_DIR"] = f"{work_directory}/cache"
        wiki = shutil.copytree(options.wiki, Path(work_directory, "wiki"), symlinks=True)
        write_edit(wiki, 0)
        command = [KG_EXECUTABLE, "serve", "--wiki", str(wiki), "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = server.stderr.readline().split("/")[2]
                time_http(address, wiki)
                if shutil.which("chromium"):
                    time_explorer(address)
                if options.seconds:
                    run_load_test(address, wiki, options.clients, options.seconds)
            finally:
                server.terminate()
        time_mcp(wiki)
        print_median_time("API query", partial(kg.Wiki(wiki).query, TYPES_QUERY))
        print_median_time("API search", partial(kg.Wiki(wiki).search, "edit notes"))


if __name__ == "__main__":
    main()
