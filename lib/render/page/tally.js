
// A run is one profile's data, and a view is what a selection of its threads and times holds.
// page_grid.h tells what a tally is, and each page_*.c what its keys mean.

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
const DIGIT_VALUES = Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(String.fromCharCode(code)));

// Reads what write_cell() wrote. The rows of a cell run from its start to the next cell's.
function readTally(text, usualAmount) {
	const tally = { starts: [0], keys: [], counts: [], amounts: [] };
	let at = 0;

	function readNumber() {
		for (let number = 0, scale = 1; ; scale *= 32) {
			const digit = DIGIT_VALUES[text.charCodeAt(at++)];

			number += digit % 32 * scale;
			if (digit < 32)
				return number;
		}
	}

	while (at < text.length) {
		for (let rows = readNumber(), key = 0; rows--;) {
			const step = readNumber(), flagged = step % 2 ? readNumber() : 2, samples = Math.floor(flagged / 2);

			tally.keys.push(key += Math.floor(step / 2));
			tally.counts.push(samples);
			tally.amounts.push(flagged % 2 ? readNumber() : samples * usualAmount);
		}
		tally.starts.push(tally.keys.length);
	}
	return tally;
}

// Calls visit(key, count, amount, track, cell) for each row in the selection.
function visitTally(run, name, { track, from, to }, visit) {
	if (!run.tallies[name])
		return;
	const { starts, keys, counts, amounts } = run.tallies[name];
	const grain = name === 'totals' ? 1 : run.grain, cells = Math.ceil(run.nr_bins / grain);

	for (const { number } of track ? [track] : run.tracks) {
		for (let cell = from / grain; cell < Math.ceil(to / grain); cell++) {
			for (let row = starts[number * cells + cell]; row < starts[number * cells + cell + 1]; row++)
				visit(keys[row], counts[row], amounts[row], number, cell);
		}
	}
}

const newSum = run => ({ samples: 0, amount: 0, mix: run.widths.map(() => 0) });

function addTo(total, samples, amount, width) {
	total.samples += samples;
	total.amount += amount;
	total.mix[width] += amount;
}

function addSum(total, more) {
	total.samples += more.samples;
	total.amount += more.amount;
	more.mix.forEach((amount, width) => { total.mix[width] += amount; });
	return total;
}

// For a tally whose keys are numbers with a width: a map from each number to its sum.
function sumByNumber({ run, selection }, name) {
	const sums = new Map(), widths = run.widths.length;

	visitTally(run, name, selection, (key, samples, amount) => {
		const number = Math.floor(key / widths);

		if (!sums.has(number))
			sums.set(number, newSum(run));
		addTo(sums.get(number), samples, amount, key % widths);
	});
	return sums;
}

function addCount(map, key, more) {
	map.set(key, (map.get(key) ?? 0) + more);
}

// The name keeps the ids of its elements apart from another run's.
function loadRun(run, name = '') {
	run.name = name;
	run.tracks.forEach((track, number) => { track.number = number; });
	run.functions = run.functions.map((fields, number) => {
		const [id, text, dso, sort, hints] = fields ?? [null, 'all'];

		return { number, id, name: text, label: shortAddress(text), dso, sort, hints };
	});
	for (const listing of run.listings)
		run.functions[listing.function].listing = listing;
	for (const [key, text] of Object.entries(run.tallies))
		run.tallies[key] = readTally(text, run.usual_amount);
	return run;
}

// A selection is one track or all, and the bins from one up to another.
const everything = run => ({ track: null, from: 0, to: run.nr_bins });
const hasSpan = (run, { from, to }) => from > 0 || to < run.nr_bins;
const timeOfBin = (run, bin) => (run.first_bin + bin) * run.bin_time;

function countFindings(run, selection) {
	const found = run.findings.map(finding => ({ finding, samples: 0, lines: new Map(), tracks: new Map() }));

	visitTally(run, 'findings', selection, (key, samples, _, track) => {
		const seen = found[Math.floor(key / run.keys_per_finding)];

		seen.samples += samples;
		addCount(seen.lines, key % run.keys_per_finding, samples);
		addCount(seen.tracks, track, samples);
	});
	return found.filter(seen => seen.samples);
}

function viewOf(run, selection = everything(run)) {
	const view = { run, selection, ...newSum(run), cut: 0, captured: 0 }, widths = run.widths.length;

	visitTally(run, 'totals', selection, (key, samples, amount) => {
		const flags = Math.floor(key / widths);

		addTo(view, samples, amount, key % widths);
		view.cut += flags & 1 ? samples : 0;
		view.captured += flags & 2 ? samples : 0;
	});
	view.isNarrowed = Boolean(selection.track) || hasSpan(run, selection);
	view.functions = sumByNumber(view, 'functions');
	view.findings = countFindings(run, selection);
	return view;
}

// The badges of the findings in the view for which test(seen) holds.
function badgesOf(view, test) {
	const kinds = view.findings.filter(seen => !seen.finding.is_note && test(seen)).map(seen => seen.finding.kind);

	return [...new Set(kinds)].map(kind => badge(view.run, kind));
}

const functionBadges = (view, { number }) => number ? badgesOf(view, seen => seen.finding.function === number) : [];
const inputName = (run, input) => run.nr_inputs > 1 ? 'rank' in input ? `rank ${input.rank}` : input.file : '';

function trackName(run, track) {
	return 'tid' in track ? joined(`${track.comm} ${track.tid}`, inputName(run, track.input)) : counted(track.threads, 'more thread');
}
