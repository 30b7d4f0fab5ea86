
// The listings of hot functions, with their loops

const SHOWN_LOOPS = 6;
const listingId = (run, func) => `listing-${run.name}${func.number}`;

// Only a function with samples in the view has its listing on show.
const isListed = (view, func) => Boolean(func?.listing) && view.functions.has(func.number);

// A function's name, which leads to its listing if it has one.
function functionLink(view, func, text = func.label) {
	if (!isListed(view, func))
		return el('span', text);
	const id = listingId(view.run, func);

	return el('a', { href: `#${id}`, onclick: () => byId(id).unfold() }, text);
}

function describeLanes(lanes) {
	const ends = 'min' in lanes ? [...new Set([lanes.min, lanes.max].map(value => laneText(value, lanes.type)))] : [];

	return [
		el('span.soft', lanes.type === 'hex' ? '' : `${lanes.type} `), ends.join(' … '),
		['zero', 'denormal', 'inf', 'nan', 'inactive'].map(
			kind => lanes[kind] > 0 && el(`b.${kind}`, `${kind} ${share(lanes[kind], lanes.total)}`)),
	];
}

// The amounts of a listing's instructions; and of its loops from 1 on, each with those in it.
function countListing(view, listing) {
	const { instructions, loops } = listing;
	const amounts = Array(instructions.length + 1 + loops.length).fill(0), inLoops = Array(1 + loops.length).fill(0);

	visitTally(view.run, 'instructions', view.selection, (key, _, amount) => {
		if (key >= listing.first_key && key < listing.first_key + amounts.length)
			amounts[key - listing.first_key] += amount;
	});
	amounts.forEach((amount, at) => {
		for (let loop = instructions[at]?.loop ?? at - instructions.length; loop; loop = loops[loop - 1].parent)
			inLoops[loop] += amount;
	});
	return { amounts: amounts.slice(0, instructions.length), inLoops, whole: sum(amounts), leftOut: sum(amounts.slice(instructions.length)) };
}

function loopSummaries(view, { loops }, { inLoops, whole }) {
	const own = [...inLoops];

	loops.forEach((loop, at) => { own[loop.parent] -= inLoops[at + 1]; });
	// Those that do the work are worth more room than those around them.
	const busy = loops.map((loop, at) => ({ ...loop, amount: inLoops[at + 1], own: own[at + 1] })).filter(loop => loop.amount).sort((a, b) => b.own - a.own);
	const summary = ({ address, srcline, parent, facts, amount }) => el('.loop',
		el('b', share(amount, whole)),
		el('', el('code', `loop ${address}`), srcline && ` at ${srcline}`, parent > 0 && `, in loop ${loops[parent - 1].address}`,
			el('p.soft', view.isNarrowed && 'In the whole profile: ', joined(...facts.map(prose)))));

	return el('.loops', busy.slice(0, SHOWN_LOOPS).sort((a, b) => b.amount - a.amount).map(summary),
		busy.length > SHOWN_LOOPS && el('p.soft', `xperf annotate describes ${counted(busy.length - SHOWN_LOOPS, 'more loop')}.`));
}

function listingRows({ instructions }, { amounts, whole }) {
	const most = largest(amounts), aside = (kind, ...contents) => el('tr.source', el('td', { colSpan: 3 }), el(`td.${kind}`, { colSpan: 2 }, contents));

	return instructions.map((insn, at) => {
		const edge = insn.loop ? 'in-loop' : '';

		return [
			insn.after_gap && aside('', '⋮'),
			insn.srcline && aside(edge, el('i', insn.srcline), `  ${insn.source}`),
			el(amounts[at] >= whole / 10 ? 'tr.hot' : 'tr',
				el('td.number', amounts[at] > 0 && share(amounts[at], whole)),
				el('td', mixBar([amounts[at]], most)),
				el('td.soft.number', insn.address.slice(2)),
				el(`td.${edge}`, el('span.swatch', { style: { background: insn.width ? widthColor(insn.width) : '' } }), insn.text),
				el('td', insn.lanes && describeLanes(insn.lanes))),
		];
	});
}

function listingBody(view, listing) {
	const counts = countListing(view, listing), input = inputName(view.run, listing.input);
	const lanes = input ? `Lanes in all of ${input}` : view.isNarrowed ? 'Lanes in the whole profile' : 'Lanes';

	return [
		loopSummaries(view, listing, counts),
		el('p.coverage.soft', 'Shares are of this function. ', counts.leftOut ?
			`The listing leaves out ${share(counts.leftOut, counts.whole)} of it, in colder instructions; xperf annotate has those.` :
			'The listing has all of its samples.'),
		el('.scroll', el('table.listing',
			el('thead', el('tr', el('th.number', 'Share'), el('th.heat'), el('th.number', 'Address'), el('th', 'Instruction'), el('th', lanes))),
			el('tbody', listingRows(listing, counts)))),
	];
}

// Its body is made when it is first opened. The listing remembers whether it is open.
function listingCard(view, func, isOpen) {
	const { listing } = func, body = el('');
	const card = el('details.card.listed', { id: listingId(view.run, func) },
		el('summary.title', el('h3', func.label), functionBadges(view, func),
			el('span.soft', joined(func.dso, func.hints)), el('b.share', share(view.functions.get(func.number).amount, view.amount))),
		body);

	card.unfold = () => {
		card.open = true;
		if (!body.firstChild)
			fill(body, listingBody(view, listing));
	};
	card.ontoggle = () => card.open && card.unfold();
	card.onclick = event => {
		if (event.target.closest('summary'))
			listing.isOpen = !card.open;
	};
	if (listing.isOpen ?? isOpen)
		card.unfold();
	return card;
}

// Those that have a listing, the hottest in the view first.
function listedFunctions(view) {
	const amountOf = func => view.functions.get(func.number).amount;

	return view.run.listings.map(listing => view.run.functions[listing.function])
		.filter(func => isListed(view, func)).sort((a, b) => amountOf(b) - amountOf(a));
}

function listingCards(view) {
	const listed = listedFunctions(view), rest = view.amount - sum(listed.map(func => view.functions.get(func.number).amount));

	if (!listed.length)
		return emptyCard(!view.samples ? whyEmpty(view) : view.isNarrowed ? 'No function of the selection has a listing on this page.' : 'No function stands out.');
	return [
		listed.map((func, at) => listingCard(view, func, !at)),
		rest > 0 && el('p.limits', `The other ${share(rest, view.amount)} is in functions that have no listing here; xperf annotate shows any.`),
	];
}
