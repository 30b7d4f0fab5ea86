#!/usr/bin/env bats
# The page in a browser, of a real program that is stripped and has threads.
load common
load report

setup_file() {
	need_command chromium
	need_command strip
	export VOICES=$BATS_FILE_TMPDIR/voices.data HEALTHY=$BATS_FILE_TMPDIR/healthy.data
	strip -o "$BATS_FILE_TMPDIR/voices" "$WORKLOADS/voices"
	xperf record -q -g -o "$VOICES" "$BATS_FILE_TMPDIR/voices"
	xperf record -q -g -o "$HEALTHY" "$BATS_FILE_TMPDIR/voices" healthy
}

# Makes a page with the options before the last argument, and runs that as Python.
voices_page() {
	xperf report -q -i "$VOICES" "${@:1:$#-1}" --html page.html
	render page.html '
source = "-i", os.environ["VOICES"]
everything = script(*source)
start = everything[0]["time"]
# In milliseconds: the middle third of the samples.
begin, end = ((everything[len(everything) * n // 3]["time"] - start) // 10**6 for n in (1, 2))
tids = {sample["comm"]: sample["tid"] for sample in everything}
report = json.loads(xperf("report", "--json", *source))
denormal, = (f for f in report["findings"] if f["kind"] == "denormal")
def denormal_times(*options):
    text = xperf("regs", *source, "--sym", denormal["sym"], "--where", "denormal", "-n", "100000", *options)
    found = {(int(tid), int(time.replace(".", ""))) for tid, time in re.findall(r"^\w+ (\d+) +([\d.]+) ", text, re.M)}
    return [sample["time"] - start for sample in everything if (sample["tid"], sample["time"] // 1000) in found]
'"${*: -1}"
}

@test "the page's totals and functions are those of script, and all its links lead somewhere" {
	voices_page '
check_against(everything, *source)
assert not texts("#narrowing:not([hidden]), .filtered, .whole") and "with vectors" not in texts("body > main")[0]
name, = texts(".finding.wrong h3 a")
assert int(name, 16) == int(denormal["sym"], 16)
page.click(".finding.wrong h3 a")
assert texts(":target[open] h3") == [name] and any("mulps" in cell for cell in texts(":target .in-loop"))
assert texts(":target .loop code")[0].startswith("loop 0x") and "instructions" in texts(":target .loop p")[0]'
}

@test "each ailing thread has its dot at its first such sample, and its count on the card" {
	voices_page '
times = {tids[name]: denormal_times("--tid", str(tids[name])) for name in ("early", "late")}
assert cards()["denormal"] == {tid: len(found) for tid, found in times.items()}, (cards(), times)
shown = [dot for dot in dots() if dot[0] == "denormal"]
assert sorted(tid for _, tid, _, _ in shown) == sorted(times)
span = everything[-1]["time"] - start
for _, tid, label, place in shown:
    assert round(label * 1000) == times[tid][0] // 10**6 and abs(place * 10**9 - times[tid][0]) < span / 400
first = min(times, key=lambda tid: times[tid][0])
assert denormal["began_tid"] == first and abs(denormal["began"] * 10**9 - times[first][0]) < 100, denormal
assert list(cards()["fp-mode"]) == [tids["clean"]] == [tid for kind, tid, _, _ in dots() if kind == "fp-mode"]
page.click(".thread", "clean")
page.click(".onset.wrong")
assert page.js("document.activeElement.matches(\".finding.wrong\")")'
}

@test "a thread and a dragged span narrow every section, and Escape widens them again" {
	voices_page '
page.click(".thread", "clean")
assert check_command() == [sample for sample in everything if sample["tid"] == tids["clean"]]
assert "denormal" not in cards() and not texts(".histograms .badge, .healthy") and texts(".histogram")
assert texts("#narrowing:not([hidden]) p")[0].startswith("Narrowed to thread clean")

page.click(".thread", "late")
onset = denormal_times("--tid", str(tids["late"]))[0] / (everything[-1]["time"] - start)
page.drag(".track:not(.aside) .plot", onset + 0.03, onset / 2)
samples = check_command()
assert {sample["tid"] for sample in samples} == {tids["late"]} and samples[0]["time"] - start > 0.05 * 10**9
options = shlex.split(texts(".same code")[0])[4:-2]
assert cards()["denormal"].get(tids["late"], 0) == len(denormal_times(*options)) < denormal["samples"]
assert len(texts(".whole")) == len(texts(".finding[id], .note"))

page.click(".listed:not([open]) summary")
for name, shares in page.each(".listed[open]", """[e.querySelector("h3").textContent,
        [...e.querySelectorAll("tbody tr:not(.source)")].map(row => [row.cells[2].textContent, row.cells[0].textContent])]"""):
    if name.startswith("0x"):
        function, = json.loads(xperf("annotate", *source, *options, "--json", "--dso", "voices", "--sym", name))["functions"]
        counts = {insn["address"][2:]: insn["samples"] for insn in function["instructions"]}
        assert all(is_share(share or "0", counts[address], function["samples"]) for address, share in shares), (shares, counts)

page.press("Escape")
assert not texts("#narrowing:not([hidden]), .same code")
check_against(everything, *source)'
}

@test "a narrowed page has the frames, findings and exponents of one that was filtered" {
	voices_page '
def sections():
    return (sorted(page.each(".frame", "e.ariaLabel")), cards()["denormal"], texts(".finding.wrong .share"), texts(".totals .legend"),
            texts(".histograms .title")[0], totals())
page.click(".thread", "early")
page.drag(".plot", 0.1, 0.999)
narrowed, command = sections(), shlex.split(texts(".same code")[0])
xperf(*command[1:], "--html", "filtered.html")
page.load("filtered.html")
filtered = sections()
assert narrowed[1] and "denormal" in narrowed[4]
assert narrowed[:2] + narrowed[3:] == filtered[:2] + filtered[3:], (narrowed, filtered)
assert abs(number(narrowed[2][0]) - number(filtered[2][0])) < 1'
}

@test "the keyboard narrows the page, and reads its dots and bars" {
	voices_page '
tip = lambda: texts("#tip:not([hidden])")[0]
page.focus(".thread", "early")
page.press("Tab")
assert "first at" in tip() and str(tids["early"]) in tip()
page.press("Tab", "Enter", "ArrowRight")
assert "sample" in tip()
page.press("End", shift=True)
samples = check_command()
assert {sample["tid"] for sample in samples} == {tids["early"]} and "--time" in texts(".same")[0]
page.press("Escape")
page.type("[name=from]", str(begin / 1000))
page.press("Tab")
page.type("[name=to]", str(end / 1000))
page.press("Tab")
first, last = (round(float(time) * 10**9) for time in page.each(".timeline input", "e.value"))
assert 0 < first <= begin * 10**6 and end * 10**6 <= last < everything[-1]["time"] - start
assert check_command() == [sample for sample in everything if first <= sample["time"] - start < last]
page.press("Escape")
page.focus(".bar[tabindex=\"0\"]")
one = tip()
page.press("End")
assert "lanes" in one and "lanes" in tip() and one != tip()
page.focus(".meter[tabindex=\"0\"]")
assert "%" in tip()'
}

@test "a page that was filtered by time says so, and keeps the recording's times" {
	voices_page '
xperf("report", *source, "--time", f"+{begin / 1000},+{end / 1000}", "--html", "filtered.html")
page.load("filtered.html")
samples = [sample for sample in everything if begin * 10**6 <= sample["time"] - start <= end * 10**6]
assert check_command() == samples and page.js("elapsedIn(whole)") == (end - begin) * 10**6
assert (f"--time {begin / 1000:.3f} s to {end / 1000:.3f} s. This page has {len(samples):,} of the {len(everything):,} samples"
        in texts(".filtered")[0])
assert float(texts(".axis span")[0][:-2]) >= 0.99 * begin / 1000 and dots()
for _, tid, label, place in dots():
    assert any(s["tid"] == tid and (s["time"] - start) // 10**6 == round(label * 1000) for s in samples)
    assert abs(place - label) < 0.001 + (end - begin) / 400000
page.drag(".plot", 0.1, 0.9995)
assert check_command()[-1] == samples[-1]'
}

@test "a page of some threads and functions has their totals, and narrows further" {
	voices_page --comms early,late --dsos voices '
samples = [s for s in everything if s["comm"] in ("early", "late") and s["dso"].endswith("/voices")]
assert check_command() == samples and "--comms early,late --dsos voices" in texts(".filtered")[0]
assert len(texts(".thread")) == 2
page.click(".finding.wrong .threads .link", "late")
assert check_command() == [s for s in samples if s["comm"] == "late"]'
}

@test "filters that nothing passes are no clean bill of health" {
	voices_page -S nosuch '
assert totals()["samples"] == "0" and not texts(".healthy")
assert texts(".filtered") == [f"Filtered: --symbols nosuch. None of the {len(everything):,} samples passes."]
assert texts("#findings .card") == ["No sample passes the filters. Nothing was judged."]
check_links()'
}

@test "all text is legible, and nothing is cut off, on a phone and in the dark" {
	xperf diff -q --html diff.html "$HEALTHY" "$VOICES"
	voices_page '
for path, width, scheme in ((p, w, s) for p in ("page.html", "diff.html") for w in (1280, 390) for s in ("light", "dark")):
    page.load(path, width, scheme)
    assert least_contrast()[0] >= 4.5, (path, scheme, least_contrast())
    check_fit()
    for lanes in page.each(".lanes", "[...e.querySelectorAll(\".lane\")].map(lane => lane.getBoundingClientRect().left)"):
        assert len(set(lanes)) == 4, lanes
    if path == "page.html":
        page.click(".thread", "late")
    page.type("#flame input", "0x")
    page.js("""for (let width = 0; width < 7; width++)
        document.querySelector(".frames").append(el("button.frame", { style: { background: widthColor(width) } }, "name"));
        for (const tone of ["wrong", "slow", "notice", "healthy", "minor"])
        document.querySelector(".evidence").append(el(`span.badge.${tone}`, tone), el(`span.toned.${tone}`, tone));
        document.querySelector(".evidence").append(el("span.lane.inactive", "0"))""")
    assert least_contrast()[0] >= 4.5, (path, scheme, least_contrast())'
}

@test "diff's page has both runs, with the finding that came" {
	xperf diff -q --json --percent-limit 0 --html diff.html "$HEALTHY" "$VOICES" >diff.json
	render diff.html '
diff = json.load(open("diff.json"))
assert [number(n) for n, name in zip(texts(".total b"), texts(".total span")) if name == "samples"] == [diff[side]["samples"] for side in "ab"]
assert not texts(".side:first-child .finding.wrong") and "only in B" in texts(".side:last-child .finding.wrong .title")[0]
assert ["in both" in title for title in texts(".note .title") if title.startswith("fp-mode")] == [True, True]
page.type("#functions input", "denormal")
(a, b, _, ratio, *_, kinds), rest = rows("functions")
row, = (row for row in diff["rows"] if "denormal" in row["b"]["findings"])
assert "+denormal" in kinds and abs(float(ratio[:-1]) - row["b"]["period"] / row["a"]["period"]) < 0.0051
assert [a, b] == ["%d ms" % (row[side]["period"] / 10**6 + 0.5) for side in "ab"], (a, b, row)
check_links()
page.click("#functions a")
page.js("new Promise(requestAnimationFrame).then(() => new Promise(setTimeout))")
assert page.each(".pair:has(:target) details", "e.open") == [True, True]
assert len(texts(".frames")) == 2'
}

@test "a card counts the samples that the finding has, whatever its kind" {
	need_cpu_flag avx2
	xperf record -q -o loops.data "$WORKLOADS/ailments"
	xperf record -q --trap -o traps.data "$WORKLOADS/raiser" >/dev/null
	xperf record -q -o flags.data "$WORKLOADS/raiser" 30000000 >/dev/null
	xperf record -q -F 4000 -o dispatch.data "$WORKLOADS/variants" pointer 128
	for name in loops traps flags dispatch; do
		xperf report -q -i $name.data --json --html page.html >report.json
		render page.html '
report = json.load(open("report.json"))
found = report["findings"] + report["notes"]
assert found and [number(text.split()[0]) for text in texts(".threads")] == [f["samples"] for f in found], (texts(".threads"), found)
for f, onsets in zip(found, page.js("run.findings.map(finding => finding.onsets)")):
    first = min(onsets, key=lambda onset: onset["time"])
    assert first["tid"] == f["began_tid"] and abs(first["time"] / 10**9 - f["began"]) < 1e-7, (f, onsets)
assert len(texts(".onset")) >= len(found)
check_links()
check_fit()'
	done
}
