// Tracks on one axis of time that zooms. Each track has a canvas, painted only while it is in sight.

const NARROWEST_VIEW = 20; // Nanoseconds.

/** Unpacks a track's (gap, length, state) triples. */
function spansOf(track) {
  if (track.unpacked) return track.unpacked;
  const count = track.spans.length / 3;
  const [starts, ends] = [new Float64Array(count), new Float64Array(count)];
  for (let i = 0, time = 0; i < count; ++i) {
    starts[i] = time += track.spans[3 * i];
    ends[i] = time += track.spans[3 * i + 1];
  }
  const state = (i) => track.states[track.spans[3 * i + 2]];
  return (track.unpacked = { count, starts, ends, state });
}

/** The share of work in each equal part of the call. It is written as letters, "z" for all. */
const loadOf = (track) =>
  Array.from(track.load ?? "", (letter) => (parseInt(letter, 36) - 10) / 25);

function firstEndingAfter(spans, time) {
  let [low, high] = [0, spans.count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (spans.ends[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Clears a canvas, and gives it a pixel for each of the screen's. */
function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  pen.font = `10px ${style.fontFamily}`;
  pen.textBaseline = "middle";
  const inks = {};
  const use = (name) => (pen.fillStyle = inks[name] ??= style.getPropertyValue(`--${name}`));
  return { pen, use, width, height };
}

function paintRuler(canvas, view) {
  const { pen, use, width, height } = prepare(canvas);
  const wanted = ((view.to - view.from) * 90) / width;
  const decade = 10 ** Math.floor(Math.log10(wanted));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= wanted);
  const digits = clamp(Math.ceil(Math.log10(view.to / step)) + 1, 3, 12);
  use("faint");
  for (let tick = Math.ceil(view.from / step); tick * step < view.to; ++tick) {
    const x = Math.round(((tick * step - view.from) * width) / (view.to - view.from));
    pen.fillRect(x, 2, 1, height);
    if (x < width - 45) pen.fillText(duration(tick * step, digits), x + 4, height / 2);
  }
}

/** Spans too narrow to see are stacked, each pixel showing the share of each activity. */
function paintTrack(canvas, track, view, timeline) {
  const { pen, use, width, height } = prepare(canvas);
  const xOf = (time) => ((time - view.from) * width) / (view.to - view.from);
  const spans = spansOf(track);
  const shares = new Map();
  const last = Math.min(view.to, timeline.detailedUntil);
  for (let i = firstEndingAfter(spans, view.from); i < spans.count && spans.starts[i] < last; ++i) {
    const left = Math.max(0, xOf(spans.starts[i]));
    const right = xOf(Math.min(last, spans.ends[i]));
    const { activity, name } = spans.state(i);
    if (right - left >= 6) {
      use(activity);
      pen.fillRect(left, 0, right - left - 0.6, height);
      if (right - left < 40) continue;
      pen.fillStyle = "white";
      if (/^wait|traced|dispatch/.test(activity)) use("ink");
      // The colour already says what kind of wait it is.
      const room = Math.floor((right - left - 8) / 5.6);
      const label = name.length > room ? name.replace(/^waits for (\w+ in )?/, "") : name;
      pen.fillText(shorten(label, room), left + 4, height / 2 + 0.5);
      continue;
    }
    if (!shares.has(activity)) shares.set(activity, new Float32Array(width + 1));
    const share = shares.get(activity);
    for (let x = Math.floor(left); x < right; ++x)
      share[x] += Math.min(right, x + 1) - Math.max(left, x);
  }
  const filled = new Float32Array(width + 1);
  for (const activity of new Set([...Object.keys(ACTIVITIES), ...shares.keys()])) {
    use(activity);
    shares.get(activity)?.forEach((share, x) => {
      if (share > 0) pen.fillRect(x, height * (1 - (filled[x] += share)), 1, height * share);
    });
  }

  // Past the last span, only the share of work in each part of the call is known.
  use({ core: "kernel", channel: "transfer", sequence: "issue" }[track.kind]);
  pen.globalAlpha = 0.6;
  loadOf(track).forEach((load, bin, all) => {
    const edge = (i) => (timeline.loadUntil * i) / all.length;
    const left = Math.round(Math.max(0, xOf(Math.max(edge(bin), timeline.detailedUntil))));
    const right = Math.round(Math.min(width, xOf(edge(bin + 1))));
    if (right > left) pen.fillRect(left, height, right - left, -height * load);
  });
}

/** Holds the visible range, and paints the canvases that are in sight when it changes. */
class Axis {
  constructor(total, start = 0) {
    this.total = Math.max(total, NARROWEST_VIEW);
    this.painters = new Map();
    this.inSight = new Set();
    const look = (entries) => {
      for (const { target, isIntersecting } of entries)
        this.inSight[isIntersecting ? "add" : "delete"](target);
      this.paintSoon();
    };
    this.sight = new IntersectionObserver(look, { rootMargin: "600px" });
    this.show(start, this.total);
    window.onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => this.paint();
  }

  show(from, to) {
    const length = clamp(to - from, NARROWEST_VIEW, this.total);
    this.from = clamp(from, 0, this.total - length);
    this.to = this.from + length;
    this.paintSoon();
  }

  paintSoon() {
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  zoom(factor, about = (this.from + this.to) / 2) {
    factor = Math.max(factor, NARROWEST_VIEW / (this.to - this.from));
    this.show(about - (about - this.from) * factor, about + (this.to - about) * factor);
  }

  paint() {
    this.frame = 0;
    for (const canvas of this.inSight)
      if (canvas.clientWidth > 0) this.painters.get(canvas)(canvas);
  }

  timeAt(event) {
    const box = event.target.getBoundingClientRect();
    return this.from + ((event.clientX - box.left) / box.width) * (this.to - this.from);
  }

  canvas(painter, attributes = {}) {
    let held = null;
    const canvas = html("canvas", {
      onpointerdown: (event) => {
        [held, this.dragged] = [this.timeAt(event), 0];
        if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (held === null || event.buttons !== 1) return;
        const shift = held - this.timeAt(event);
        this.dragged += Math.abs(event.movementX);
        this.show(this.from + shift, this.to + shift);
      },
      onlostpointercapture: () => (held = null),
      onwheel: (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), this.timeAt(event));
      },
      ondblclick: (event) => this.zoom(1 / 4, this.timeAt(event)),
      onmouseleave: hideTip,
      ...attributes,
    });
    this.painters.set(canvas, painter);
    this.sight.observe(canvas);
    return canvas;
  }

  ruler() {
    return this.canvas((canvas) => paintRuler(canvas, this));
  }

  controls() {
    const button = (text, title, onclick) => html("button", { title, onclick }, text);
    return [
      faint("Ctrl + wheel or a double click zooms; drag to move"),
      html(
        "span",
        {},
        button("+", "Zoom in", () => this.zoom(1 / 2)),
        " ",
        button("−", "Zoom out", () => this.zoom(2)),
        " ",
        button("All", "Show everything", () => this.show(0, this.total)),
      ),
    ];
  }
}

function describeMoment(event, track, time, timeline) {
  if (time > timeline.detailedUntil && track.load) {
    const load = loadOf(track)[Math.floor((time / timeline.loadUntil) * track.load.length)] ?? 0;
    return showTip(event, track.name, `busy ${percent(load)} around ${duration(time)}`);
  }
  const spans = spansOf(track);
  const i = firstEndingAfter(spans, time);
  if (i === spans.count || spans.starts[i] > time) return hideTip();
  const state = spans.state(i);
  const length = spans.ends[i] - spans.starts[i];
  const cycles = counted(Math.round(length * timeline.cyclesPerNanosecond), "cycle");
  showTip(
    event,
    state.name,
    `${duration(length)} (about ${cycles}) from ${duration(spans.starts[i], 6)}`,
    `${duration(state.nanoseconds)} in all, ${counted(state.count, "time")}`,
    where(state.where),
  );
}

/** Returns the card, and `focus(tile)`, which leaves only that tile's tracks. */
function timelineView(design) {
  const { timeline, tiles } = design;
  const axis = new Axis(timeline.nanoseconds, timeline.start);
  const rows = timeline.tracks.map((track) =>
    html(
      "div",
      { class: `track ${track.kind}` },
      html("span", { class: "key" }),
      html("span", { class: "cut", title: track.name }, shortenInside(track.name, 30)),
      axis.canvas((canvas) => paintTrack(canvas, track, axis, timeline), {
        onmousemove: (event) => describeMoment(event, track, axis.timeAt(event), timeline),
      }),
      html("span", {}, percent(track.busy)),
    ),
  );

  const filters = {
    "Cores and DDR": (track) => track.kind === "core" || tiles[track.tile].kind === "shim",
    "All tracks": () => true,
    Cores: (track) => track.kind === "core",
    Channels: (track) => track.kind === "channel",
  };
  const options = Object.keys(filters).map((name) => html("option", {}, name));
  const menu = html("select", { "aria-label": "Tracks", onchange: () => focus(null) }, options);
  if (rows.length <= 28) menu.value = "All tracks";
  const focus = (tile) => {
    let above = null;
    timeline.tracks.forEach((track, i) => {
      const isWanted = tile === null ? filters[menu.value] : () => track.tile === tile;
      rows[i].hidden = track.kind !== "sequence" && !isWanted(track);
      if (rows[i].hidden) return;
      const isFirst = track.tile !== above && track.tile >= 0;
      rows[i].classList.toggle("first", isFirst);
      rows[i].firstChild.textContent = isFirst ? positionOf(tiles[track.tile]) : "";
      above = track.tile;
    });
  };
  focus(null);

  const seen = new Set(timeline.tracks.flatMap((track) => track.states.map((d) => d.activity)));
  const keys = Object.entries(ACTIVITIES).filter(([name]) => seen.has(name));
  const ruler = [html("span"), html("span"), axis.ruler(), html("span", {}, "busy")];
  const showDetail = () => axis.show(timeline.start, timeline.detailedUntil);
  const element = card(
    "Timeline",
    [axis.controls(), menu],
    html("div", { class: "tracks" }, html("div", { class: "track ruler" }, ruler), rows),
    html(
      "div",
      { class: "line" },
      keys.map(([name, text]) => key(name, text)),
      timeline.detailedUntil < timeline.nanoseconds && [
        faint(`After ${duration(timeline.detailedUntil)}, the bars show only how busy each is.`),
        html("button", { onclick: showDetail }, "Show the part with every event"),
      ],
    ),
  );
  return { element, focus };
}
