// The placed array, and beside it the details of one tile.

const TILE_KINDS = { core: "core tile", memory: "memory tile", shim: "shim tile" };
const FLOW_KINDS = {
  stream: "stream",
  packet: "packets",
  shared: "shared memory",
  cascade: "cascade",
};

const positionOf = (tile) => `(${tile.column}, ${tile.row})`;
const nameOf = (tile) => tile.worker?.name || TILE_KINDS[tile.kind];
const memoryUsed = (tile) => sum(tile.regions.map((region) => region.bytes));
const outOf = ([used, limit]) => `${used} of ${limit}`;
const busyColour = (tile) => (tile.worker ? "kernel" : "transfer");

function directionOf(design, flow) {
  const [from, to] = [design.tiles[flow.from], design.tiles[flow.to[0]]];
  return from.kind === to.kind ? "across" : to.row > from.row ? "up" : "down";
}

function describeEnds(design, flow) {
  const targets = flow.to.map((id) => positionOf(design.tiles[id]));
  return `${positionOf(design.tiles[flow.from])} → ${targets.join(" ")}`;
}

function drawGauge(y, label, name, share) {
  const bar = { x: 34, y: y - 6, height: 6, rx: 2 };
  return [
    svg("text", { x: 7, y, class: "small" }, label),
    svg("rect", { ...bar, width: 42, class: "groove" }),
    svg("rect", { ...bar, width: 42 * Math.min(1, share), style: { fill: colour(name) } }),
    svg("text", { x: TILE.width - 6, y, class: "small", "text-anchor": "end" }, percent(share)),
  ];
}

/** A square for each DMA channel, filled if it is in use. */
function drawChannels(x, label, name, [used, limit]) {
  const square = (_, i) =>
    svg("rect", {
      x: x + 5 * label.length + 3 + i * 5.2,
      y: 57,
      width: 4,
      height: 6,
      style: { fill: colour(i < used ? name : "line") },
    });
  return [svg("text", { x, y: 63, class: "small" }, label), Array.from({ length: limit }, square)];
}

function drawTile(tile, box, classes, hasRun, choose) {
  return svg(
    "g",
    {
      class: `tile ${classes}`,
      transform: `translate(${box.x} ${box.y})`,
      tabindex: 0,
      role: "button",
      "aria-label": `${nameOf(tile)} ${positionOf(tile)}`,
      onclick: choose,
      onkeydown: (event) => event.key === "Enter" && choose(),
    },
    svg("title", {}, shorten(nameOf(tile), 300)),
    svg("rect", { class: "box", ...TILE, rx: 6 }),
    // An inner drawing clips a long name.
    svg(
      "svg",
      { width: TILE.width - 6, height: 24 },
      svg("text", { x: 7, y: 17, class: "name" }, shortenInside(nameOf(tile), 15)),
    ),
    hasRun && drawGauge(34, "busy", busyColour(tile), tile.busy),
    tile.capacity > 0 && drawGauge(48, "mem", "issue", memoryUsed(tile) / tile.capacity),
    drawChannels(7, "in", "transfer", tile.inputs),
    drawChannels(57, "out", "transfer", tile.outputs),
  );
}

/** The rows' and columns' numbers, the tiles that are not used, and DDR. */
function drawFrame(design, layout) {
  const parts = [];
  const number = (x, y, text) =>
    parts.push(svg("text", { x, y, class: "small", "text-anchor": "middle" }, text));
  for (let column = 0; column < design.columns; ++column) {
    for (let row = 0; row < ROWS; ++row) {
      const box = layout.box(column, row);
      if (!design.tiles.some((tile) => tile.column === column && tile.row === row))
        parts.push(svg("rect", { ...box, rx: 6, class: "unused" }));
      if (column === 0) number(5, box.y + box.height / 2 + 3, row);
      if (row === 0) number(box.x + box.width / 2, layout.height + 1, column);
    }
  }
  const { x } = layout.box(0, 0);
  const [y, width] = [layout.height + 8, layout.width - 12 - x];
  const { bytes, rate, limit } = design.ddr ?? {};
  const load = rate > 0 ? ` at ${rate.toFixed(1)} of ${limit.toFixed(0)} GB/s` : "";
  const bar = svg(
    "g",
    { class: design.verdict?.cause === "ddr" ? "blamed" : "" },
    svg("rect", { x, y, width, height: 24, rx: 6, class: "box" }),
    svg("text", { x: x + 8, y: y + 16, class: "name" }, "DDR"),
    design.ddr && svg("text", { x: x + 44, y: y + 16 }, size(bytes) + load),
  );
  return [parts, bar];
}

