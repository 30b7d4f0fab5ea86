
// The totals, and the words and the command for what they are of.

// The recorder's command line without the recorder, if that leaves a command.
function workloadOf(line) {
	const options = /^\S+ record(?: (?:-[ceoFmptC]|--(?:call-graph|output|event|freq)) \S+| -\S*)* (?!-)/;

	return /(?:^| )(?:-[ptC]|-a|--pid|--tid)\b/.test(line.match(options)?.[0] ?? '') ? line : line.replace(options, '');
}

const quoted = word => /^[\w+./:@,=%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

// The times of an input that pass its filters and the selection, with both ends, in order.
function spansOf({ run, selection }, input) {
	const [from, to] = hasSpan(run, selection) ? [timeOfBin(run, selection.from), timeOfBin(run, selection.to) - 1] : [0, Infinity];
	const spans = [];

	for (const span of [...input.spans ?? [[0, Infinity]]].sort((a, b) => a[0] - b[0])) {
		const first = Math.max(span[0], from, (spans.at(-1)?.[1] ?? -1) + 1), last = Math.min(span[1], to);

		if (first <= last)
			spans.push([first, last]);
	}
	return spans;
}

const inputsOf = ({ run, selection }) => selection.track ? [selection.track.input] : run.inputs;

function elapsedIn(view) {
	const [start, end] = view.run.span, inputs = inputsOf(view);

	return largest((inputs.length ? inputs : [{}]).map(input => sum(spansOf(view, input).map(
		([first, last]) => Math.min(last, end) - Math.max(first, start)))));
}

// Those of the filters, but for time. A name with commas also stands for its parts.
function filterOptions(filters) {
	return Object.entries(filters).flatMap(([option, values]) => values
		.filter(value => !values.some(other => other !== value && `,${other},`.includes(`,${value},`)))
		.map(value => `${option} ${quoted(value)}`));
}

// That of the same samples and the same shares; null if there is none.
function commandOf(view) {
	const { run, selection: { track } } = view, inputs = inputsOf(view);
	const times = inputs.map(input => spansOf(view, input).map(([first, last]) => `+${seconds(first)},+${seconds(last)}`).join(' '));

	if (!times[0] || times.some(text => text !== times[0]))
		return null;
	return [
		'xperf report',
		inputs.map(({ file }) => `-i ${file === 'standard input' ? 'FILE' : quoted(file)}`),
		run.has_other_events ? `-e ${quoted(run.event)}` : [],
		filterOptions(track ? { ...run.filters, '--tid': [`${track.tid}`] } : run.filters),
		run.is_filtered_by_time || hasSpan(run, view.selection) ? `--time ${quoted(times[0])}` : [],
		'--percentage relative',
	].flat().join(' ');
}

function filterNotice(view) {
	const { run } = view, spans = run.is_filtered_by_time && run.inputs.length === 1 ? spansOf(view, run.inputs[0]) : [];
	const times = spans.map(span => span.map(moment).join(' to ')).join(', ');

	return run.is_filtered && el('p.card.filtered', el('b', 'Filtered: '),
		el('code', [...filterOptions(run.filters), run.is_filtered_by_time ? `--time ${times || '…'}` : []].flat().join(' ')), '. ',
		view.samples ? `This page has ${count(view.samples)} of the ${counted(run.recorded, 'sample')}, and its shares are of those.` :
			`None of the ${counted(run.recorded, 'sample')} passes.`);
}

// Takes a view of everything.
function runHeading(view, tag) {
	const { run } = view;

	return [
		el(`${tag}.command`, { title: run.command }, workloadOf(run.command), run.nr_inputs > 1 && el('span.soft', ` and ${count(run.nr_inputs - 1)} more`)),
		el('p.soft', joined(run.cpu, run.nr_inputs > 1 ? counted(run.nr_inputs, 'recording') : run.host, run.event)),
		filterNotice(view),
	];
}

function totalsCard(view) {
	const { run } = view, isPart = view.isNarrowed || run.is_filtered;
	const total = (value, name) => el('.total', el('b', value), el('span.soft', name));

	return [
		el('.card.totals',
			total(duration(elapsedIn(view)), 'elapsed'),
			run.is_clock && total(duration(view.amount), 'CPU time'),
			total(count(view.samples), 'samples'),
			view.samples > 0 && total(share(view.captured, view.samples), 'registers captured'),
			view.cut > 0 && total(share(view.cut, view.samples), 'stacks cut short'),
			run.lost > 0 && total(count(run.lost), isPart ? 'lost in the whole recording' : 'lost'),
			el('.widths', mixBar(view.mix), mixLegend(run, view.mix))),
		run.gaps.descriptions.map(text => el('p.gap', el('b', isPart ? 'The whole recording is incomplete: ' : 'Incomplete: '), `${text}.`)),
	];
}

// Why a view has nothing to show.
function whyEmpty({ run, isNarrowed }) {
	return isNarrowed ? 'The selection has no samples.' : run.recorded ? 'No sample passes the filters.' : 'There are no samples.';
}

const emptyCard = text => el('p.card.soft', text);

// Shows an element, or else why it would be empty. It stays in the page, and so keeps the focus.
function unlessEmpty(content) {
	const reason = emptyCard();

	return {
		element: el('', content, reason),
		explain(text) {
			content.hidden = Boolean(text);
			fill(reason, text).hidden = !text;
		},
	};
}
