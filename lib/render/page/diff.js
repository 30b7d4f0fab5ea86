
// The page of xperf diff: two runs side by side

const views = pageData.runs.map((run, side) => viewOf(loadRun(run, 'AB'[side])));
const isClock = views[0].run.is_clock;
const functionsById = views.map(({ run }) => new Map(run.functions.map(func => [func.id, func])));

const periodText = period => isClock && period ? duration(period) : period.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const changeText = change => change ? `${change < 0 ? '−' : '+'}${periodText(Math.abs(change))}` : '0';
const ratioText = (a, b) => a && b ? `${(b / a).toFixed(2)}×` : a ? 'gone' : b ? 'new' : '';

// As in the text, a change is coloured from a twentieth of A on.
function changeTone(change) {
	return Math.abs(change) < views[0].run.period / 20 ? '' : change > 0 ? 'toned.wrong' : 'toned.healthy';
}

// draw(view, side) gives the contents of each side.
function sideBySide(draw) {
	return el('.sides', views.map((view, side) => el('.side', el('p.side-name', el('b', view.run.name), ` ${view.run.inputs[0].file}`), draw(view, side))));
}

function pairRow(sides) {
	const [a, b] = sides.map(side => side?.period ?? 0), present = sides.filter(Boolean);
	const functions = sides.map((side, at) => side && functionsById[at].get(side.id));

	return { sides, functions, a, b, name: present.at(-1).name, where: [...new Set(present.map(side => side.dso))].join(' → ') };
}

// The two names if they differ; each leads to its listing.
function pairLabel({ sides, functions }) {
	const names = sides.map(side => side && shortAddress(side.name));
	const link = at => functionLink(views[at], functions[at], names[at]);

	if (names[0] && names[1] && names[0] !== names[1])
		return el('code', link(0), ' → ', link(1));
	return el('code', link(!names[1] || (isListed(views[0], functions[0]) && !isListed(views[1], functions[1])) ? 0 : 1));
}

function pairBadges({ sides }) {
	const [a, b] = sides.map(side => side?.kinds ?? []), { tones } = views[0].run;

	return [...new Set([...a, ...b])].map(kind => b.includes(kind) ?
		el(`span.badge.${tones[kind]}`, a.includes(kind) ? kind : `+${kind}`) : el('span.badge.healthy', `−${kind}`));
}

function pairTable(rows) {
	const most = largest(rows.flatMap(row => [row.a, row.b]));
	const kindsOf = row => row.sides.flatMap(side => side?.kinds ?? []).join(' ');
	const bar = (side, at) => side && meter(views[at].run, side.mix.map(samples => samples * side.period / sum(side.mix)), most,
		el('span.soft', `${views[at].run.name} ${widthName(views[at].run, side.mix[0] > 0.9 * sum(side.mix) ? 0 : usualWidth(side.mix))}`));
	const change = { title: 'Change', kind: 'number', descending: true, value: row => Math.abs(row.b - row.a),
		cell: row => el(`span.${changeTone(row.b - row.a)}`, changeText(row.b - row.a)) };
	const table = sortableTable({
		noun: 'function',
		order: change,
		textOf: row => `${row.sides.map(side => side ? `${side.name} ${shortAddress(side.name)}` : '').join(' ')} ${row.where} ${kindsOf(row)}`,
		restRow: (others, rest) => ({ rest, sides: [], a: sum(others.map(row => row.a)), b: sum(others.map(row => row.b)) }),
		columns: [
			{ title: 'A', kind: 'number', descending: true, value: row => row.a, cell: row => periodText(row.a) },
			{ title: 'B', kind: 'number', descending: true, value: row => row.b, cell: row => periodText(row.b) },
			change,
			{ title: 'Ratio', kind: 'number.optional', descending: true, value: row => row.b / (row.a || Number.EPSILON), cell: row => ratioText(row.a, row.b) },
			{ title: 'Width', kind: 'width.optional', descending: true, value: row => widthRank(row.sides.findLast(Boolean).mix), cell: row => row.sides.map(bar) },
			{ title: 'Function', kind: 'name', value: row => row.name, cell: row => row.rest ?? [pairLabel(row), el('span.compact', pairBadges(row))] },
			{ title: 'Binary', kind: 'where.optional', value: row => row.where, cell: whereCell },
			{ title: 'Findings', kind: 'kinds.optional', descending: true, value: kindsOf, cell: row => !row.rest && pairBadges(row) },
		],
	});
	const [a, b] = ['a', 'b'].map((side, at) => views[at].run.period - sum(rows.map(row => row[side])));

	table.show(rows, (a > 0 || b > 0) && { a, b });
	return table.element;
}

// The two listings of a function open together.
function pairedListings(rows) {
	const listed = rows.filter(row => row.functions.some((func, side) => isListed(views[side], func)));

	return listed.length ? listed.map((row, at) => {
		const cards = row.functions.map((func, side) => isListed(views[side], func) && listingCard(views[side], func, !at));

		for (const card of cards.filter(Boolean))
			card.addEventListener('toggle', () => cards.forEach(other => other && (other.open = card.open)));
		return el('.sides.pair', cards.map((card, side) => el('.side', el('p.side-name', el('b', views[side].run.name)),
			card || emptyCard(row.sides[side] ? 'It is too cold here for a listing.' : 'It has no samples here.'))));
	}) : emptyCard('No function stands out.');
}

const rows = pageData.pairs.map(pairRow), flames = views.map(view => flameGraph(view.run));
const [periodA, periodB] = views.map(view => view.run.period);

document.title = `${views.map(view => view.run.inputs[0].file).join(' → ')} – xperf diff`;
document.querySelector('main').append(el('header',
	el('h1', 'B against A: ', el(`span.${changeTone(periodB - periodA)}`, joined(ratioText(periodA, periodB), changeText(periodB - periodA))),
		el('span.soft', isClock ? ' of CPU time' : ` of ${views[0].run.event}`)),
	sideBySide(view => [runHeading(view, 'h2'), totalsCard(view)])));
addSection('functions', 'Functions', 'By how much their own time or count changed. A finding has + if only B has it, and − if only A does.', pairTable(rows));
addSection('findings', 'Findings', 'Shares are of each run.', sideBySide(view => findingCards(view,
	finding => el(`span.badge.${finding.is_shared ? 'minor' : 'notice'}`, finding.is_shared ? 'in both' : `only in ${view.run.name}`))));
addSection('flame', 'Flame graphs', `Each has its own scale. ${FLAME_HELP}`, sideBySide((_, side) => flames[side].element));
addSection('exponents', 'Exponents', 'The magnitudes that floating-point arithmetic read and wrote in active lanes.', sideBySide(exponentCards));
addSection('loops', 'Hot loops', 'The largest change first.', pairedListings(rows));
flames.forEach((flame, side) => flame.show(views[side]));
