// Draws documents as dots on a canvas, with the cluster names that fit.
import { colourOf, data, nameOf } from "./data.js";
import { LABEL_HEIGHT, placeLabels } from "./labels.js";
import { view } from "./store.js";
import { exact, extent, ticks } from "./strings.js";

const PLOT_MARGIN = 0.07;
const LABEL_CHARACTERS = 24;
const PICK_PIXELS = 12; // The pointer picks a dot within this distance.
const MOST_ROUND_DOTS = 10_000; // Past this, dots are so small that squares, which draw faster, look the same.
const STRAY_SHARE = 0.03; // A cluster's box leaves out this share of its dots on each side.

/** Turns values into fractions of a chart's width or height, and back. */
export function makeAxis(values, isFlipped) {
  const [low, high] = extent(values);
  const flip = (along) => (isFlipped ? 1 - along : along);
  const fraction = (value) =>
    flip(PLOT_MARGIN + (1 - 2 * PLOT_MARGIN) * (high > low ? (value - low) / (high - low) : 0.5));
  const valueAt = (along) =>
    low + (((flip(along) - PLOT_MARGIN) / (1 - 2 * PLOT_MARGIN)) * (high - low) || flip(along) - 0.5);
  return {
    low,
    high,
    fraction,
    valueAt,
    at: values.map((value) => (value === null ? NaN : fraction(value))),
  };
}

