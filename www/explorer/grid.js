// Where the cells of a tensor of any size go in a picture: its last two axes are a panel, and the others count panels.

import { sizeOf } from '../measure.js';

const [LARGEST_CELL, MOST_HEIGHT, LEAST_SIDE] = [44, 300, 28];
/** More panels than this in a row would be thinner than a pixel. */
const MOST_ACROSS = 1000;

/** One direction of the picture: `panels` of `cells` each, with gaps between. @param {number} panels @param {number} cells */
function ruler(panels, cells) {
  const pitch = cells + Math.max(0.4, 0.04 * cells);
  return {
    length: (panels - 1) * pitch + cells,
    /** @type {(panel: number, cell: number) => number} */
    start: (panel, cell) => panel * pitch + cell,
    /** @type {(distance: number) => number[] | undefined} */
    under(distance) {
      const [panel, cell] = [Math.floor(distance / pitch), Math.floor(distance % pitch)];
      return distance >= 0 && panel < panels && cell < cells ? [panel, cell] : undefined;
    },
  };
}

/** @param {readonly number[]} shape Not empty. @param {number} room The width to fit, in CSS pixels. */
export function gridOf(shape, room) {
  const [rows, columns] = [1, 1, ...shape].slice(-2);
  const panels = sizeOf(shape.slice(0, -2));
  const arranged = (/** @type {number} */ across) => {
    const [horizontal, vertical] = [ruler(across, columns), ruler(Math.ceil(panels / across), rows)];
    const cell = Math.min(LARGEST_CELL, room / horizontal.length, MOST_HEIGHT / vertical.length);
    const fullness = panels / across / Math.ceil(panels / across);
    return { across, horizontal, vertical, cell, merit: cell * fullness };
  };
  const innermost = shape.at(-3) ?? 1;
  const choices =
    innermost > 1 && panels > innermost
      ? [innermost]
      : Array.from({ length: Math.min(panels, MOST_ACROSS) }, (_, k) => k + 1);
  const { across, horizontal, vertical, cell } = choices
    .map(arranged)
    .reduce((best, next) => (next.merit >= best.merit ? next : best));
  const [cellWidth, cellHeight] = [horizontal, vertical].map(({ length }) => Math.max(cell, LEAST_SIDE / length));

  return {
    columns,
    cellWidth,
    cellHeight,
    width: horizontal.length * cellWidth,
    height: vertical.length * cellHeight,
    /** The left and the top of a position's cell. @param {number} position */
    cornerOf(position) {
      const [panel, row] = [Math.floor(position / columns / rows), Math.floor(position / columns) % rows];
      return [
        cellWidth * horizontal.start(panel % across, position % columns),
        cellHeight * vertical.start(Math.floor(panel / across), row),
      ];
    },
    /** The position whose cell holds a point. @param {number} x @param {number} y */
    positionAt(x, y) {
      const [column, row] = [horizontal.under(x / cellWidth), vertical.under(y / cellHeight)];
      if (!column || !row) return undefined;
      const panel = row[0] * across + column[0];
      return panel < panels ? (panel * rows + row[1]) * columns + column[1] : undefined;
    },
  };
}

/** @typedef {ReturnType<typeof gridOf>} Grid */
