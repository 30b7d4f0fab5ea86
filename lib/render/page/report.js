
// The page of xperf report: all its sections, for the selection

const run = loadRun(pageData);
let selection = everything(run);

// A section that is made anew for each view.
function redrawn(draw) {
	const element = el('');

	return { element, show: view => fill(element, draw(view)) };
}

function describeSelection(view) {
	const { track, from, to } = selection;

	return [
		el('b', 'Narrowed to '),
		[track && `thread ${trackName(run, track)}`, hasSpan(run, selection) && timeSpan(timeOfBin(run, from), timeOfBin(run, to))].filter(Boolean).join(', '),
		`: ${count(view.samples)} of ${counted(whole.samples, 'sample')}. Shares are of these.`,
	];
}

function select(change) {
	selection = { ...selection, ...change };
	const view = viewOf(run, selection);

	view.selectTrack = track => {
		select({ track });
		resetButton.focus();
	};
	for (const part of parts)
		part.show(view);
	fill(narrowing.firstChild, view.isNarrowed && describeSelection(view));
	narrowing.hidden = !view.isNarrowed;
}

function reset() {
	if (narrowing.hidden)
		return false;
	select(everything(run));
	return true;
}

function reveal(finding) {
	if (!byId(findingId(run, finding)))
		reset();
	byId(findingId(run, finding)).focus();
}

function addPart(id, title, note, part) {
	parts.push(part);
	addSection(id, title, note, part.element);
}

const whole = viewOf(run), parts = [redrawn(totalsCard)];
const resetButton = el('button.action', { onclick: reset }, 'Show all (Esc)');
const narrowing = el('', { id: 'narrowing' }, el('p', { role: 'status' }), resetButton);

document.title = `${workloadOf(run.command)} – xperf`;
document.querySelector('main').append(el('header', runHeading(whole, 'h1'), parts[0].element));
document.body.append(narrowing);
if (run.tracks.length) {
	addPart('timeline', 'Timeline',
		'Click a thread or drag over a span to narrow the page; or Enter, and Shift with the arrow keys. A dot is a thread\'s first sample of a finding, a ring of a note.',
		timeline(run, select, reveal));
	escapes.push({ element: byId('timeline'), undo: reset });
}
addPart('findings', 'Findings', 'What the vector registers held, judged by the instruction that used them.', redrawn(findingCards));
addPart('flame', 'Flame graph', FLAME_HELP, flameGraph(run));
if (run.tallies.python_lines)
	addPart('python', 'Python lines', 'Your own lines, each with the packages and native code that it called.', pythonTable());
addPart('functions', 'Functions', 'By their own samples. An underlined name leads to its listing.', functionTable());
addPart('exponents', 'Exponents', 'The magnitudes that floating-point arithmetic read and wrote in active lanes, on a square-root scale.', redrawn(exponentCards));
addPart('loops', 'Hot loops', 'A timer\'s sample usually lands just after the slow instruction.', redrawn(listingCards));
select({});
