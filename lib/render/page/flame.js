
// The flame graph

const FLAME_HELP = 'Coloured by the vector width at and below each frame. Click or press Enter to zoom; Escape resets, and the arrow keys move.';

// What the names of some sorts of function stand for.
const SORT_MEANINGS = {
	cut: 'stands for the callers that a stack lacks: unwinding stopped early, as it does in code without frame pointers. xperf report says why, and how to record more.',
	unmapped: 'is one or more addresses in no binary. As callers, they are most often data that was taken for frame pointers.',
	nameless: 'is all the code of that binary that is in no known function.',
	inlined: 'is inlined in its caller.',
};

function readFrames(run) {
	const frames = [], callers = [];

	for (let at = 0; at < run.frames.length; at += 2) {
		const depth = run.frames[at + 1];

		frames.push(callers[depth] = { func: run.functions[run.frames[at]], depth, parent: callers[depth - 1] });
	}
	return frames;
}

// Gives each frame its sum in the view, and its start.
function layOutFrames(frames, view) {
	const own = sumByNumber(view, 'frames');

	frames.forEach((frame, number) => Object.assign(frame, own.get(number) ?? newSum(view.run)));
	for (let at = frames.length - 1; at > 0; at--)
		addSum(frames[at].parent, frames[at]);
	for (const frame of frames) {
		frame.start = frame.next = frame.parent?.next ?? 0;
		if (frame.parent)
			frame.parent.next += frame.amount;
	}
}

// The most frequent width, as strong as the share of all vector work.
function frameColor({ mix, amount }) {
	return `color-mix(in srgb, ${widthColor(usualWidth(mix))} ${cssShare(amount - mix[0], amount)}, ${widthColor(0)})`;
}

function describeFrame(view, frame) {
	const { func } = frame;

	return [
		el('h3', func.label),
		el('p.soft', func.sort ? `It ${SORT_MEANINGS[func.sort]}` : joined(func.dso, func.hints)),
		el('p', `${share(frame.amount, view.amount)}, ${counted(frame.samples, 'sample')}`,
			frame.depth > 0 && ' on this path, with what it calls ', functionBadges(view, func)),
		mixLegend(view.run, frame.mix),
	];
}

// A recursion counts once.
function amountMatching(frames, matches) {
	let amount = 0, end = 0;

	for (const frame of frames) {
		if (frame.start >= end && frame.amount && matches(frame)) {
			amount += frame.amount;
			end = frame.start + frame.amount;
		}
	}
	return amount;
}

function flameNotes(view, frames) {
	const { run } = view, sorts = new Map(frames.filter(frame => frame.samples).map(({ func }) => [func.sort, func]));

	return [
		['cut', 'unmapped', 'nameless'].map(sort => sorts.has(sort) && el('p', el('code', sorts.get(sort).label), ` ${SORT_MEANINGS[sort]}`)),
		run.least_frame > 0 && el('p', `A frame with under ${+(100 * run.least_frame).toPrecision(2)}% of the whole profile is left out, and counts in its caller.`),
		!run.has_stacks && el('p', 'There are no callers here: xperf record -g takes them.'),
	];
}

// Where an arrow key leads from a frame, among those on show.
function frameBeside(visible, frame, key) {
	const row = visible.filter(other => other.depth === frame.depth);

	if (key === 'ArrowUp')
		return frame.parent;
	if (key === 'ArrowDown')
		return visible.find(other => other.parent === frame);
	return row[clamp(row.indexOf(frame) + ARROW_STEPS[key], 0, row.length - 1)];
}

// Returns { element, show(view) }.
function flameGraph(run) {
	const frames = readFrames(run), [root] = frames;
	const area = el('.frames'), matched = el('span.soft'), notes = el('.limits');
	const search = el('input', { type: 'search', placeholder: 'Find a function', ariaLabel: 'Find a function', oninput: draw });
	const reset = el('button.action', { onclick: () => zoomTo(root) }, 'Reset zoom');
	const graph = el('.card', el('.tools', search, matched, reset), el('.flame-window', area), notes);
	const { element, explain } = unlessEmpty(graph);
	let view, zoomed = root, current = root, visible = [];

	function moveTo(frame) {
		current.button.tabIndex = -1;
		current = frame;
		current.button.tabIndex = 0;
		current.button.focus();
	}

	function zoomTo(frame) {
		zoomed = frame;
		if (frame !== root)
			current = frame;
		draw();
		current.button.focus({ preventScroll: true });
	}

	function frameButton(frame, extent, pixels) {
		return withTip(el('button.frame.clip', {
			tabIndex: -1,
			ariaLabel: `${frame.func.label}, ${share(frame.amount, view.amount)}`,
			onclick: () => zoomTo(frame),
			style: {
				left: cssShare(Math.max(frame.start - zoomed.start, 0), zoomed.amount),
				width: cssShare(extent, zoomed.amount),
				top: `calc(${frame.depth} * var(--frame-height))`,
				background: frameColor(frame),
			},
		}, pixels > 28 && frame.func.label), () => describeFrame(view, frame));
	}

	function draw() {
		const wanted = search.value.toLowerCase(), scale = area.clientWidth / zoomed.amount;
		const matches = ({ depth, func }) => depth && [func.name, func.label].some(text => text.toLowerCase().includes(wanted));
		const extent = frame => Math.min(frame.start + frame.amount, zoomed.start + zoomed.amount) - Math.max(frame.start, zoomed.start);
		const ailing = new Set(view.findings.filter(seen => !seen.finding.is_note).map(seen => seen.finding.function));
		const hasFocus = area.contains(document.activeElement);

		visible = frames.filter(frame => frame === root || extent(frame) * scale >= 1.5);
		for (const frame of visible) {
			frame.button = frameButton(frame, extent(frame), extent(frame) * scale);
			frame.button.classList.toggle('faded', wanted ? !matches(frame) : frame.depth < zoomed.depth);
			frame.button.classList.toggle('ailing', frame.depth > 0 && ailing.has(frame.func.number));
		}
		current = visible.includes(current) ? current : zoomed;
		current.button.tabIndex = 0;
		fill(area, visible.map(frame => frame.button)).style.height =
			`calc(${largest(visible.map(frame => frame.depth)) + 1} * var(--frame-height))`;
		fill(matched, wanted && `${share(amountMatching(frames, matches), view.amount)} match`);
		reset.hidden = zoomed === root;
		if (hasFocus)
			current.button.focus({ preventScroll: true });
	}

	function show(newView) {
		view = newView;
		layOutFrames(frames, view);
		zoomed = zoomed.amount ? zoomed : root;
		explain(!view.samples && whyEmpty(view));
		fill(notes, flameNotes(view, frames));
		draw();
	}

	area.onkeydown = event => {
		if (event.key in ARROW_STEPS) {
			event.preventDefault();
			moveTo(frameBeside(visible, current, event.key) ?? current);
		}
	};
	escapes.push({ element, undo: () => zoomed !== root && (zoomTo(root), true) });
	onNewWidth(draw);
	return { element, show };
}
