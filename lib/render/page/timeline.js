
// The timeline, in which a thread and a span of time are selected

const DOT_PIXELS = 14;

function svg(tag, attributes, ...children) {
	const element = document.createElementNS(byId('logo').namespaceURI, tag);

	Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
	return fill(element, children);
}

// For each track, the sums of its steps, each of so many bins.
function sumSteps(run, step) {
	const tracks = run.tracks.map(() => Array.from({ length: Math.ceil(run.nr_bins / step) }, () => newSum(run)));

	visitTally(run, 'totals', everything(run), (key, samples, amount, track, bin) =>
		addTo(tracks[track][Math.floor(bin / step)], samples, amount, key % run.widths.length));
	return tracks;
}

// Steps of a few samples would show only how the timer's ticks fall.
function chooseSteps(run) {
	for (let step = 1; ; step *= 2) {
		const sums = sumSteps(run, step);

		if (run.nr_bins <= 100 * step || largest(sums.flat().map(total => total.samples)) >= 12)
			return { step, sums };
	}
}

// Each width is an area from the floor up, drawn over those that are stacked on it.
function plotSums(run, sums, step, ceiling) {
	const areas = run.widths.map((_, width) => {
		const edges = sums.map(({ mix, amount }, at) => `V${(100 - 100 * sum(mix.slice(width)) / Math.max(ceiling, amount)).toFixed(1)}H${(at + 1) * step}`);

		return sums.some(({ mix }) => mix[width]) && svg('path', { d: `M0 100${edges.join('')}V100`, fill: widthColor(width) });
	});

	return svg('svg', { viewBox: `0 0 ${run.nr_bins} 100`, preserveAspectRatio: 'none' }, areas);
}

const placeOfTime = (run, time) => (time / run.bin_time - run.first_bin) / run.nr_bins;

// A dot for each finding of the track. It leads to the card, which reveal() puts on show.
function onsetDots(run, track, reveal) {
	const onsets = run.findings.flatMap(finding => finding.onsets.filter(onset => onset.track === track.number).map(onset => ({ ...onset, finding })));

	return withArrows(onsets.sort((a, b) => a.time - b.time).map(({ finding, time, tid }) => {
		const when = `first at ${moment(time)} in thread ${tid}`, place = placeOfTime(run, time);

		return withTip(el(`button.onset.${toneOf(run, finding)}`, {
			place,
			ariaLabel: `${finding.kind} in ${finding.sym}, ${when}`,
			onclick: () => reveal(finding),
			style: { left: cssShare(place, 1) },
		}), () => [el(`.title.${toneOf(run, finding)}`, el('span.badge', finding.kind), el('h3', shortAddress(finding.sym))), el('p', when)]);
	}));
}

// Puts each dot in the lowest row in which it hides no other.
function stackDots(strip) {
	const ends = [], width = strip.clientWidth;

	for (const dot of strip.children) {
		const free = ends.findIndex(end => end <= dot.place * width), row = free < 0 ? ends.length : free;

		ends[row] = dot.place * width + DOT_PIXELS;
		dot.style.bottom = `${row * DOT_PIXELS}px`;
	}
	strip.style.height = `${ends.length * DOT_PIXELS}px`;
}

function drawAxis(run, axis) {
	const [start, end] = [timeOfBin(run, 0), timeOfBin(run, run.nr_bins)], most = clamp(axis.clientWidth / 80, 2, 10);
	const decade = 10 ** Math.floor(Math.log10((end - start) / most));
	const step = [1, 2, 5, 10].map(factor => factor * decade).find(candidate => (end - start) / candidate <= most);
	const ticks = Array.from({ length: 11 }, (_, n) => (Math.ceil(start / step) + n) * step);

	fill(axis, ticks.filter(time => (1 - placeOfTime(run, time)) * axis.clientWidth > 20).map(
		time => el('span', { style: { left: cssShare(placeOfTime(run, time), 1) } }, `${seconds(time)}\u00a0s`)));
}

// The bins from one to another, in either order, widened to those that all tallies can tell apart.
function snap(run, one, other) {
	return {
		from: Math.floor(Math.min(one, other) / run.grain) * run.grain,
		to: Math.min((Math.floor(Math.max(one, other) / run.grain) + 1) * run.grain, run.nr_bins),
	};
}

