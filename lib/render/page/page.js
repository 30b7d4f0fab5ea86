
// Totals

// The recorder's command line without the recorder, if that leaves a command.
function workloadOf(line) {
	const options = /^\S+ record(?: (?:-[ceoFmptC]|--(?:call-graph|output|event|freq)) \S+| -\S*)* (?!-)/;

	return /(?:^| )(?:-[ptC]|-a|--pid|--tid)\b/.test(line.match(options)?.[0] ?? '') ? line : line.replace(options, '');
}

function showTotals() {
	const total = (value, name) => el('.total', el('b', value), el('span.soft', name));
	const command = workloadOf(report.command);

	document.title = `${command} – xperf`;
	fill(byId('command'), command).title = report.command;
	fill(byId('machine'), joined(report.cpu, report.inputs > 1 ? counted(report.inputs, 'recording') : report.host, report.event));
	fill(byId('totals'),
		total(duration(report.duration), 'elapsed'),
		'cpu_time' in report && total(duration(report.cpu_time), 'CPU time'),
		total(count(report.samples), 'samples'),
		total(share(report.vector_samples, report.samples), 'with vectors'),
		total(count(report.lost), 'lost'),
		report.truncated_stacks > 0 && total(share(report.truncated_stacks, report.matched_samples), 'stacks cut short'),
		el('', mixBar(report.mix), mixLegend(report.mix)));
	fill(byId('gaps'), report.gaps.descriptions.map(text => el('p.gap', el('b', 'Incomplete: '), `${text}.`)));
}

// Findings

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

function operandRow({ name, role, type, lanes, active }, faults) {
	const fault = n => (role === 'input' || role === 'result') && faults.includes(n) ? '.fault' : '';

	return el('.lanes', el('span', { title: role }, `${role === 'result' ? '= ' : ''}${name} ${type}`), lanes.map((value, n) => el(
		`span.lane.${active[n] ? laneClass(value, type) : 'inactive'}${fault(n)}`, { title: `lane ${n}: ${value}` }, laneText(value, type))));
}

// A function's name, which leads to its hot loop if the page has that.
function functionLink({ sym, dso }) {
	const at = report.loops.findIndex(loop => loop.sym === sym && loop.dso === dso);

	return el('a', { title: sym, ...at >= 0 && { href: `#loop-${at}`, onclick: () => { byId(`loop-${at}`).open = true; } } }, sym);
}

function pythonPlace({ pyline, pyfunc, pyfile }) {
	return [el('code', { title: pyfile }, pyline), ` in ${pyfunc}`];
}

function pythonShares({ python, more_python }) {
	return el('.python',
		python.map(line => el('', el('b', share(line.percent, 100)), pythonPlace(line),
			line.through && el('span.soft', ', through ', pythonPlace(line.through)))),
		more_python && el('.soft', `and ${count(more_python)} more`));
}

function findingCard(finding, classes) {
	const { evidence } = finding;

	return el(`.card.${classes}`,
		el('.title', el('span.badge', finding.kind), el('h3.clip', functionLink(finding)),
			el('span.soft.clip', joined(finding.srcline, finding.dso)),
			el('span.share', finding.event === report.event ? share(finding.percent, 100) : counted(finding.samples, finding.event))),
		finding.python && pythonShares(finding),
		el('p', finding.description),
		evidence.instruction && el('.evidence', el('code', evidence.instruction), evidence.operands.map(operand => operandRow(operand, evidence.faulting_lanes))),
		finding.saving && el('p.saving', finding.saving),
		finding.remedy && el('p', el('b', 'Remedy: '), finding.remedy),
		el('code', finding.command));
}

function showFindings() {
	fill(byId('finding-cards'), report.findings.length ?
		report.findings.map(finding => findingCard(finding, `finding.${toneOf(finding.kind)}`)) :
		el('p.card.finding.healthy', report.unjudged.length ? 'None in what could be judged.' : 'None.'));
	fill(byId('note-cards'), report.notes.map(note => findingCard(note, 'note')));
	byId('notes').hidden = !report.notes.length;
	fill(byId('limits'),
		report.more_findings > 0 && el('p', `xperf report prints ${counted(report.more_findings, 'more finding')}.`),
		report.more_notes > 0 && el('p', `xperf report prints ${counted(report.more_notes, 'more note')}.`),
		report.ignored > 0 && el('p', `Left out by --ignore: ${count(report.ignored)}.`),
		report.unjudged.map(({ kinds, reason }) => el('p', `Not judged in full: ${kinds.join(', ')}: ${reason}.`)));
}

// Functions and their hot loops

// Each column is [heading, width, class].
function table(selector, columns, rows) {
	return el(selector,
		el('thead', el('tr', columns.map(([heading, width, kind]) => el(kind ? `th.${kind}` : 'th', { style: { width } }, heading)))),
		el('tbody', rows));
}