/** Numbers the parties of a deadlock on their tiles, with an arrow to whom each waits for. */
function drawWaits(design, layout) {
  const { chain, cycleStart } = design.deadlock;
  const taken = new Map();
  const points = chain.map((party) => {
    const tile = design.tiles[party.tile];
    const box = layout.box(tile.column, tile.row);
    const place = taken.get(tile) ?? 0;
    taken.set(tile, place + 1);
    return { x: box.x + box.width + 4, y: box.y + 12 + ((place * 19) % 76) };
  });
  // The head is halfway, since an arrow may also leave from where another ends.
  const arrow = (from, to) => {
    const [dx, dy] = [to.x - from.x, to.y - from.y];
    const bulge = 34 + Math.min(90, Math.abs(dy) / 2.5);
    const curve = `M${from.x} ${from.y}c${bulge} 0 ${dx + bulge} ${dy} ${dx} ${dy}`;
    const middle = `${from.x + dx / 2 + 0.75 * bulge} ${from.y + dy / 2}`;
    const transform = `translate(${middle}) rotate(${(Math.atan2(dy, dx) * 180) / Math.PI})`;
    return [
      svg("path", { class: "waits", d: curve }),
      svg("path", { d: "M4 0l-8 -4v8z", transform, style: { fill: colour("error") } }),
    ];
  };
  const arrows = points.slice(1).map((point, i) => arrow(points[i], point));
  if (cycleStart >= 0) arrows.push(arrow(points.at(-1), points[cycleStart]));
  const badge = ({ x, y }, i) =>
    svg(
      "g",
      { class: "badge" },
      svg("circle", { cx: x, cy: y, r: 8 }),
      svg("text", { x, y: y + 4 }, i + 1),
    );
  return [arrows, points.map(badge)];
}

function describeWaits({ chain, cycleStart }) {
  const item = (party) =>
    html("li", {}, html("b", {}, party.who), " ", party.what, " ", where(party.where));
  return [
    html("h2", {}, "Who waits for whom"),
    html("p", { class: "faint" }, "The sequence waits for 1, and each for the next."),
    html("ol", {}, chain.map(item)),
    cycleStart >= 0 && html("b", {}, `${chain.length} waits for ${cycleStart + 1}: a cycle.`),
  ];
}

function describeTile(design, id, hover) {
  const tile = design.tiles[id];
  const total = design.timeline?.nanoseconds;
  const tracks = design.timeline?.tracks.filter((track) => track.tile === id) ?? [];
  const states = tracks.find((track) => track.kind === "core")?.states ?? [];
  const byTime = [...states].sort((a, b) => b.nanoseconds - a.nanoseconds);
  const channels = tracks.filter((track) => track.kind === "channel");
  const region = ({ name, objects, bytes }) =>
    pair(name, objects > 1 ? `${objects} × ${size(bytes / objects)}` : size(bytes));
  return [
    html("h2", { class: "wrap" }, `${positionOf(tile)} ${shorten(nameOf(tile), 200)}`),
    where(tile.worker?.where),
    states.length > 0 && [
      html("h3", {}, "Time"),
      stack(byTime.map((state) => [state.activity, state.nanoseconds / total])),
      byTime.map((state) => pair(key(state.activity, state.name), duration(state.nanoseconds))),
    ],
    tile.capacity > 0 && [
      html("h3", {}, `Memory: ${size(memoryUsed(tile))} of ${size(tile.capacity)}`),
      stack(
        tile.regions.map(({ bytes }, i) => [i % 2 ? "dispatch" : "issue", bytes / tile.capacity]),
      ),
      tile.regions.map(region),
    ],
    html("h3", {}, `Channels: ${outOf(tile.inputs)} in, ${outOf(tile.outputs)} out`),
    channels.map((track) => pair(track.name, size(track.bytes), hover([track.flow]))),
    html("h3", {}, `Locks: ${outOf(tile.locks)}`),
    tile.kind !== "shim" && html("h3", {}, `Descriptors: ${outOf(tile.descriptors)}`),
  ];
}

