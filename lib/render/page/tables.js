
// Tables that sort and filter, and whose rows always add up

const FIRST_ROWS = 20, MORE_ROWS = 500;

function compareValues(a, b) {
	return typeof a === 'string' ? a.localeCompare(b, 'en') : a - b;
}

/*
 * A column is { title, kind, value(row), cell(row), descending }, and the kind is its class.
 * restRow(rows, text) sums up rows that are not on show, as one that cell() can take.
 * Returns { element, show(rows, unnamed) }, where the unnamed are those that the page has no room for.
 */
function sortableTable({ noun, columns, textOf, restRow, order = columns[0] }) {
	const search = el('input', { type: 'search', placeholder: `Filter ${noun}s`, ariaLabel: `Filter ${noun}s`, oninput: draw });
	const matched = el('span.soft'), body = el('tbody');
	const more = el('button.action', { onclick: () => { limit += MORE_ROWS; draw(); } });
	const headings = columns.map(column => el(`th.${column.kind}`, { scope: 'col' }, el('button.sorter', { onclick: () => sortBy(column) }, column.title)));
	let rows = [], unnamed, descending = order.descending, limit = FIRST_ROWS;

	function sortBy(column) {
		descending = column === order ? !descending : column.descending;
		order = column;
		draw();
	}

	const tableRow = row => el(row.rest ? 'tr.rest' : 'tr', columns.map(column => el(`td.${column.kind}`, column.cell(row))));

	function draw() {
		const words = search.value.toLowerCase().split(' ').filter(Boolean), found = [], others = [];

		for (const row of rows)
			(words.every(word => textOf(row).toLowerCase().includes(word)) ? found : others).push(row);
		found.sort((a, b) => compareValues(order.value(a), order.value(b)) * (descending ? -1 : 1));
		const hidden = found.slice(limit);

		fill(body, [
			...found.slice(0, limit),
			hidden.length > 0 && restRow(hidden, counted(hidden.length, `more ${noun}`)),
			others.length > 0 && restRow(others, `${count(others.length)} filtered out`),
			unnamed && restRow([unnamed], `${noun}s too small for this page`),
		].filter(Boolean).map(tableRow));
		withArrows([...body.querySelectorAll('.meter')]);
		columns.forEach((column, at) => { headings[at].ariaSort = column !== order ? null : descending ? 'descending' : 'ascending'; });
		fill(matched, words.length ? `${count(found.length)} of ${counted(rows.length, noun)}` : counted(rows.length, noun));
		fill(more, hidden.length > MORE_ROWS ? `Show ${MORE_ROWS} more` : 'Show the rest').hidden = !hidden.length;
	}

	return {
		element: el('.card', el('.tools', search, matched), el('.scroll', el('table.rows', el('thead', el('tr', headings)), body)), more),
		show(newRows, newUnnamed) {
			[rows, unnamed] = [newRows, newUnnamed];
			draw();
		},
	};
}

const whereCell = ({ where }) => where && el('span', { title: where }, where);

function widthSummary(run, mix) {
	const width = usualWidth(mix);

	return `${widthName(run, width)} ${share(mix[width], sum(mix))}`;
}

// A bar as long as the mix is of the whole, which tells its widths when asked.
function meter(run, mix, whole, label) {
	return withTip(el('.meter', { role: 'img', ariaLabel: widthSummary(run, mix) }, el('', mixBar(mix, Math.max(whole, sum(mix)))), label),
		() => mixLegend(run, mix));
}

// The mean of the widths' ranks, which sorts scalar code apart from wide.
const widthRank = mix => sum(mix.map((amount, width) => amount * width)) / (sum(mix) || 1);

// The samples of a tally by number. rowOf(view, number) gives { name, text, where, label(), badges() }.
function sharesTable(noun, whereTitle, rowOf) {
	let view, most;
	const table = sortableTable({
		noun,
		textOf: row => `${row.text} ${row.where} ${row.kinds}`,
		restRow: (rows, text) => ({ ...rows.reduce(addSum, newSum(view.run)), rest: true, label: () => text }),
		columns: [
			{ title: 'Share', kind: 'number', descending: true, value: row => row.amount, cell: row => share(row.amount, view.amount) },
			{ title: 'Samples', kind: 'number.optional', descending: true, value: row => row.samples, cell: row => count(row.samples) },
			{ title: 'Width', kind: 'width', descending: true, value: row => widthRank(row.mix),
				cell: row => meter(view.run, row.mix, most, el('span.soft', widthSummary(view.run, row.mix))) },
			{ title: noun[0].toUpperCase() + noun.slice(1), kind: 'name', value: row => row.name,
				cell: row => [row.label(), !row.rest && el('span.compact', el('span.soft', row.where), ' ', row.badges())] },
			{ title: whereTitle, kind: 'where.optional', value: row => row.where, cell: whereCell },
			{ title: 'Findings', kind: 'kinds.optional', descending: true, value: row => row.kinds, cell: row => row.badges?.() },
		],
	});

	return {
		element: table.element,
		show(newView, sums) {
			const rows = [...sums].filter(([number]) => number).map(([number, total]) => ({ ...total, ...rowOf(newView, number) }));

			view = newView;
			most = largest(rows.map(row => row.amount));
			for (const row of rows)
				row.kinds = row.badges().map(kind => kind.textContent).join(' ');
			table.show(rows.sort((a, b) => b.amount - a.amount), sums.get(0));
		},
	};
}

function functionRow(view, number) {
	const func = view.run.functions[number], hints = func.sort ? 'in no known function' : func.hints;

	return {
		name: func.name,
		text: `${func.name} ${func.label} ${hints}`,
		where: func.dso,
		label: () => [el('code', functionLink(view, func)), hints && [' ', el('span.soft', hints)]],
		badges: () => functionBadges(view, func),
	};
}

function pythonRow(view, number) {
	const { pyline, pyfunc, pyfile } = view.run.python_lines[number];
	const isUnder = ({ finding, lines }) => finding.python.some(([line], at) => line === number && lines.has(at + 1));

	return {
		name: pyline,
		text: `${pyline} ${pyfile}`,
		where: pyfunc,
		label: () => el('code', { title: pyfile }, pyline),
		badges: () => badgesOf(view, isUnder),
	};
}

// These two return { element, show(view) }.

function functionTable() {
	const table = sharesTable('function', 'Binary', functionRow), advice = el('.limits');
	const { element, explain } = unlessEmpty(table.element);

	function show(view) {
		const prefix = view.isNarrowed || view.run.is_filtered ? 'Of the whole profile, ' : '';

		table.show(view, view.functions);
		explain(!view.samples && whyEmpty(view));
		fill(advice, view.run.naming_advice.map(text => el('p', `${prefix}${text}.`)));
	}

	return { element: el('', element, advice), show };
}

function pythonTable() {
	const table = sharesTable('line', 'Function', pythonRow), rest = el('p.limits');
	const { element, explain } = unlessEmpty(table.element);

	function show(view) {
		const sums = sumByNumber(view, 'python_lines'), outside = view.amount - sum([...sums.values()].map(total => total.amount));

		table.show(view, sums);
		explain(!sums.size && 'No sample in the selection has a line of Python.');
		fill(rest, sums.size > 0 && outside > 0 && `The other ${share(outside, view.amount)} ran under no line of Python.`);
	}

	return { element: el('', element, rest), show };
}
