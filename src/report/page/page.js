// The pages: one for each design or graph, and one for each operator of a graph.

/** Each design is a block of its own, read only when it is shown. */
const load = (id) => JSON.parse(document.getElementById(id).textContent);
const report = load("index");

function heading(name, ...details) {
  document.title = `${shorten(name, 60)} · Ironsand report`;
  return html("header", { class: "line" }, html("h1", {}, shorten(name, 200)), details);
}

const callsOf = (page) =>
  page.calls > 0 &&
  faint(page.calls === 1 ? "1 call" : `the last of ${counted(page.calls, "call")}`);

const withCommands = (text) =>
  text.split(/`(ironsand \w+)`/).map((part, i) => (i % 2 ? html("code", {}, part) : part));

function verdictView({ verdict, deadlock }) {
  const sentence = html("p", { class: "sentence" }, withCommands(verdict.sentence));
  if (deadlock) {
    const notes = deadlock.notes.map((note) => [
      where(note.where) || html("span"),
      html("span", {}, note.message),
    ]);
    const list = html("div", { class: "notes" }, notes);
    return html("section", { class: "card verdict failed" }, sentence, list);
  }
  const total = verdict.nanoseconds;
  const parts = Object.entries(CAUSES)
    .map(([cause, [name, label]]) => ({ name, label, time: verdict.parts[cause] }))
    .filter(({ time }) => time > total / 500);
  return html(
    "section",
    { class: "card verdict" },
    sentence,
    stack(parts.map(({ name, time }) => [name, time / total])),
    html(
      "div",
      { class: "line" },
      html("b", {}, `${duration(total)} predicted`),
      parts.map(({ name, label, time }) => key(name, `${label} ${duration(time)}`)),
    ),
    verdict.runnerUp && html("p", { class: "runner-up" }, withCommands(verdict.runnerUp)),
    verdict.caveats.map((text) => html("p", { class: "caveat" }, text)),
  );
}

function tileTable(design, array) {
  const row = (tile, id) => ({
    cells: [
      positionOf(tile),
      nameOf(tile),
      meter(busyColour(tile), tile.busy, percent(tile.busy)),
      tile.capacity > 0 &&
        meter(
          "issue",
          memoryUsed(tile) / tile.capacity,
          `${size(memoryUsed(tile))} of ${size(tile.capacity)}`,
        ),
      outOf(tile.inputs),
      outOf(tile.outputs),
      outOf(tile.locks),
      tile.kind !== "shim" && outOf(tile.descriptors),
    ],
    onclick: () => array.choose(id),
  });
  const headings = ["Tile", "", "Busy", "Memory", "Channels in", "Out", "Locks", "Descriptors"];
  return card("Tiles", [], table(headings, design.tiles.map(row)));
}

function flowTable(design, array) {
  const row = (flow, id) => ({
    cells: [
      flow.name,
      FLOW_KINDS[flow.kind],
      describeEnds(design, flow),
      flow.type,
      flow.buffers,
      flow.bytes > 0 && size(flow.bytes),
      flow.bytes > 0 && meter("transfer", flow.busy, percent(flow.busy)),
      where(flow.where),
    ],
    ...array.hover([id]),
  });
  const headings = ["Fifo", "Through", "Tiles", "Object", "Buffers", "Moved", "Busy", "Line"];
  return card("Flows", [], table(headings, design.flows.map(row)));
}

function coreStateTable(design, array) {
  const row = ({ tile, what, where: line }) => ({
    cells: [positionOf(design.tiles[tile]), nameOf(design.tiles[tile]), what, where(line)],
    onclick: () => array.choose(tile),
  });
  const headings = ["Tile", "Worker", "State", "Line"];
  return card("Each core at the deadlock", [], table(headings, design.deadlock.cores.map(row)));
}

/** The first and last objects of the fifos whose values a watch has kept. */
function contentsView(design) {
  const object = ([number, text]) => [faint(`object ${number}`), html("pre", {}, text)];
  const fifo = ({ name, contents: { count, dropped, objects } }) =>
    html(
      "details",
      {},
      html(
        "summary",
        { class: "wrap" },
        html("b", {}, name),
        faint(` ${counted(count, "object")}`, dropped > 0 && `, the first ${dropped} dropped`),
      ),
      html("div", { class: "objects" }, objects.map(object)),
    );
  const kept = design.flows.filter((flow) => flow.contents);
  return kept.length > 0 && card("Fifo contents", [], kept.map(fifo));
}

function designView(design) {
  if (!design.timeline) return arrayView(design, () => {}).element;
  const timeline = timelineView(design);
  const array = arrayView(design, timeline.focus);
  return [
    verdictView(design),
    array.element,
    design.deadlock?.cores.length > 0 && coreStateTable(design, array),
    contentsView(design),
    timeline.element,
    design.kernels.map(kernelView),
    tileTable(design, array),
    design.flows.length > 0 && flowTable(design, array),
  ];
}

