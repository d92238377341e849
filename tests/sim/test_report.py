"""Opens a report in headless Chromium, and checks what is drawn. Takes the command line's path."""

import html
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCALEPLAN = str(Path(sys.argv.pop(1)).resolve())
MARKUP = "<img src=x onerror='document.title=1'>&amp;"
CLUSTER = {
    "node_types": [
        {"name": MARKUP, "price": 3600, "resources": {"CPU": 4}},
        {"name": "加速", "price": 7200, "resources": {"GPU": 1}},
    ]
}
TRACE = f"""id,submit_s,duration_s,count,CPU,GPU
a,0,940,2,4,
b,500,440,1,,1
"</table>{MARKUP}",0,1,1,99,
""" + "".join(f"huge-{size},0,1,1,{size},\n" for size in range(100, 120))
# The report has no script and allows none, so a page around it does the measuring.
FRAME = """<iframe src="report.html" width="%d" height="900"
  onload="measure(this.contentDocument)"></iframe>
<pre id="result"></pre><script>
function measure(page) {
  const all = (selector, from = page) => [...from.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const inside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1
    && a.top >= b.top - 3 && a.bottom <= b.bottom + 1;
  document.getElementById('result').textContent = JSON.stringify({
    text: page.body.innerText,
    folded: all('details:not([open])').map(fold => fold.textContent),
    foreign: all('img,script,link,[src]').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    cut: all('svg text').filter(text => !inside(box(text), box(text.closest('svg'))))
      .map(text => text.textContent),
    points: all('#sweep circle').map(point => [box(point).left, box(point).top]),
    charts: all('#run-1 figure').map(figure => ({
      title: figure.querySelector('figcaption').textContent,
      key: all('li', figure).map(item => item.textContent),
      heights: all('.area', figure).map(area => area.getBBox().height),
      fills: all('.area', figure).map(area => getComputedStyle(area).fill)}))});
}
</script>"""


def measure(width):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "cluster.json").write_text(json.dumps(CLUSTER))
        (folder / "trace.csv").write_text(TRACE)
        (folder / "frame.html").write_text(FRAME % width)
        simulate = (
            "simulate cluster.json trace.csv --set policy.idle_timeout_s=0 --sweep boot_s=60,200"
        )
        subprocess.run(
            [SCALEPLAN, *simulate.split(), "--ideal", "--report", "report.html"],
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        browser = [
            "chromium",
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--allow-file-access-from-files",
            f"--user-data-dir={folder / 'profile'}",
            "--dump-dom",
            (folder / "frame.html").as_uri(),
        ]
        page = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True)
    return json.loads(html.unescape(re.search('<pre id="result">(.*?)</pre>', page.stdout)[1]))


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.wide, cls.narrow = measure(1280), measure(360)
        cls.charts = {chart["title"]: chart for chart in cls.wide["charts"]}

    def test_it_has_each_chart(self):
        resources = [f"{name}: demand against capacity" for name in ("CPU", "GPU")]
        self.assertEqual(
            list(self.charts), ["Nodes by type", "Cost per hour", *resources, "Work by its wait"]
        )

    def test_areas_are_drawn_to_scale_in_their_own_colours(self):
        for title, share in ("Nodes by type", 2 / 3), ("Cost per hour", 1 / 2):
            both, first = self.charts[title]["heights"]
            self.assertAlmostEqual(first / both, share, places=2)
            self.assertEqual(len(set(self.charts[title]["fills"])), 2)
        bars = self.charts["Work by its wait"]["heights"]
        self.assertEqual([height > 0 for height in bars], [index == 3 for index in range(9)])

    def test_a_slower_boot_is_further_right_and_up(self):
        (left, low), (right, high) = self.wide["points"]
        self.assertTrue(left < right and high < low)

    def test_it_gives_the_bill(self):
        self.assertIn(f"{2 * 1000 + 2 * 500}.00", self.wide["text"])

    def test_it_gives_the_ideal(self):
        self.assertRegex(
            self.wide["text"], rf"Ideal\s+{2 * 940 + 2 * 440}.00\s+Bill ÷ ideal\s+1.09"
        )

    def test_a_long_list_folds_away(self):
        self.assertIn("13 more", self.wide["text"])
        self.assertNotIn("huge-119", self.wide["text"])
        self.assertIn("huge-119", self.wide["folded"][0])

    def test_names_stay_text(self):
        self.assertEqual(self.wide["foreign"], 0)
        self.assertEqual(self.charts["Nodes by type"]["key"], [MARKUP, "加速"])
        self.assertIn("</table>" + MARKUP, self.wide["text"])

    def test_nothing_is_cut_off_on_a_desk_or_a_phone(self):
        for page in self.wide, self.narrow:
            self.assertEqual((page["overflow"], page["cut"]), (0, []))


unittest.main()