function flowKey(design) {
  const entry = (classes, name, text) => {
    const sample = { class: `flow ${classes}`, style: { color: colour(name) }, d: "M0 4H20" };
    return html(
      "span",
      { class: "key" },
      svg("svg", { width: 20, height: 8 }, svg("path", sample)),
      text,
    );
  };
  const directions = { up: "towards cores", down: "towards DDR", across: "within a level" };
  const has = (test) => design.flows.some(test);
  return [
    Object.entries(directions)
      .filter(([name]) => has((flow) => directionOf(design, flow) === name))
      .map(([name, text]) => entry("", name, text)),
    Object.entries(FLOW_KINDS)
      .filter(([kind]) => kind !== "stream" && has((flow) => flow.kind === kind))
      .map(([kind, text]) => entry(kind, "faint", text)),
    design.verdict?.flows.length > 0 && entry("blamed", "accent", "bottleneck"),
  ];
}

/** Returns the card, and for the tables `choose(tile)` and `hover(flows)`. */
function arrayView(design, onChoose) {
  const layout = layOut(design);
  const chain = design.deadlock?.chain ?? [];
  const verdict = design.verdict ?? { tiles: [], flows: [] };
  const classesOf = (id, field, blamed) =>
    chain.some((party) => party[field] === id) ? "stuck" : blamed.includes(id) ? "blamed" : "";

  const light = (ids) =>
    wires.forEach((wire, id) => wire.classList.toggle("lit", ids.includes(id)));
  const hover = (ids) => ({ onmouseenter: () => light(ids), onmouseleave: () => light([]) });
  const wires = design.flows.map((flow, id) =>
    svg(
      "g",
      {
        class: `flow ${flow.kind} ${classesOf(id, "flow", verdict.flows)}`,
        style: { color: colour(directionOf(design, flow)) },
        onmousemove: (event) =>
          showTip(
            event,
            flow.name || FLOW_KINDS[flow.kind],
            describeEnds(design, flow),
            flow.type && `${flow.type}, buffers ${flow.buffers}`,
            flow.bytes > 0 && `${size(flow.bytes)}, busy ${percent(flow.busy)}`,
            where(flow.where),
          ),
        onmouseout: hideTip,
        ...hover([id]),
      },
      svg("path", { d: layout.wires[id].path }),
      svg("path", { d: layout.wires[id].path, class: "reach" }),
      svg("path", { d: layout.wires[id].heads, class: "head" }),
      layout.wires[id].names.map(({ x, y, name }) => svg("text", { x, y }, name)),
    ),
  );

  const aside = html("aside");
  const usual = verdict.tiles[0] ?? design.tiles.findIndex((tile) => tile.worker);
  const show = (id) => {
    aside.replaceChildren();
    if (id === null && design.deadlock) fill(aside, {}, describeWaits(design.deadlock));
    else if (boxes.length > 0)
      fill(aside, {}, describeTile(design, id ?? Math.max(0, usual), hover));
  };
  let chosen = null;
  const choose = (id) => {
    chosen = id === chosen ? null : id;
    boxes.forEach((box, other) => box.classList.toggle("chosen", other === chosen));
    show(chosen);
    onChoose(chosen);
  };
  const boxes = design.tiles.map((tile, id) => {
    const classes = classesOf(id, "tile", verdict.tiles);
    const place = layout.box(tile.column, tile.row);
    const box = drawTile(tile, place, classes, Boolean(design.timeline), () => choose(id));
    const touches = (flow) => flow.from === id || flow.to.includes(id);
    return fill(box, hover(design.flows.flatMap((flow, i) => (touches(flow) ? [i] : []))), []);
  });
  show(null);

  const width = layout.width + (design.deadlock ? 90 : 0);
  const drawing = svg(
    "svg",
    {
      class: "array",
      viewBox: `0 0 ${width} ${layout.height + 36}`,
      style: { maxWidth: `${1.15 * width}px`, minWidth: `${0.55 * width}px` },
    },
    drawFrame(design, layout),
    wires,
    boxes,
    design.deadlock && drawWaits(design, layout),
  );
  const split = html("div", { class: "split" }, html("div", { class: "drawing" }, drawing), aside);
  return { element: card("Array", flowKey(design), split), choose, hover };
}