// Dragging, or Shift with an arrow key, selects a span. A click or Enter selects the thread.
function makePlotSelect(run, plot, { describe, stride, preview, select, toggleTrack }) {
	const cursorMark = el('.cursor');
	let cursor = 0, anchor = null, press = null;

	function binAt(event) {
		const box = plot.getBoundingClientRect();

		return clamp(Math.floor((event.clientX - box.left) / box.width * run.nr_bins), 0, run.nr_bins - 1);
	}

	const isDrag = event => Math.abs(event.clientX - press.x) > 3;

	plot.append(cursorMark);
	withTip(plot, event => describe(event ? binAt(event) : cursor));
	plot.onpointerdown = event => {
		if (event.button)
			return;
		press = { x: event.clientX, bin: binAt(event) };
		plot.setPointerCapture(event.pointerId);
	};
	plot.addEventListener('pointermove', event => press && isDrag(event) && preview(snap(run, press.bin, binAt(event))));
	plot.onpointerup = event => {
		if (press && isDrag(event))
			select(snap(run, press.bin, binAt(event)));
		else if (press)
			toggleTrack();
		press = null;
	};
	plot.onpointercancel = () => {
		press = null;
		preview();
	};
	plot.onkeydown = event => {
		if (event.key === 'Enter')
			return toggleTrack();
		if (!/^(ArrowLeft|ArrowRight|Home|End)$/.test(event.key))
			return;
		event.preventDefault();
		anchor = event.shiftKey ? anchor ?? cursor : null;
		cursor = clamp(cursor + ARROW_STEPS[event.key] * stride, 0, run.nr_bins - 1);
		cursorMark.style.left = cssShare(cursor + 0.5, run.nr_bins);
		if (event.shiftKey)
			select(snap(run, anchor, cursor));
		plot.refreshTip();
	};
}

// Two fields for the ends of the span, in seconds. Returns { element, show(selection) }.
function spanFields(run, select) {
	const field = name => el('input', { type: 'number', step: 'any', name, onchange: apply });
	const from = field('from'), to = field('to');

	function apply() {
		const binOf = (input, otherwise) => input.value ? Math.round(input.value * 1e9) / run.bin_time - run.first_bin : otherwise;
		const ends = [Math.floor(binOf(from, 0)), Math.ceil(binOf(to, run.nr_bins)) - 1].map(bin => clamp(bin, 0, run.nr_bins - 1));

		// A start past the end opens the end, as that is about to be typed.
		select(snap(run, ends[0], ends[1] < ends[0] ? run.nr_bins - 1 : ends[1]));
	}

	return {
		element: el('span', el('label', 'From ', from), el('label', ' to ', to), ` s, in steps of ${duration(run.grain * run.bin_time)}`),
		show(selection) {
			from.value = seconds(timeOfBin(run, selection.from));
			to.value = seconds(timeOfBin(run, selection.to));
		},
	};
}

// select(change) changes the selection, and reveal(finding) goes to a card. Returns { element, show(view) }.
function timeline(run, select, reveal) {
	const { step, sums } = chooseSteps(run), peakOf = track => largest(sums[track.number].map(total => total.amount));
	// One sample of a long period must not flatten all others.
	const ceiling = Math.min(largest(run.tracks.filter(track => 'tid' in track).map(peakOf)), run.is_clock ? step * run.bin_time : Infinity);
	const axis = el('.axis'), fields = spanFields(run, select), command = el('p.same');
	let selection;

	function preview({ from, to } = selection) {
		element.style.setProperty('--from', cssShare(from, run.nr_bins));
		element.style.setProperty('--to', cssShare(to, run.nr_bins));
		element.classList.toggle('spanned', hasSpan(run, { from, to }));
	}

	function trackRow(track) {
		const name = trackName(run, track), isThread = 'tid' in track;
		const toggleTrack = () => isThread && select({ track: selection.track === track ? null : track });
		const plot = el('.plot', { tabIndex: 0, role: 'application', ariaLabel: `Samples of ${name} over time` },
			plotSums(run, sums[track.number], step, (isThread ? ceiling : peakOf(track)) || 1));
		const describe = bin => {
			const at = Math.floor(bin / step), total = sums[track.number][at];

			return [el('p', `${timeSpan(timeOfBin(run, at * step), timeOfBin(run, (at + 1) * step))}: ${counted(total.samples, 'sample')}`), mixLegend(run, total.mix)];
		};

		makePlotSelect(run, plot, { describe, stride: Math.max(step, run.grain), preview, select, toggleTrack });
		return el('.track',
			el('.label', isThread ? el('button.link.thread', { onclick: toggleTrack }, name) : el('span.soft', name)),
			el('.band', el('.dots', onsetDots(run, track, reveal)), plot));
	}

	function layOut() {
		element.querySelectorAll('.dots').forEach(stackDots);
		drawAxis(run, axis);
	}

	function show(view) {
		if (!selection)
			layOut();
		selection = view.selection;
		rows.forEach((row, number) => {
			row.classList.toggle('aside', Boolean(selection.track) && selection.track.number !== number);
			row.querySelector('.thread')?.setAttribute('aria-pressed', selection.track?.number === number);
		});
		preview();
		fields.show(selection);
		const text = commandOf(view);

		fill(command, (view.isNarrowed || run.is_filtered) && (text ? ['The same samples: ', el('code', text)] : view.samples > 0 && 'No one command selects the same samples in all inputs.'));
	}

	const rows = run.tracks.map(trackRow);
	const element = el('.card.timeline', el('.tracks', rows, el('.track.scale-row', el(''), axis)), el('.tools.soft', fields.element), command);

	onNewWidth(layOut);
	return { element, show };
}
