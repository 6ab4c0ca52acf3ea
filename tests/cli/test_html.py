"""The HTML report, as a browser shows it."""

import html
import json
import re
import shutil
from typing import Any

from support import WARPGRIND, ToolTest, main, needs

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = '</code><script>document.title="ran"</script><img src=x onerror="document.title=`ran`">'
SOURCE = ["int before;", "tile[t] = in[t];", "out[t] = tile[63 - t];", f"// {MARKUP}"]

# Drives the page inside frames of a desktop's and a phone's width, and leaves what it saw in the outer title.
DRIVER = """<!doctype html><iframe width=1280 height=800 srcdoc="PAGE"></iframe>
<iframe width=360 height=800 srcdoc="PAGE"></iframe><script>
onload = () => {
  const [wide, narrow] = [...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument);
  const all = (selector) => [...wide.querySelectorAll(selector)];
  const shown = () => all("article").filter((a) => a.offsetHeight > 0).map((a) => a.dataset.kind);
  const box = (selector) => wide.querySelector(selector).getBoundingClientRect();
  const after = (selector, value) => {
    const control = wide.querySelector(selector);
    control.value = value;
    control.dispatchEvent(new Event("input", {bubbles: true}));
    return shown();
  };
  const seen = {
    overflow: [wide, narrow].map((d) => d.documentElement.scrollWidth > d.documentElement.clientWidth),
    injected: wide.title == "ran" || all("img").length > 0,
    lines: all(".source .line code").map((line) => line.textContent),
    marks: all("article mark").map((mark) => mark.textContent),
    overrunShare: box(".bar .overrun").width / box(".bar .touched").width,
    order: [".since", ".step.first", ".missing", ".step.second"].map((part) => box(".threads " + part).top),
    waits: wide.querySelector(".streams .missing").textContent,
    all: shown(),
    ofProgram: after("select", all("option")[2].value),
    reset: after("select", ""),
    searched: after("[type=search]", "STREAM 2"),
  };
  after("[type=search]", "");
  wide.querySelector("[value=data-race]").click();
  seen.unticked = shown();
  document.title = JSON.stringify(seen);
};
</script>"""


def at(line: int, column: int, length: int) -> dict[str, Any]:
    return {"file": "a.cu", "line": line, "column": column, "length": length, "text": SOURCE[line - 1]}


def order(first: str, second: str, missing: str) -> dict[str, Any]:
    sides = {"first": {"who": first, "what": "writes"}, "second": {"who": second, "what": "reads"}}
    return {"order": {**sides, "since": "the launch", "missing": missing}}


TOUCHED = [{"begin": 0, "end": 1800, "label": MARKUP}]
FINDINGS: list[dict[str, Any]] = [
    {
        "kind": "data-race",
        "location": at(3, 10, 12),
        "related": [{"message": "written here", "location": at(2, 1, 7)}],
        "picture": order("thread 63", "thread 0", "`__syncthreads()`"),
    },
    {
        "kind": "out-of-bounds",
        "picture": {"buffer": {"name": MARKUP, "size": 1200, "element_size": 4, "touched": TOUCHED, "unwritten": []}},
    },
    {"kind": "stream-race", "picture": order("stream 1", "stream 2", "`cudaStreamWaitEvent`")},
]


@needs("browser", BROWSER)
class Page(ToolTest):
    def seen_in_browser(self) -> Any:
        (self.folder / "a.cu").write_text("\n".join(SOURCE) + "\n")
        for name, findings in (("one.json", FINDINGS[:2]), ('two "<b>.json', FINDINGS[2:])):
            whole = [{"severity": "error", "message": MARKUP, "notes": ["x" * 300], **finding} for finding in findings]
            (self.folder / name).write_text(json.dumps({"version": 1, "outcome": "errors", "findings": whole}))
        self.call(WARPGRIND, "report", "--html", "page.html", "one.json", 'two "<b>.json', check=False)
        page = (self.folder / "page.html").read_text()
        (self.folder / "driver.html").write_text(DRIVER.replace("PAGE", html.escape(page)))
        browser = (str(BROWSER), "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking")
        dump = self.call("env", "TMPDIR=.", *browser, "--user-data-dir=profile", "--dump-dom", "driver.html").stdout
        return json.loads(html.unescape(re.findall("<title>(.*?)</title>", dump)[0]))

    def test_page(self) -> None:
        seen = self.seen_in_browser()
        self.assertEqual((seen["overflow"], seen["injected"]), ([False, False], False))
        self.assertEqual((seen["lines"], seen["marks"]), (SOURCE, ["tile[t]", "tile[63 - t]"]))
        self.assertAlmostEqual(seen["overrunShare"], 0.5, places=2)
        self.assertEqual(seen["order"], sorted(set(seen["order"])))
        self.assertEqual(seen["waits"], "missing: cudaStreamWaitEvent")
        self.assertEqual([seen["all"], seen["reset"]], [["data-race", "out-of-bounds", "stream-race"]] * 2)
        self.assertEqual([seen["ofProgram"], seen["searched"]], [["stream-race"]] * 2)
        self.assertEqual(seen["unticked"], ["out-of-bounds", "stream-race"])


if __name__ == "__main__":
    main()
