
// The flame graph

// Gives each frame its start, in samples, and its parent.
function layOutFrames() {
	const root = { name: 'all', depth: 0, findings: 0, mix: report.mix, samples: sum(report.mix), start: 0, next: 0 };
	const frames = [root], callers = [root];

	for (const [name, depth, findings, ...mix] of report.flame.frames) {
		const parent = callers[depth - 1];
		const frame = { name: report.flame.names[name], depth, findings, mix, parent, samples: sum(mix) };

		frame.start = frame.next = parent.next;
		parent.next += frame.samples;
		frames.push(callers[depth] = frame);
	}
	return frames;
}

// The most frequent width, as strong as the share of all vector work.
function frameColor({ mix, samples }) {
	const usual = mix.indexOf(Math.max(...mix.slice(1)), 1);

	if (usual < 0)
		return widthColor(0);
	return `color-mix(in srgb, ${widthColor(usual)} ${cssShare(samples - mix[0], samples)}, ${widthColor(0)})`;
}

function describeFrame(frame) {
	return [
		el('h3', frame.name),
		el('p', `${share(frame.samples, wholeCount)}, ${counted(frame.samples, 'sample')} `, kindsOf(frame.findings).map(badge)),
		mixLegend(frame.mix),
	];
}

// A recursion counts once.
function samplesMatching(frames, matches) {
	let samples = 0, end = 0;

	for (const frame of frames) {
		if (frame.start >= end && matches(frame)) {
			samples += frame.samples;
			end = frame.start + frame.samples;
		}
	}
	return samples;
}

// Else a narrow frame would show nothing of an address but its leading zeros.
const frameLabel = frame => frame.name.replace(/^0x0+(?=[0-9a-f])/, '0x');

function drawFlame(frames, focus) {
	const wanted = byId('search').value.toLowerCase();
	const matches = frame => frame.depth && [frame.name, frameLabel(frame)].some(text => text.toLowerCase().includes(wanted));
	const pixels = byId('frames').clientWidth / focus.samples;
	const extent = frame => Math.min(frame.start + frame.samples, focus.start + focus.samples) - Math.max(frame.start, focus.start);
	const visible = frames.filter(frame => extent(frame) * pixels >= 1.5);
	const buttons = document.createDocumentFragment();
	let rows = 0;

	for (const frame of visible) {
		const labelled = extent(frame) * pixels > 28;
		const button = el('button.frame.clip', {
			tabIndex: labelled ? 0 : -1,
			onclick: () => drawFlame(frames, frame),
			style: {
				left: cssShare(Math.max(frame.start - focus.start, 0), focus.samples),
				width: cssShare(extent(frame), focus.samples),
				top: `calc(${frame.depth} * var(--frame-height))`,
				background: frameColor(frame),
			},
		}, labelled && frameLabel(frame));

		button.classList.toggle('faded', wanted ? !matches(frame) : frame.depth < focus.depth);
		button.classList.toggle('ailing', frame.findings > 0);
		buttons.append(withTip(button, () => describeFrame(frame)));
		rows = Math.max(rows, frame.depth + 1);
	}
	fill(byId('frames'), buttons).style.height = `calc(${rows} * var(--frame-height))`;
	fill(byId('matches'), wanted && `${share(samplesMatching(frames, matches), wholeCount)} match`);
	byId('search').oninput = window.onresize = () => drawFlame(frames, focus);
}

function showFlame() {
	const frames = layOutFrames();

	if (report.flame.cutoff > 1)
		byId('flame-note').append(` Frames under ${report.flame.cutoff} samples are left out.`);
	if (report.whole !== report.samples)
		byId('flame-note').append(' A sample of a longer period counts as several, here and below.');
	drawFlame(frames, frames[0]);
}

// The timeline

function svg(tag, attributes, ...children) {
	const element = document.createElementNS(byId('logo').namespaceURI, tag);

	Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
	return fill(element, children);
}

// Each width is an area from the floor up, drawn over those that are stacked on it.
function plotBins(bins, ceiling) {
	const areas = report.widths.map((_, width) => {
		const steps = bins.map((mix, at) => `V${ceiling - sum(mix.slice(width))}H${at + 1}`);

		return bins.some(mix => mix[width]) &&
			svg('path', { d: `M0 ${ceiling}${steps.join('')}V${ceiling}`, fill: widthColor(width) });
	});

	return svg('svg', { viewBox: `0 0 ${bins.length} ${ceiling}`, preserveAspectRatio: 'none' }, areas);
}

function onsetsOf(track, span) {
	return report.findings.filter(finding => finding.tid === track.tid).map(finding => withTip(
		el(`.onset.${toneOf(finding.kind)}`, { style: { left: cssShare(Math.min(finding.began * 1e9, span), span) } }),
		() => [el('.title', badge(finding.kind), el('h3', finding.sym), el('span.soft', `at ${duration(finding.began * 1e9)}`))]));
}

