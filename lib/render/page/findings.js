
// The cards of findings and notes

const LEAST_NORMAL_EXPONENT = { f16: -14, bf16: -126, f32: -126, f64: -1022 };
const SHOWN_THREADS = 6, SHOWN_LINES = 4;

function laneClass(value, type) {
	if (typeof value === 'string')
		return value.match(/nan|inf/)?.[0] ?? 'normal';
	// Lanes come in the fewest digits, so the least normal number may read a little low.
	const least = 2 ** LEAST_NORMAL_EXPONENT[type] * (type === 'f64' ? 1 : 1 - 2 ** -24);

	return value && Math.abs(value) < least ? 'denormal' : 'normal';
}

function laneText(value, type) {
	if (typeof value === 'string' || !(type in LEAST_NORMAL_EXPONENT))
		return `${value}`;
	const size = Math.abs(value);

	if (size && (size < 1e-3 || size >= 1e5))
		return value.toExponential(1).replace(/\.0|\+/g, '');
	return Object.is(value, -0) ? '-0' : `${+value.toPrecision(4)}`;
}

// All operands are in one grid, so their lanes line up at any width.
function evidenceBox({ instruction, operands, faulting_lanes: faults }) {
	const columns = largest(operands.map(operand => operand.lanes.length));
	const row = ({ name, role, type, lanes, active }) => [
		el('span.operand', { title: role }, `${role === 'result' ? '= ' : ''}${name} ${type}`),
		lanes.map((value, n) => el(
			`span.lane.${active[n] ? laneClass(value, type) : 'inactive'}.${/input|result/.test(role) && faults.includes(n) ? 'fault' : ''}`,
			{ title: `lane ${n}: ${value}`, style: { gridColumn: `span ${Math.floor(columns / lanes.length)}` } }, laneText(value, type))),
	];

	return el('.evidence', el('code', instruction), columns > 0 && el('.lanes',
		{ style: { gridTemplateColumns: `max-content repeat(${columns}, minmax(max-content, 120px))` } }, operands.map(row)));
}

const pythonPlace = ({ pyline, pyfunc, pyfile }) => [el('code', { title: pyfile }, pyline), ` in ${pyfunc}`];

// Line 0 stands for all the others. The first trap matters most, so traps keep their order.
function pythonShares(run, { finding, lines, samples }) {
	const order = finding.kind === 'fp-trap' ? (a, b) => a[0] - b[0] : (a, b) => b[1] - a[1];
	const shown = [...lines].filter(([n]) => n).sort(order).slice(0, SHOWN_LINES);
	const rest = samples - sum(shown.map(([, part]) => part));

	return shown.length > 0 && el('.python',
		shown.map(([n, part]) => {
			const [line, innermost] = finding.python[n - 1].map(number => run.python_lines[number]);

			return el('', el('b', share(part, samples)), pythonPlace(line),
				innermost !== line && el('span.soft', ', through ', pythonPlace(innermost)));
		}),
		rest > 0 && el('.soft', el('b', share(rest, samples)), 'elsewhere'));
}

function threadShares({ run, selectTrack }, { tracks, samples }) {
	const all = [...tracks].sort((a, b) => b[1] - a[1]), rest = all.slice(SHOWN_THREADS);
	const name = track => 'tid' in track ?
		el('button.link', { title: 'Narrow the page to this thread', onclick: () => selectTrack(track) }, trackName(run, track)) :
		`some of the ${trackName(run, track)}`;

	return el('p.threads', counted(samples, 'sample'), selectTrack && [
		' in ', all.slice(0, SHOWN_THREADS).map(([number, part], at) => [at > 0 && ', ', el('span', name(run.tracks[number]), all.length > 1 && ` (${count(part)})`)]),
		rest.length > 0 && `, and ${count(sum(rest.map(([, part]) => part)))} in other threads`,
	]);
}

function savingNote(text) {
	const [, gain, basis] = text.match(/^(.*?\.)(?: |$)(.*)/s);

	return el('p.saving', el('b', prose(gain)), ' ', el('span.soft', prose(basis)));
}

const findingId = (run, finding) => `finding-${run.name}${run.findings.indexOf(finding)}`;
const toneOf = (run, finding) => finding.is_note ? 'minor' : run.tones[finding.kind];

function findingCard(view, seen, tag) {
	const { run } = view, { finding, samples } = seen, func = run.functions[finding.function];
	const isNameless = !finding.function || func.sort;

	return el(`.card.${finding.is_note ? 'note' : 'finding'}.${toneOf(run, finding)}`, { id: findingId(run, finding), tabIndex: -1 },
		el('.title', el('span.badge', finding.kind), el('h3', functionLink(view, func, isNameless ? shortAddress(finding.sym) : func.label)),
			el('span.soft', joined(finding.srcline, finding.dso)), tag,
			el('span.share', finding.event === run.event ?
				share(finding.amount * samples / finding.samples, view.amount) : counted(samples, finding.event))),
		threadShares(view, seen),
		pythonShares(run, seen),
		view.isNarrowed && el('p.whole', 'Not narrowed: the wording, the gain and the evidence are of the whole profile.'),
		el('p', prose(finding.description)),
		finding.saving && savingNote(finding.saving),
		finding.evidence.instruction && evidenceBox(finding.evidence),
		finding.remedy && el('p', el('b', 'Remedy: '), prose(finding.remedy)),
		el('code', finding.command));
}

function noFindings(view) {
	const { run } = view;

	if (!view.samples)
		return emptyCard([whyEmpty(view), !view.isNarrowed && ' Nothing was judged.']);
	if (run.more_findings || run.findings.some(finding => !finding.is_note))
		return emptyCard('None of those on this page has a sample in the selection.');
	if (view.isNarrowed)
		return emptyCard('None in the whole profile. The selection was not judged by itself.');
	return run.unjudged.length ? emptyCard('None in what could be judged.') : el('p.card.finding.healthy', 'None.');
}

// tagOf(finding) may give an element for the card's title.
function findingCards(view, tagOf = () => null) {
	const { run } = view, outside = run.findings.length - view.findings.length;
	const cards = areNotes => view.findings.filter(seen => seen.finding.is_note === areNotes).map(
		seen => findingCard(view, seen, tagOf(seen.finding)));
	const [findings, notes] = [cards(false), cards(true)];

	return [
		el('.cards', findings.length ? findings : noFindings(view)),
		notes.length > 0 && [el('.heading.lesser', el('h2', 'Notes'), el('p', 'True, but they may need no action.')), el('.cards', notes)],
		el('.limits',
			view.isNarrowed && outside > 0 && el('p', `Findings and notes with no sample in the selection: ${count(outside)}.`),
			run.more_findings > 0 && el('p', `xperf report prints ${counted(run.more_findings, 'more finding')}.`),
			run.more_notes > 0 && el('p', `xperf report prints ${counted(run.more_notes, 'more note')}.`),
			run.ignored > 0 && el('p', `Left out by --ignore: ${count(run.ignored)}.`),
			view.samples > 0 && run.unjudged.map(({ kinds, reason }) => el('p', `Not judged in full: ${kinds.join(', ')}: ${reason}.`))),
	];
}
