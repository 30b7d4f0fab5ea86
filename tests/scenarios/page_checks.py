"""What a page shows, and how that is held against xperf's other commands."""
import collections
import decimal
import json
import os
import re
import shlex
import subprocess
import sys

from browser import Browser

page = Browser()
page.load(sys.argv[1])
texts = page.texts


def xperf(*args):
    return subprocess.run([os.environ["XPERF"], *args], check=True, capture_output=True, text=True).stdout


def script(*args):
    """The samples, with their times in nanoseconds."""
    samples = [json.loads(line, parse_float=decimal.Decimal) for line in xperf("script", "--json", *args).splitlines()]
    return [{**sample, "time": int(sample["time"] * 10**9)} for sample in samples]


def number(text):
    return float(text.strip("<>%").replace(",", ""))


def is_share(text, part, whole):
    """The page has one decimal, and rounds nothing to none or to all."""
    return abs(number(text) - 100 * part / whole) <= (0.1 if text[0] in "<>" else 0.0501)


def totals():
    return dict(zip(texts(".total span"), texts(".total b")))


def rows(section):
    """The texts of the cells of a table's rows; but not what only a narrow window shows."""
    return page.each(f"#{section} .rows tbody tr", "[...e.cells].map(cell => cell.innerText.replaceAll('\\u00a0', ' ').trim())")


def function_rows():
    """(samples, share, name) of all of them."""
    while page.each("#functions .scroll + .action:not([hidden])", "e.click()"):
        pass
    return [(number(row[1]), row[0], name) for row, name in zip(rows("functions"), texts("#functions .name code"))]


def cards():
    """{kind: {tid: samples}}"""
    found = collections.defaultdict(collections.Counter)
    for kind, whole, parts in page.each(".finding[id], .note", """[e.querySelector('.badge').textContent,
            e.querySelector('.threads').textContent, [...e.querySelectorAll('.threads span')].map(span => span.textContent)]"""):
        for words in map(str.split, parts):
            tid, samples = (words[-2], words[-1].strip("()")) if len(parts) > 1 else (words[-1], whole.split()[0])
            found[kind][int(tid)] += number(samples)
    return found


def dots():
    """(kind, tid of its row, seconds by its label, seconds by its place on the axis)"""
    ticks = page.each(".axis span", "[parseFloat(e.textContent), (box => box.left + box.width / 2)(e.getBoundingClientRect())]")
    (time0, x0), (time1, x1) = ticks[0], ticks[-1]
    found = page.each(".onset", """[e.ariaLabel.split(/\\s/), e.closest('.track').querySelector('.label').textContent,
        (box => box.left + box.width / 2)(e.getBoundingClientRect())]""")
    return [(words[0], int(row.split()[-1]), float(words[-5]), time0 + (x - x0) * (time1 - time0) / (x1 - x0))
            for words, row, x in found]


def check_links():
    assert page.each("a", "e.textContent")
    assert not [name for name in page.each("a", "!document.getElementById(e.hash.slice(1)) && e.textContent") if name]
    assert all(page.each("a, .link", "getComputedStyle(e).textDecorationLine == 'underline'"))


def check_against(samples, *options):
    """Holds the page against @samples of script, which report selects with @options."""
    whole = sum(sample["period"] for sample in samples)
    assert number(totals()["samples"]) == len(samples) > 0, (totals(), len(samples))
    assert is_share(totals()["registers captured"], sum("MM0" in str(s) for s in samples), len(samples))
    assert page.each(".frame", "e.ariaLabel")[0] == "all, 100%"

    # Report has a row for each address that is in no known function, and the page for each binary.
    expected = collections.defaultdict(lambda: [0, 0])
    shown = function_rows()
    names = {name for _, _, name in shown}
    for row in json.loads(xperf("report", "--json", "--no-children", "-s", "sym", *options))["rows"]:
        name = hex(int(row["sym"], 16)) if row["sym"].startswith("0x0") else row["sym"]
        if name not in names:
            name = row["dso"] if row["dso"].startswith("[") else f"[{row['dso']}]"
        expected[name][0] += row["samples"]
        expected[name][1] += row["period"]
    counted = collections.Counter()
    for count, _, name in shown:
        counted[name] += count
    assert counted == {name: count for name, (count, _) in expected.items()}, (counted, expected)
    assert sum(counted.values()) == len(samples)
    assert all(is_share(share, expected[name][1], whole) for count, share, name in shown if count == counted[name])

    listed = list(zip(texts(".listed .share"), texts(".listed h3")))
    assert listed and set(listed) <= {(share, name) for _, share, name in shown}, listed
    check_links()


def check_command():
    """Holds the page against what its own command selects, and returns those samples."""
    command = shlex.split(texts(".same code")[0])
    assert command[:2] + command[-2:] == ["xperf", "report", "--percentage", "relative"], command
    samples = script(*command[2:-2])
    check_against(samples, *command[2:])
    return samples


def least_contrast():
    """(ratio, text) by WCAG, of the colours that the text and all that is behind it have."""
    return min(map(tuple, page.js("""{
        const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
        const luminance = colors => {
            for (const color of ['white', ...colors]) {
                canvas.fillStyle = color;
                canvas.fillRect(0, 0, 1, 1);
            }
            const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
                value => (value /= 255) <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const hasText = e => e.matches('input') || [...e.childNodes].some(node => node.nodeType == 3 && node.data.trim());

        [...document.body.querySelectorAll('*')].filter(e => e.checkVisibility() && hasText(e)).map(e => {
            const styles = [];
            for (let at = e; at; at = at.parentElement)
                styles.unshift(getComputedStyle(at));
            const behind = styles.map(style => style.backgroundColor);
            const ink = getComputedStyle(e, e.placeholder ? '::placeholder' : null).color;
            const ratio = luminance(behind) / luminance([...behind, ink]);
            return [styles.some(style => style.opacity < 1) ? 0 : Math.max(ratio, 1 / ratio), e.outerHTML.slice(0, 200)];
        })
    }""")))


def check_fit():
    """The page does not scroll sideways, no title is cut, and no dot hides another."""
    assert page.js("document.documentElement.scrollWidth <= innerWidth")
    cut = page.each(".title > *, .rows td:not(.where)", """e.checkVisibility() && (e.scrollWidth > e.clientWidth + 1 ||
        e.getBoundingClientRect().right > innerWidth) && e.outerHTML""")
    assert not any(cut), list(filter(None, cut))
    boxes = page.each(".onset", "e.getBoundingClientRect().toJSON()")
    assert not [(a, b) for n, a in enumerate(boxes) for b in boxes[:n]
                if abs(a["x"] - b["x"]) < a["width"] and abs(a["y"] - b["y"]) < a["height"]]
