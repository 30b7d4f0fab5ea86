// What all parts of the page use. Names come from other people's programs, so
// they only ever become text nodes: nothing here parses markup.
'use strict';

const byId = id => document.getElementById(id);
const report = JSON.parse(byId('data').textContent);

// el('p.soft', { title }, 'text', child, [more]); null, false and '' are left out.
function el(selector, ...contents) {
	const [tag, ...classes] = selector.split('.');
	const element = document.createElement(tag || 'div');

	element.classList.add(...classes);
	if (contents[0]?.constructor === Object) {
		const { style, ...properties } = contents.shift();

		Object.assign(element.style, style);
		Object.assign(element, properties);
	}
	return fill(element, contents);
}

function fill(element, ...contents) {
	element.replaceChildren(...contents.flat(Infinity).filter(Boolean));
	return element;
}

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const count = number => number.toLocaleString('en-US');
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const joined = (...parts) => parts.filter(Boolean).join('  ·  ');
const cssShare = (part, whole) => `${100 * part / whole}%`;

// Never rounds some down to none, or nearly all up to all.
function share(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	if (part && percent < 0.05)
		return '<0.1%';
	return part < whole && percent >= 99.95 ? '>99.9%' : `${+percent.toFixed(1)}%`;
}

function duration(nanoseconds) {
	return nanoseconds < 1e9 ? `${Math.round(nanoseconds / 1e6)} ms` : `${+(nanoseconds / 1e9).toFixed(2)} s`;
}

// report.tones has every kind of finding, in the order of their bits.
const toneOf = kind => report.tones[kind];
const badge = kind => el(`span.badge.${toneOf(kind)}`, kind);
const kindsOf = bits => Object.keys(report.tones).filter((kind, bit) => Math.floor(bits / 2 ** bit) % 2);

// A mix holds the samples of each of report.widths, the first being no vector work.

const widthColor = width => `var(--width-${width}, var(--width-6))`;
const addMixes = mixes => report.widths.map((_, width) => sum(mixes.map(mix => mix[width] ?? 0)));

function widthName(width) {
	const name = report.widths[width];

	if (!width)
		return report.decoded ? 'no vectors' : 'unknown width';
	return isNaN(name) ? name : `${name}-bit`;
}

// What shares are of. In a mix, a clock's sample of a long period counts as several, rounded.
const wholeCount = Math.max(report.whole, sum(report.mix));

// The widths that occur, the widest first.
function partsOf(mix) {
	return mix.map((samples, width) => ({ samples, width })).filter(part => part.samples).reverse();
}

function mixBar(mix, whole = sum(mix)) {
	return el('.mix', { style: { width: cssShare(sum(mix), whole) } }, partsOf(mix).map(
		({ samples, width }) => el('', { style: { flex: samples, background: widthColor(width) } })));
}

function mixLegend(mix) {
	return el('.legend', partsOf(mix).map(({ samples, width }) => el('span',
		el('span.swatch', { style: { background: widthColor(width) } }),
		`${widthName(width)} ${share(samples, sum(mix))}`)));
}

// Shows what describe(event) returns beside the pointer, while that is over the element.
function withTip(element, describe) {
	const tip = byId('tip');

	element.onpointermove = event => {
		event.stopPropagation();
		fill(tip, describe(event)).hidden = false;
		const below = event.clientY + 18 + tip.offsetHeight < innerHeight;

		tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 24))}px`;
		tip.style.top = `${event.clientY + (below ? 18 : -tip.offsetHeight - 10)}px`;
	};
	element.onpointerleave = () => tip.hidden = true;
	return element;
}