function showFunctions() {
	const rows = report.functions.filter((row, at) => at < 5 || sum(row.mix) >= wholeCount / 200);
	const most = Math.max(...rows.map(row => sum(row.mix)));
	const columns = [['Share', '70px', 'number'], ['Vector width', '20%'], ['Function', ''], ['Binary', '18%'], ['Findings', '18%']];

	fill(byId('function-table'), table('table', columns, rows.map(row => el('tr',
		el('td.number', share(sum(row.mix), wholeCount)),
		withTip(el('td', mixBar(row.mix, most)), () => mixLegend(row.mix)),
		el('td.mono', functionLink(row), row.hints && el('span.soft', `  ${row.hints}`)),
		el('td.soft', { title: row.dso }, row.dso),
		el('td', row.findings.map(badge))))),
		report.naming_advice.map(text => el('p.soft', `${text}.`)));
}

function showPython() {
	const rows = report.python_lines;
	const most = Math.max(...rows.map(row => sum(row.mix)));
	const columns = [['Share', '70px', 'number'], ['Vector width', '20%'], ['Line', ''], ['Function', '18%'], ['Findings', '18%']];
	const isUnder = row => finding => finding.python?.some(line => line.pyfile === row.pyfile && line.pyline === row.pyline);

	byId('python').hidden = byId('python-link').hidden = !rows.length;
	fill(byId('python-table'), rows.length > 0 && table('table', columns, rows.map(row => el('tr',
		el('td.number', share(sum(row.mix), wholeCount)),
		withTip(el('td', mixBar(row.mix, most)), () => mixLegend(row.mix)),
		el('td.mono', { title: row.pyfile }, row.pyline),
		el('td.soft', { title: row.pyfunc }, row.pyfunc),
		el('td', [...new Set(report.findings.filter(isUnder(row)).map(finding => finding.kind))].map(badge))))));
}

function describeLanes(lanes) {
	const ends = 'min' in lanes ? [...new Set([lanes.min, lanes.max].map(value => laneText(value, lanes.type)))] : [];

	return [
		el('span.soft', lanes.type === 'hex' ? '' : `${lanes.type} `), ends.join(' … '),
		['zero', 'denormal', 'inf', 'nan', 'inactive'].map(
			kind => lanes[kind] > 0 && el(`b.${kind}`, `${kind} ${share(lanes[kind], lanes.total)}`)),
	];
}

function listingRows({ instructions, samples }) {
	const most = Math.max(...instructions.map(insn => insn.samples));
	const loops = instructions.map((insn, end) => [instructions.findIndex(other => other.address === insn.target), end]);
	const edge = at => loops.some(([start, end]) => start >= 0 && start <= at && at <= end) ? '.in-loop' : '';

	return instructions.map((insn, at) => [
		insn.after_gap && at > 0 && el('tr.source', el('td', { colSpan: 3 }), el('td', { colSpan: 2 }, '⋮')),
		insn.srcline && insn.srcline !== instructions[at - 1]?.srcline &&
			el('tr.source', el('td', { colSpan: 3 }), el(`td${edge(at)}`, { colSpan: 2 }, el('i', insn.srcline), `  ${insn.source}`)),
		el(insn.samples >= samples / 10 ? 'tr.hot' : 'tr',
			el('td.number', insn.samples > 0 && share(insn.samples, samples)),
			el('td', mixBar([insn.samples], most)),
			el('td.soft.number', insn.address.slice(2)),
			el(`td${edge(at)}`, { title: insn.instruction },
				el('span.swatch', { style: { background: insn.width ? widthColor(insn.width) : '' } }), insn.instruction),
			el('td', insn.lanes && describeLanes(insn.lanes))),
	]);
}

function listing(loop, at) {
	const digits = Math.max(7, ...loop.instructions.map(insn => insn.address.length));
	const columns = [['Share', '66px', 'number'], ['', '90px'], ['Address', `${digits * 8 + 10}px`, 'number'], ['Instruction', ''], ['Lanes', '38%']];
	const kinds = new Set(report.findings.filter(finding => finding.sym === loop.sym).map(finding => finding.kind));

	return el('details.card', { id: `loop-${at}`, open: at < 3 },
		el('summary.title', el('h3.clip', loop.sym), [...kinds].map(badge),
			el('span.soft.clip', joined(loop.dso, loop.input)), el('b', share(loop.percent, 100))),
		el('.scroll', table('table.listing', columns, listingRows(loop))));
}

showTotals();
showFindings();
showFlame();
showTimeline();
showExponents();
showPython();
showFunctions();
fill(byId('listings'), report.loops.length ? report.loops.map(listing) : el('p.card.soft', 'No function stands out.'));
