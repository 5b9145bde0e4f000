// The data of an error map. picture.h and writers.h say what it holds.

function records(base64, names) {
  const text = atob(base64), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const numbers = new Float64Array(bytes.buffer), list = [];
  for (let i = 0; i < numbers.length; i += names.length) {
    const record = {};
    names.forEach((name, k) => { record[name] = numbers[i + k]; });
    list.push(record);
  }
  return list;
}

/** Without `kept`, it is the report's own coarse map, whose cells hold only counts. */
export class Picture {
  constructor(comparison, kept) {
    const { map } = comparison;
    this.count = comparison.count;
    this.shape = comparison.shape;
    this.hasValues = Boolean(kept);
    this.columns = kept ? kept.columns : Math.max(map.line_length, 1);
    this.cellWidth = kept ? kept.cellWidth : Math.max(map.cell_width, 1);
    this.cellHeight = kept ? kept.cellHeight : Math.max(map.cell_height, 1);
    this.rows = Math.ceil(this.count / this.columns);
    this.across = kept ? Math.ceil(this.columns / this.cellWidth) : map.wrong[0].length;
    this.cells = kept ? records(kept.cells, ["wrong", "flat", "actual", "golden"])
      : map.wrong.flat().map((wrong) => ({ wrong }));
    this.cells.forEach((cell, i) => {
      cell.column = (i % this.across) * this.cellWidth;
      cell.row = Math.floor(i / this.across) * this.cellHeight;
    });
    for (const element of kept ? records(kept.listed, ["flat", "actual", "golden"]) : []) {
      const cell = this.cellAt(...this.placeOf(element.flat));
      (cell.listed = cell.listed || []).push(element);
    }
    this.wrongCells = this.cells.filter((cell) => cell.wrong > 0);
    this.writers = kept && kept.writers;
  }

  get isBinned() { return this.cellWidth * this.cellHeight > 1; }
  placeOf(flat) { return [flat % this.columns, Math.floor(flat / this.columns)]; }

  cellAt(column, row) {
    return this.cells[Math.floor(row / this.cellHeight) * this.across + Math.floor(column / this.cellWidth)];
  }

  /** The cell's wrong elements, if all of them are known. */
  wrongIn(cell) {
    if (cell.wrong === 0) return [];
    if (cell.wrong === 1 && this.hasValues) return [cell];
    return cell.listed && cell.listed.length === cell.wrong ? cell.listed : null;
  }

  indexOf(flat) {
    const index = [];
    for (const extent of [...this.shape].reverse()) {
      index.unshift(flat % extent);
      flat = Math.floor(flat / extent);
    }
    return `[${index.join(", ")}]`;
  }

  /** The last tile that wrote an element: {core, caption, file, line}, or null. */
  writerOf(flat) {
    const { texts, tiles, strips } = this.writers;
    for (let i = strips.length - 1; i >= 0; i--) {
      const [tile, begin, length, stride, rows] = strips[i];
      if (flat < begin || flat >= begin + rows * stride || (flat - begin) % stride >= length) continue;
      const [core, caption, file, line] = tiles[tile];
      return { core, caption: texts[caption], file: texts[file], line };
    }
    return null;
  }

  /** For each pixel between the margins of the axes, the tile that wrote the element under it, or -1. */
  tilesUnder(x, y) {
    const width = Math.floor(x.room), height = Math.floor(y.room);
    const raster = new Int32Array(width * height).fill(-1);
    const pixelOf = (axis, place, size) =>
      Math.max(0, Math.min(size, Math.ceil(axis.pixel(place) - axis.margin - 0.5)));
    for (const [tile, begin, length, stride, rows] of this.writers.strips) {
      const top = Math.floor(begin / this.columns);
      const bottom = pixelOf(y, Math.ceil((begin + (rows - 1) * stride + length) / this.columns), height);
      for (let py = pixelOf(y, top, height); py < bottom; py++) {
        const start = Math.floor(y.content(y.margin + py + 0.5)) * this.columns;
        let piece = Math.max(0, Math.floor((start - begin) / stride));
        for (; piece < rows && begin + piece * stride < start + this.columns; piece++) {
          const from = begin + piece * stride - start, to = Math.min(from + length, this.columns);
          raster.fill(tile, py * width + pixelOf(x, Math.max(from, 0), width), py * width + pixelOf(x, to, width));
        }
      }
    }
    return { raster, width, height };
  }
}