function trackRow(track, binTime, ceiling) {
	const { bins } = track;
	const plot = el('.plot', plotBins(bins, track.threads > 1 ? Math.max(...bins.map(sum)) : ceiling), onsetsOf(track, bins.length * binTime));
	const name = track.threads > 1 || track.tid === undefined ?
		el('.soft', counted(track.threads, 'more thread')) :
		el('.mono.clip', { title: track.comm }, track.comm, el('span.soft', ` ${joined(track.tid, track.input)}`));

	return el('.track', name, withTip(plot, event => {
		const box = plot.getBoundingClientRect();
		const at = Math.max(0, Math.min(Math.floor((event.clientX - box.left) / box.width * bins.length), bins.length - 1));

		return [el('p', `${duration(at * binTime)}: ${counted(sum(bins[at]), 'sample')}`), mixLegend(bins[at])];
	}));
}

function timeAxis(span) {
	const decade = 10 ** Math.floor(Math.log10(span / 8));
	const step = [1, 2, 5, 10].map(factor => factor * decade).find(candidate => span / candidate <= 8);
	const ticks = Array.from({ length: Math.ceil(0.97 * span / step) }, (_, n) => n * step);

	return el('.track', el(''), el('.axis', ticks.map(
		time => el('span', { style: { left: cssShare(time, span) } }, time ? duration(time) : '0'))));
}

function showTimeline() {
	if (!report.tracks.length)
		return fill(byId('tracks'), el('p.soft', 'There are no samples.'));

	// Bins of a few samples would show only how the timer's ticks fall.
	const single = () => report.tracks.filter(track => track.threads === 1);
	const highest = () => Math.max(...single().map(track => Math.max(...track.bins.map(sum))));
	let binTime = report.bin_time;

	for (; highest() < 12 && report.tracks[0].bins.length > 100; binTime *= 2) {
		for (const track of report.tracks)
			track.bins = track.bins.flatMap((_, at) => at % 2 ? [] : [addMixes(track.bins.slice(at, at + 2))]);
	}
	const ceiling = highest();

	fill(byId('tracks'), report.tracks.map(track => trackRow(track, binTime, ceiling)),
		timeAxis(report.tracks[0].bins.length * binTime));
}

// Histograms of exponents

const LEAST_NORMAL_EXPONENT = { f16: -14, bf16: -126, f32: -126, f64: -1022 };
const power = exponent => el('span', '2', el('sup', `${exponent}`.replace('-', '−')));

// At most 64 bars of whole exponents, of which none is partly denormal.
function binExponents({ counts, types, denormal }) {
	const exponents = counts.map(([exponent]) => exponent);
	const low = Math.min(-8, ...exponents), high = Math.max(8, ...exponents);
	const step = Math.ceil((high - low + 1) / 64);
	const limits = types.map(type => LEAST_NORMAL_EXPONENT[type]).filter(limit => low < limit);
	const limit = denormal && limits.length ? Math.min(...limits) : low;
	const first = limit - step * Math.ceil((limit - low) / step);
	const bars = [];

	for (let from = first; from <= high; from += step)
		bars.push({ from, to: from + step, lanes: 0, kind: from < limit ? 'denormal' : 'normal' });
	for (const [exponent, lanes] of counts)
		bars[Math.floor((exponent - first) / step)].lanes += lanes;
	return bars;
}

function exponentCard(loop) {
	const { exponents } = loop, bars = binExponents(exponents);
	const total = sum(['normal', 'zero', 'denormal', 'inf', 'nan'].map(kind => exponents[kind]));
	const tallest = Math.max(exponents.zero, exponents.inf, exponents.nan, ...bars.map(bar => bar.lanes));
	const column = (kind, lanes, ...name) => withTip(
		el(`.bar.${kind}`, lanes > 0 && el('', { style: { height: cssShare(Math.sqrt(lanes), Math.sqrt(tallest)) } })),
		() => el('p', name, `: ${share(lanes, total)} of ${counted(total, 'lane')}`));
	const apart = kind => el('.bars', column(kind, exponents[kind], kind));
	const odd = ['denormal', 'inf', 'nan'].filter(kind => exponents[kind]);

	return el('.card',
		el('.title', el('h3.clip', { title: loop.sym }, loop.sym),
			odd.map(kind => el(`span.badge.${kind}`, `${kind} ${share(exponents[kind], total)}`)),
			el('span.soft', joined(loop.input, exponents.types.join(', ')))),
		el('.histogram',
			apart('zero'),
			el('.bars', bars.map(bar => column(bar.kind, bar.lanes, power(bar.from), ' to ', power(bar.to)))),
			apart('inf'), apart('nan'),
			el('', '0'),
			el('.scale', power(bars[0].from), power(bars[bars.length >> 1].from), power(bars.at(-1).to)),
			el('', '∞'), el('', 'NaN')));
}

function showExponents() {
	const loops = report.loops.filter(loop => loop.exponents);
	const why = !report.vector_samples ? 'This recording has no vector registers.' :
		report.decoded ? 'The hot functions showed no floating-point arithmetic.' :
		"xperf does not decode this recording's instructions.";

	fill(byId('histograms'), loops.length ? loops.map(exponentCard) : el('p.card.soft', why));
}
