// Lays out the tiles and the flows between them. A flow leaves and enters on the left of a tile,
// and runs in a lane of its own in the gutters between tiles. These are not the switches' routes.

const ROWS = 6;
const TILE = { width: 112, height: 70 };
const UNUSED_TILE = { width: 44, height: 22 };
const LANE = 4.5;
// Ports have their flow's name where there is room.
const NAMED = { columns: 4, ports: 6, letters: 12, letterWidth: 5.6 };

/** Gives each run {low, high} the first lane that is free there. Returns the number of lanes. */
function assignLanes(runs) {
  const lanes = [];
  // Short runs go nearest the tiles, so that fewer cross.
  for (const run of [...runs].sort((a, b) => a.high - a.low - (b.high - b.low))) {
    const isClear = (lane) => lane.every((other) => other.high < run.low || other.low > run.high);
    run.lane = lanes.findIndex(isClear);
    if (run.lane < 0) run.lane = lanes.push([]) - 1;
    lanes[run.lane].push(run);
  }
  return lanes.length;
}

/** For each flow, its ports: the source's first. `level` grows upwards, by 1 a row. */
function assignPorts({ tiles, flows }) {
  const onTile = tiles.map(() => []);
  const ports = flows.map((flow) =>
    [flow.from, ...flow.to].map((id, position) => {
      const peer = tiles[position === 0 ? flow.to[0] : flow.from];
      const port = { tile: tiles[id], rise: peer.row - tiles[id].row, flow };
      onTile[id].push(port);
      return port;
    }),
  );
  const isNarrow = new Set(tiles.map((tile) => tile.column)).size <= NAMED.columns;
  for (const own of onTile) {
    const isNamed = isNarrow && own.length <= NAMED.ports;
    for (const port of own) port.name = isNamed ? shortenInside(port.flow.name ?? "", NAMED.letters) : "";
    // Flows to rows below use the lower ports, and the nearest peer has the outermost.
    own.sort((a, b) => Math.sign(a.rise) - Math.sign(b.rise) || b.rise - a.rise);
    own.forEach((port, i) => (port.level = port.tile.row + (i + 1) / (own.length + 1)));
  }
  return ports;
}

/** A vertical run in each column that a flow touches, and a horizontal one to join them. */
function planRuns(ports) {
  const columns = [...new Set(ports.map((port) => port.tile.column))];
  const [source, target] = ports.map((port) => port.tile.row);
  // Gutter r lies below row r.
  const gutter = Math.max(1, target >= source ? target : target + 1);
  const across =
    columns.length > 1 ? { gutter, low: Math.min(...columns), high: Math.max(...columns) } : null;
  const upright = columns.map((column) => {
    const own = ports.filter((port) => port.tile.column === column);
    const levels = own.map((port) => port.level).concat(across ? [gutter] : []);
    return { column, ports: own, low: Math.min(...levels), high: Math.max(...levels) };
  });
  return { source: ports[0], upright, across };
}

/** Returns the size, each tile's box, and each flow's path, arrow heads and names. */
function layOut(design) {
  const plans = assignPorts(design).map(planRuns);
  const upright = plans.flatMap((plan) => plan.upright);
  const across = plans.flatMap((plan) => plan.across ?? []);

  const columns = [];
  let x = 14;
  for (let column = 0; column < design.columns; ++column) {
    const runs = upright.filter((run) => run.column === column);
    const lanes = assignLanes(runs);
    const letters = Math.max(
      0,
      ...runs.flatMap((run) => run.ports.map((port) => port.name.length)),
    );
    const stub = 12 + letters * NAMED.letterWidth;
    const { width } = design.tiles.some((tile) => tile.column === column) ? TILE : UNUSED_TILE;
    x += lanes > 0 ? stub + 4 + lanes * LANE : 8;
    columns.push({ x, width });
    for (const run of runs) run.x = x - stub - run.lane * LANE;
    x += width;
  }
  const rows = [];
  let y = 12;
  for (let row = ROWS - 1; row >= 0; --row) {
    const lanes = assignLanes(across.filter((run) => run.gutter === row));
    const { height } = design.tiles.some((tile) => tile.row === row) ? TILE : UNUSED_TILE;
    rows[row] = { y, height };
    y += height + 12 + lanes * LANE;
  }

  const box = (column, row) => ({ ...columns[column], ...rows[row] });
  const laneY = (run) => rows[run.gutter].y + rows[run.gutter].height + 8 + run.lane * LANE;
  const portY = ({ tile, level }) => rows[tile.row].y + TILE.height * (tile.row + 1 - level);

  const wires = plans.map((plan) => {
    let path = "";
    let heads = "";
    const names = [];
    for (const run of plan.upright) {
      const ys = run.ports.map(portY).concat(plan.across ? [laneY(plan.across)] : []);
      path += `M${run.x} ${Math.min(...ys)}V${Math.max(...ys)}`;
      for (const port of run.ports) {
        path += `M${run.x} ${portY(port)}H${columns[run.column].x}`;
        if (port.name)
          names.push({ x: columns[run.column].x - 8, y: portY(port) - 2, name: port.name });
        if (port !== plan.source) heads += `M${columns[run.column].x} ${portY(port)}l-6 -3v6z`;
      }
    }
    if (plan.across) {
      const xs = plan.upright.map((run) => run.x);
      path += `M${Math.min(...xs)} ${laneY(plan.across)}H${Math.max(...xs)}`;
    }
    return { path, heads, names };
  });
  return { width: x + 12, height: y, box, wires };
}
