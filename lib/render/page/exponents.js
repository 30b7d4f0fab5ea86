
// Histograms of exponents

const SHOWN_HISTOGRAMS = 12;
const SPECIAL_MAGNITUDES = ['zero', 'inf', 'nan'];
const power = exponent => el('span', '2', el('sup', `${exponent}`.replace('-', '−')));

// Returns a map from listings to their lanes: by exponent, and by class.
function countExponents({ run, selection }) {
	const byKey = new Map(), histograms = new Map();

	visitTally(run, 'exponents', selection, (key, lanes) => addCount(byKey, key, lanes));
	for (const [key, lanes] of byKey) {
		const magnitude = key % run.nr_magnitudes, kind = Math.floor(key / run.nr_magnitudes);
		const type = run.lane_types[kind % run.lane_types.length], listing = run.listings[Math.floor(kind / run.lane_types.length)];
		const special = SPECIAL_MAGNITUDES[magnitude - run.nr_magnitudes + SPECIAL_MAGNITUDES.length];
		const exponent = magnitude + run.min_exponent;

		if (!histograms.has(listing))
			histograms.set(listing, { counts: new Map(), types: new Set(), total: 0, zero: 0, denormal: 0, inf: 0, nan: 0, normal: 0 });
		const histogram = histograms.get(listing);

		histogram.types.add(type);
		histogram.total += lanes;
		histogram[special ?? (exponent < LEAST_NORMAL_EXPONENT[type] ? 'denormal' : 'normal')] += lanes;
		if (!special)
			addCount(histogram.counts, exponent, lanes);
	}
	return histograms;
}

// At most 64 bars of whole exponents, of which none is partly denormal.
function binExponents({ counts, types, denormal }) {
	const low = Math.min(-8, ...counts.keys()), high = Math.max(8, ...counts.keys());
	const step = Math.ceil((high - low + 1) / 64);
	const limits = [...types].map(type => LEAST_NORMAL_EXPONENT[type]).filter(limit => low < limit);
	const limit = denormal && limits.length ? Math.min(...limits) : low;
	const first = limit - step * Math.ceil((limit - low) / step);
	const bars = [];

	for (let from = first; from <= high; from += step)
		bars.push({ from, to: from + step, lanes: 0, kind: from < limit ? 'denormal' : 'normal' });
	for (const [exponent, lanes] of counts)
		bars[Math.floor((exponent - first) / step)].lanes += lanes;
	return bars;
}

function exponentCard(view, func, histogram) {
	const bars = binExponents(histogram), { total } = histogram, filled = [];
	const tallest = largest([...SPECIAL_MAGNITUDES.map(kind => histogram[kind]), ...bars.map(bar => bar.lanes)]);
	const apart = kind => el('.bars', column(kind, histogram[kind], kind));
	const odd = ['denormal', 'inf', 'nan'].filter(kind => histogram[kind]);

	function column(kind, lanes, ...name) {
		const bar = withTip(
			el(`.bar.${kind}`, lanes > 0 && el('', { style: { height: cssShare(Math.sqrt(lanes), Math.sqrt(tallest)) } })),
			() => el('p', name, `: ${share(lanes, total)} of ${counted(total, 'lane')}`));

		if (lanes)
			filled.push(bar);
		return bar;
	}

	const card = el('.card',
		el('.title', el('h3', functionLink(view, func)),
			odd.map(kind => el(`span.badge.${kind}`, `${kind} ${share(histogram[kind], total)}`)),
			el('span.soft.share', joined([...histogram.types].join(', '), counted(total, 'lane')))),
		el('.histogram',
			apart('zero'),
			el('.bars', bars.map(bar => column(bar.kind, bar.lanes, power(bar.from), ' to ', power(bar.to)))),
			apart('inf'), apart('nan'),
			el('', '0'),
			el('.scale', power(bars[0].from), power(bars[bars.length >> 1].from), power(bars.at(-1).to)),
			el('', '∞'), el('', 'NaN')));

	withArrows(filled);
	return card;
}

function whyNoExponents(view) {
	if (!view.samples)
		return whyEmpty(view);
	if (!view.captured)
		return 'No vector registers were captured with these samples.';
	return view.run.decoded ? 'The hot functions showed no floating-point arithmetic.' : "xperf does not decode this recording's instructions.";
}

function exponentCards(view) {
	const histograms = countExponents(view), functions = listedFunctions(view).filter(func => histograms.has(func.listing));
	const more = functions.length - SHOWN_HISTOGRAMS;

	return [
		el('.cards.histograms', functions.length ?
			functions.slice(0, SHOWN_HISTOGRAMS).map(func => exponentCard(view, func, histograms.get(func.listing))) :
			emptyCard(whyNoExponents(view))),
		more > 0 && el('p.limits', `Left out: ${counted(more, 'colder function')}.`),
	];
}
