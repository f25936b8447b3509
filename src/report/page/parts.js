// Small parts that every view uses. Users' text enters the page only as text nodes.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) node.append(child);
  return node;
}

/** An element. Children that are false, null or empty are left out. */
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const shorten = (text, length) => (text.length > length ? text.slice(0, length - 1) + "…" : text);
/** Names that differ often differ at their end. */
function shortenInside(text, length) {
  const tail = Math.floor(length / 3) + 1;
  return text.length > length ? shorten(text, length - tail) + text.slice(-tail) : text;
}
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
const colour = (name) => `var(--${name})`;

function inUnits(value, step, units, digits) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; ++unit) value /= step;
  return `${Number(value.toPrecision(value < 1000 ? digits : 4))} ${units[unit]}`;
}
const duration = (nanoseconds, digits = 3) =>
  inUnits(nanoseconds, 1000, ["ns", "µs", "ms", "s"], digits);
const size = (bytes) => inUnits(bytes, 1024, ["B", "KiB", "MiB", "GiB"], 3);

/** A source line, without its folder. */
const where = (text) =>
  text && html("span", { class: "where", title: text }, text.split("/").at(-1));
const faint = (...text) => html("span", { class: "faint" }, text);
const key = (name, text) =>
  html("span", { class: "key" }, html("i", { style: { background: colour(name) } }), text);
const pair = (left, right, attributes = {}) =>
  html(
    "div",
    { class: "pair", ...attributes },
    html("span", { class: "cut", title: left.textContent ?? left }, left),
    html("span", {}, right),
  );

function card(title, controls, ...children) {
  const heading = html("div", { class: "line" }, html("h2", {}, title), controls);
  return html("section", { class: "card" }, heading, children);
}

/** A bar of [colour, share] parts. */
function stack(parts) {
  const part = ([name, share]) =>
    html("div", { style: { width: `${100 * share}%`, background: colour(name) } });
  return html("div", { class: "stack" }, parts.map(part));
}

const meter = (name, share, text) => html("span", { class: "meter" }, stack([[name, share]]), text);

/** Each row is {cells, ...attributes}. */
function table(headings, rows) {
  const row = (tag, { cells, ...attributes }) =>
    html(
      "tr",
      attributes,
      cells.map((cell) => html(tag, cell?.length > 40 ? { title: cell } : {}, cell)),
    );
  const head = html("thead", {}, row("th", { cells: headings }));
  const body = rows.map((cells) => row("td", cells));
  return html("div", { class: "scroll" }, html("table", {}, head, html("tbody", {}, body)));
}

const tip = document.getElementById("tip");

function showTip(event, title, ...lines) {
  const rows = lines.filter(Boolean).map((line) => html("div", {}, line));
  tip.replaceChildren(html("b", {}, shorten(title, 300)), ...rows);
  tip.hidden = false;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const isLow = event.clientY + tip.offsetHeight + 24 > innerHeight;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${event.clientY + (isLow ? -tip.offsetHeight - 10 : 16)}px`;
}

function hideTip() {
  tip.hidden = true;
}

/** By the names that the data gives to causes: a colour and a label. */
const CAUSES = {
  dispatch: ["dispatch", "dispatch and reconfiguration"],
  ddr: ["up", "DDR"],
  stream: ["down", "a stream"],
  core: ["kernel", "cores"],
  sequence: ["issue", "the sequence"],
  shallow_fifo: ["accent", "too few buffers"],
};

/** By the names that the data gives to activities. */
const ACTIVITIES = {
  dispatch: "dispatch",
  issue: "sequence",
  kernel: "kernel",
  traced: "traced code",
  transfer: "transfer",
  "wait-data": "waits for data",
  "wait-space": "waits for space",
  "wait-other": "other waits",
};
