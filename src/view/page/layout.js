// A layered layout, from top to bottom, in time near to linear in the edges.

export const NODE_WIDTH = 168;
export const NODE_HEIGHT = 42;
const COLUMN = NODE_WIDTH + 22;
const ROW = NODE_HEIGHT + 30;
const SWEEPS = 8;

/** The longest path from a source. A cycle is cut at its first node. */
function assignRanks(spots) {
  const waiting = new Map(spots.map((spot) => [spot, spot.above.length]));
  const ready = spots.filter((spot) => spot.above.length === 0);
  while (waiting.size > 0) {
    const spot = ready.pop() || waiting.keys().next().value;
    if (!waiting.delete(spot)) continue;
    for (const next of spot.below.filter((each) => waiting.has(each))) {
      next.rank = Math.max(next.rank, spot.rank + 1);
      if (waiting.set(next, waiting.get(next) - 1).get(next) === 0) ready.push(next);
    }
  }
  // What is only needed late moves down to its readers, which keeps edges short.
  for (const spot of [...spots].sort((a, b) => b.rank - a.rank)) {
    if (spot.below.length === 0 || spot.below.length < spot.above.length) continue;
    spot.rank = Math.max(spot.rank, spot.below.reduce((least, next) => Math.min(least, next.rank), Infinity) - 1);
  }
}

/** Puts a layer as near to its wishes as spacing allows, by pooling the neighbours that collide. */
function spread(layer) {
  layer.sort((a, b) => a.wish - b.wish);
  const pools = [];
  layer.forEach((spot, i) => {
    const pool = { sum: spot.wish - i * COLUMN, size: 1 };
    while (pools.length > 0 && pools[pools.length - 1].sum / pools[pools.length - 1].size > pool.sum / pool.size) {
      const { sum, size } = pools.pop();
      pool.sum += sum;
      pool.size += size;
    }
    pools.push(pool);
  });
  let i = 0;
  for (const { sum, size } of pools) for (const end = i + size; i < end; i++) layer[i].x = sum / size + i * COLUMN;
}

/** Gives each node a spot: its centre `x` and `y`, and the spots `above` and `below` that it is joined to. */
export function layOut({ nodes, edges }) {
  const spots = new Map(nodes.map((node) => [node, { node, above: [], below: [], rank: 0, x: 0 }]));
  for (const [from, to] of edges) {
    spots.get(from).below.push(spots.get(to));
    spots.get(to).above.push(spots.get(from));
  }
  const all = [...spots.values()], isJoined = (spot) => spot.above.length + spot.below.length > 0;
  const joined = all.filter(isJoined), ranks = [];
  assignRanks(joined);
  for (const spot of joined) (ranks[spot.rank] = ranks[spot.rank] || []).push(spot);
  const layers = ranks.filter(Boolean);
  for (const layer of layers) layer.forEach((spot, i) => { spot.x = (i - layer.length / 2) * COLUMN; });
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      for (const spot of layer) {
        const others = sweep === SWEEPS ? [...spot.above, ...spot.below] : sweep % 2 ? spot.below : spot.above;
        spot.wish = others.length ? others.reduce((sum, other) => sum + other.x, 0) / others.length : spot.x;
      }
      spread(layer);
    }
  }
  const left = Math.min(...joined.map((spot) => spot.x));
  layers.forEach((layer, i) => layer.forEach((spot) => {
    Object.assign(spot, { x: spot.x - left + COLUMN / 2, y: (i + 0.5) * ROW });
  }));
  // Barriers, allocations and the like have no edges. They stand at the side, in their order.
  const loose = all.filter((spot) => !isJoined(spot));
  const side = joined.length ? Math.max(...joined.map((spot) => spot.x)) + COLUMN * 1.25 : COLUMN / 2;
  const depth = Math.max(layers.length, Math.ceil(Math.sqrt(2 * loose.length)));
  loose.forEach((spot, i) => {
    Object.assign(spot, { x: side + Math.floor(i / depth) * COLUMN, y: ((i % depth) + 0.5) * ROW });
  });
  const extent = (name) => Math.max(0, ...all.map((spot) => spot[name]));
  return { spots, width: extent("x") + COLUMN / 2, height: extent("y") + ROW / 2 };
}