export function makePlot(canvas, camera, labelsOfDots, [xs, ys]) {
  const [across, up] = [makeAxis(xs, false), makeAxis(ys, true)];
  const placed = [...xs.keys()].filter((index) => Number.isFinite(across.at[index] + up.at[index]));
  const members = Map.groupBy(placed, (index) => labelsOfDots[index]);
  const span = (axis, indexes) => {
    const sorted = Float64Array.from(indexes, (index) => axis.at[index]).sort();
    const strays = Math.floor(STRAY_SHARE * sorted.length);
    return [sorted[strays], sorted.at(-1 - strays)];
  };
  const areas = data.clusters
    .filter(({ id }) => members.has(id))
    .map(({ id }) => ({ id, x: span(across, members.get(id)), y: span(up, members.get(id)) }));
  const pen = canvas.getContext("2d");
  let [width, height, labels, theme] = [0, 0, [], null];
  const toX = (fraction) => (fraction * camera.scale + camera.left) * width;
  const toY = (fraction) => (fraction * camera.scale + camera.top) * height;
  const pointOf = (index) => [toX(across.at[index]), toY(up.at[index])];

  /** Draws everything. `current` is the index of the dot that the keyboard is on. */
  function draw(current) {
    [width, height, theme] = [canvas.clientWidth, canvas.clientHeight, getComputedStyle(canvas)];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (data.pile.table) drawAxes();
    const radius = Math.min(
      5,
      Math.max(1, Math.sqrt((width * height * camera.scale) / (placed.length + 1)) / 6),
    );
    const { lit, count } = data.found;
    drawDots((index) => !lit[index], radius, 0.12);
    drawDots((index) => lit[index], count < 100 ? Math.max(radius, 4) : radius, 0.8);
    drawLabels(radius);
    [pen.strokeStyle, pen.lineWidth] = [theme.color, 1.5];
    if (current !== undefined) pen.strokeRect(...pointOf(current).map((along) => along - 7), 14, 14);
    drawSelection();
  }

  function drawDots(isWanted, radius, opacity) {
    pen.globalAlpha = opacity;
    for (const [id, indexes] of members) {
      pen.fillStyle = colourOf(id);
      for (const [x, y] of indexes.filter(isWanted).map(pointOf)) {
        if (placed.length > MOST_ROUND_DOTS && radius < 2) {
          pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
        } else {
          pen.beginPath();
          pen.arc(x, y, radius, 0, 2 * Math.PI);
          pen.fill();
        }
      }
    }
    pen.globalAlpha = 1;
  }

  function drawSelection() {
    const corner = (side) => [toX(across.fraction(view.box[side])), toY(up.fraction(view.box[2 + side]))];
    if (!camera.band && !view.box.length) return;
    const [[x, y], [otherX, otherY]] = camera.band ?? [corner(0), corner(1)];
    pen.setLineDash([5, 4]);
    pen.strokeRect(x, y, otherX - x, otherY - y);
  }

  function drawAxes() {
    pen.font = `11px ${theme.fontFamily}`;
    const rule = (box, value, x, y) => {
      pen.fillStyle = theme.borderTopColor;
      pen.fillRect(...box);
      pen.fillStyle = theme.caretColor;
      pen.fillText(exact(value), x, y);
    };
    const [left, right, low, high] = boxBetween([0, 0], [width, height]);
    for (const value of ticks(left, right, width / 90)) {
      const x = toX(across.fraction(value));
      if (x > 30) rule([x, 0, 1, height], value, x + 4, height - 6);
    }
    for (const value of ticks(low, high, height / 60)) {
      const y = toY(up.fraction(value));
      if (y < height - 20) rule([0, y, width, 1], value, 6, y - 4);
    }
  }

  function drawLabels(radius) {
    pen.font = `600 ${width < 500 ? 11 : 12}px ${theme.fontFamily}`;
    pen.textBaseline = "middle";
    const boxes = areas
      .toSorted((a, b) => (b.id === view.cluster) - (a.id === view.cluster))
      .map(({ id, x, y }) => {
        const name =
          nameOf(id).length > LABEL_CHARACTERS ? `${nameOf(id).slice(0, LABEL_CHARACTERS - 1)}…` : nameOf(id);
        const [left, top] = [toX(x[0]) - radius, toY(y[0]) - radius];
        const size = { width: toX(x[1]) + radius - left, height: toY(y[1]) + radius - top };
        return {
          id,
          name,
          dots: members.get(id).length,
          left,
          top,
          ...size,
          labelWidth: pen.measureText(name).width + 14,
        };
      });
    const buttons = { left: width - 52, top: 0, width: 52, height: 172 };
    labels = placeLabels(boxes, { left: 0, top: 0, width, height }, [buttons]);
    for (const label of labels) {
      pen.beginPath();
      pen.roundRect(label.left, label.top, label.width, LABEL_HEIGHT, LABEL_HEIGHT / 2);
      [pen.globalAlpha, pen.fillStyle, pen.strokeStyle] = [0.9, theme.backgroundColor, colourOf(label.id)];
      pen.fill();
      pen.stroke();
      [pen.globalAlpha, pen.fillStyle] = [1, theme.color];
      pen.fillText(label.name, label.left + 7, label.top + LABEL_HEIGHT / 2 + 1);
    }
  }

  /** The dot whose offset from the point costs least, and less than `limit`. */
  function nearest([x, y], cost = Math.hypot, limit = Infinity) {
    let [best, least] = [undefined, limit];
    for (const index of placed) {
      const price = cost(toX(across.at[index]) - x, toY(up.at[index]) - y);
      if (price < least) [best, least] = [index, price];
    }
    return best;
  }

  /** What is under a point: `{cluster}` for a name, `{index}` for a dot, or neither. */
  function pick([x, y]) {
    const label = labels.find(
      (box) => x >= box.left && x <= box.left + box.width && y >= box.top && y <= box.top + box.height,
    );
    return label ? { cluster: label.id } : { index: nearest([x, y], Math.hypot, PICK_PIXELS) };
  }

  /** The values between two points, as the view's `box`. */
  function boxBetween(...points) {
    const xValues = points.map(([x]) => across.valueAt((x / width - camera.left) / camera.scale));
    const yValues = points.map(([, y]) => up.valueAt((y / height - camera.top) / camera.scale));
    return [...extent(xValues), ...extent(yValues)].map((value) => Number(value.toPrecision(10)));
  }

  return { draw, pick, nearest, pointOf, boxBetween };
}
