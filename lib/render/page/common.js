// What all parts of the page use. Names come from other people's programs, so
// they only ever become text nodes: nothing here parses markup.
'use strict';

const byId = id => document.getElementById(id);
const pageData = JSON.parse(byId('data').textContent);

// el('p.soft', { title }, 'text', child, [more]); null, false and '' are left out.
function el(selector, ...contents) {
	const [tag, ...classes] = selector.split('.');
	const element = document.createElement(tag || 'div');

	element.classList.add(...classes.filter(Boolean));
	if (contents[0]?.constructor === Object) {
		const { style, ...properties } = contents.shift();

		Object.assign(element.style, style);
		Object.assign(element, properties);
	}
	return fill(element, contents);
}

function fill(element, ...contents) {
	element.replaceChildren();
	for (const child of contents.flat(Infinity).filter(Boolean))
		element.append(child);
	return element;
}

// Adds it to the page, and to the links at the top.
function addSection(id, title, note, ...contents) {
	const section = el('section', { id }, el('.heading', el('h2', title), el('p', note)), contents);

	document.querySelector('nav').append(el('a', { href: `#${id}` }, title));
	document.querySelector('main').append(section);
	return section;
}

// Numbers and words

const sum = numbers => numbers.reduce((total, number) => total + number, 0);
const largest = numbers => numbers.reduce((most, number) => Math.max(most, number), 0);
const clamp = (number, least, most) => Math.max(least, Math.min(number, most));
const count = number => number.toLocaleString('en-US');
const counted = (number, noun) => `${count(number)}\u00a0${noun}${number === 1 ? '' : 's'}`;
const joined = (...parts) => parts.filter(Boolean).join(' · ');
const cssShare = (part, whole) => `${whole ? 100 * part / whole : 0}%`;
const seconds = nanoseconds => `${+(nanoseconds / 1e9).toFixed(9)}`;
const moment = nanoseconds => `${(Math.floor(nanoseconds / 1e6) / 1e3).toFixed(3)}\u00a0s`;
const timeSpan = (from, to) => `${seconds(from)}\u00a0s to ${seconds(to)}\u00a0s`;
// Else a narrow frame would show nothing of an address but its leading zeros.
const shortAddress = name => name.replace(/^0x0+(?=[0-9a-f])/, '0x');
const prose = text => text.replace(/(?<=\d) (?=(?:[mnu]?s|bits|bytes|cycles|samples|times)\b)/g, '\u00a0');

// Never rounds some down to none, or nearly all up to all.
function share(part, whole) {
	const percent = whole ? 100 * part / whole : 0;

	if (part && percent < 0.05)
		return '<0.1%';
	return part < whole && percent >= 99.95 ? '>99.9%' : `${+percent.toFixed(1)}%`;
}

function duration(nanoseconds) {
	return nanoseconds < 1e9 ? `${+(nanoseconds / 1e6).toPrecision(3)}\u00a0ms` : `${+(nanoseconds / 1e9).toFixed(2)}\u00a0s`;
}

const badge = (run, kind) => el(`span.badge.${run.tones[kind]}`, kind);

// A mix holds an amount for each of a run's widths, the first being no vector work.

const widthColor = width => `var(--width-${width}, var(--width-6))`;

function widthName(run, width) {
	const name = run.widths[width];

	if (!width)
		return !run.decoded ? 'unknown width' : run.lacks_code ? 'no vector work, or no code' : 'no vector work';
	return isNaN(name) ? name : `${name}-bit`;
}

// The widths that occur, the widest first.
const partsOf = mix => mix.map((amount, width) => ({ amount, width })).filter(part => part.amount).reverse();

// The most frequent width of vector work, or 0.
function usualWidth(mix) {
	const most = largest(mix.slice(1));

	return most && mix.lastIndexOf(most);
}

function mixBar(mix, whole = sum(mix)) {
	return el('.mix', { style: { width: cssShare(sum(mix), whole) } }, partsOf(mix).map(
		({ amount, width }) => el('', { style: { width: cssShare(amount, sum(mix)), background: widthColor(width) } })));
}

function mixLegend(run, mix) {
	return el('.legend', partsOf(mix).map(({ amount, width }) => el('span',
		el('span.swatch', { style: { background: widthColor(width) } }),
		`${widthName(run, width)} ${share(amount, sum(mix))}`)));
}

// Tips, and the keyboard

function showTip(contents, x, y) {
	const tip = fill(byId('tip'), contents);

	tip.hidden = false;
	tip.style.left = `${clamp(x + 12, 0, innerWidth - tip.offsetWidth - 16)}px`;
	tip.style.top = `${y + 18 + tip.offsetHeight < innerHeight ? y + 18 : y - tip.offsetHeight - 24}px`;
}

const hideTip = () => { byId('tip').hidden = true; };

// Shows what describe(event) returns beside the pointer; or with the focus, describe() below the element.
function withTip(element, describe) {
	element.onpointermove = event => {
		event.stopPropagation();
		showTip(describe(event), event.clientX, event.clientY);
	};
	element.onfocus = element.refreshTip = () => {
		const box = element.getBoundingClientRect();

		if (element.matches(':focus-visible'))
			showTip(describe(), box.left, box.bottom - 12);
	};
	element.onpointerleave = element.onblur = hideTip;
	return element;
}

// The focus may scroll its element into view.
addEventListener('scroll', () => {
	if (!byId('tip').hidden) {
		hideTip();
		document.activeElement.refreshTip?.();
	}
}, true);

const ARROW_STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

// Makes the items one stop for Tab, within which the arrow keys move.
function withArrows(items) {
	items.forEach((item, at) => {
		item.tabIndex = at ? -1 : 0;
		item.onkeydown = event => {
			if (!(event.key in ARROW_STEPS))
				return;
			const next = items[clamp(at + ARROW_STEPS[event.key], 0, items.length - 1)];

			event.preventDefault();
			event.stopPropagation();
			items.forEach(other => { other.tabIndex = other === next ? 0 : -1; });
			next.focus();
		};
	});
	return items;
}

// Escape takes back one thing: that which has the focus, or else the last that was added.
const escapes = [];

addEventListener('keydown', event => {
	if (event.key !== 'Escape' || (event.target.type === 'search' && event.target.value))
		return;
	const focused = escapes.filter(({ element }) => element.contains(event.target));

	hideTip();
	[...focused, ...[...escapes].reverse()].some(({ undo }) => undo());
});

// A phone's window changes its height as it scrolls, which needs no new drawing.
function onNewWidth(draw) {
	let width = innerWidth;

	addEventListener('resize', () => {
		if (width !== innerWidth)
			draw();
		width = innerWidth;
	});
}