/** The steps of a graph in order, in the colour of what bounds each. */
function stepsView(graph, linkTo) {
  const spans = { count: graph.steps.length, starts: [], ends: [] };
  for (const step of graph.steps) {
    spans.starts.push(spans.ends.at(-1) ?? 0);
    spans.ends.push(spans.starts.at(-1) + step.nanoseconds);
  }
  const states = graph.operators.map(({ name, cause }) => ({
    name: name.split("(")[0],
    activity: CAUSES[cause]?.[0] ?? "error",
  }));
  spans.state = (i) => states[graph.steps[i].operator];
  const axis = new Axis(spans.ends.at(-1));
  const stepAt = (event) =>
    graph.steps[Math.min(spans.count - 1, firstEndingAfter(spans, axis.timeAt(event)))];
  const strip = axis.canvas(
    (canvas) =>
      paintTrack(canvas, { unpacked: spans, kind: "core" }, axis, { detailedUntil: Infinity }),
    {
      class: "steps",
      onmousemove: (event) => {
        const step = stepAt(event);
        const { name } = graph.operators[step.operator];
        showTip(
          event,
          name,
          `step ${step.index}: ${duration(step.nanoseconds)}`,
          step.layer,
          where(step.where),
        );
      },
      onclick: (event) => {
        const { operator } = stepAt(event);
        if (axis.dragged < 4 && graph.operators[operator].design) location.hash = linkTo(operator);
      },
    },
  );
  const keys = Object.entries(CAUSES)
    .filter(([cause]) => graph.operators.some((operator) => operator.cause === cause))
    .map(([, [name, label]]) => key(name, label));
  return card(
    counted(new Set(graph.steps.map((step) => step.index)).size, "step"),
    [faint("Ctrl + wheel zooms; a click opens a step"), axis.controls().at(-1)],
    html("div", { class: "tracks" }, axis.ruler(), strip),
    html("div", { class: "line" }, faint("Bound by"), keys),
  );
}

function graphView(graph, number) {
  const linkTo = (operator) => `#${number}/${operator}`;
  const total = sum(graph.operators.map((operator) => operator.nanoseconds));
  const row = (operator, id) => {
    const [name, label] = CAUSES[operator.cause] ?? ["error", "a deadlock"];
    const share = total > 0 ? operator.nanoseconds / total : 0;
    return {
      cells: [
        html(
          operator.design ? "a" : "span",
          { href: linkTo(id), title: operator.name },
          operator.name,
        ),
        operator.calls,
        duration(operator.nanoseconds / operator.calls),
        duration(operator.nanoseconds),
        meter(name, share, percent(share)),
        label,
        operator.layer,
        where(operator.where),
      ],
    };
  };
  const headings = ["Operator", "Runs", "Each", "In all", "Share", "Bound by", "Layer", "Line"];
  return [
    verdictView(graph),
    stepsView(graph, linkTo),
    card("Operators, the slowest first", [], table(headings, graph.operators.map(row))),
  ];
}

function pageView(page, number, operator) {
  const about = [faint(page.device), callsOf(page), where(page.where)];
  if (!page.graph) return [heading(page.name, about), designView(load(page.design))];
  const graph = load(page.graph);
  const chosen = graph.operators[operator];
  if (!chosen?.design) return [heading(page.name, about), graphView(graph, number)];
  const [, name, fields] = chosen.name.match(/^([^(]*)(.*)/s);
  return [
    html("a", { href: `#${number}` }, `← ${shorten(page.name, 80)}`),
    heading(
      name,
      faint(fields),
      chosen.calls > 1 && faint(`the slowest of ${counted(chosen.calls, "run")}`),
      faint(chosen.layer),
      where(chosen.where),
    ),
    designView(load(chosen.design)),
  ];
}

/** The address is #PAGE or #PAGE/OPERATOR. */
function showPage() {
  const [asked, operator] = location.hash
    .slice(1)
    .split("/")
    .map((part) => parseInt(part));
  const number = report.pages[asked]
    ? asked
    : Math.max(
        0,
        report.pages.findIndex((page) => page.failed),
      );
  const main = document.getElementById("page");
  hideTip();
  main.replaceChildren();
  fill(main, {}, [
    report.pages.length > 0
      ? pageView(report.pages[number], number, operator)
      : heading("No design was called"),
    html("p", { class: "faint", style: { marginTop: "14px" } }, report.footer),
  ]);

  const link = (page, i) =>
    html(
      "a",
      { href: `#${i}`, ...(i === number && { "aria-current": "page" }) },
      html("div", { class: "cut", title: page.name }, page.name),
      faint(page.failed ? "deadlock" : duration(page.nanoseconds)),
    );
  const nav = document.getElementById("pages");
  nav.hidden = report.pages.length < 2;
  nav.replaceChildren(...report.pages.map(link));
  scrollTo(0, 0);
}

addEventListener("hashchange", showPage);
showPage();
