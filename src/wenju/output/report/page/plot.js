// Draws documents as dots on a canvas, with the cluster names that fit.
const PLOT_MARGIN = 0.07;
const LABEL_HEIGHT = 22;
const LABEL_CHARACTERS = 24;
const PICK_PIXELS = 12;

/** One coordinate of every document as a fraction of the canvas; NaN where there is none. */
function makeAxis(values, flipped) {
  const [low, high] = extent(values);
  const fraction = (value) => {
    const along = PLOT_MARGIN + (1 - 2 * PLOT_MARGIN) * (high > low ? (value - low) / (high - low) : 0.5);
    return flipped ? 1 - along : along;
  };
  /** Round values across the axis, about `count` of them. */
  function ticks(count) {
    if (high === low) return [low];
    const rough = (high - low) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
    const first = Math.floor(low / step);
    return Array.from({ length: (high - low) / step + 2 }, (_, n) =>
      Number(((first + n) * step).toPrecision(12)),
    );
  }
  return { fraction, ticks, at: values.map((value) => (value == null ? NaN : fraction(value))) };
}

function makePlot(canvas, xs, ys, hasAxes) {
  const [across, up] = [makeAxis(xs, false), makeAxis(ys, true)];
  const placed = everyDocument.filter((index) => Number.isFinite(across.at[index] + up.at[index]));
  const members = new Map(clustersBySize.map(({ id }) => [id, []]));
  placed.forEach((index) => members.get(documents.cluster[index])?.push(index));
  const median = (axis, indexes) =>
    indexes.map((index) => axis.at[index]).sort((a, b) => a - b)[indexes.length >> 1];
  const anchors = [...members]
    .filter(([, indexes]) => indexes.length)
    .map(([id, indexes]) => ({ id, x: median(across, indexes), y: median(up, indexes) }));
  const pen = canvas.getContext("2d");
  let [width, height, labels, toX, toY, theme] = [0, 0, []];

  function draw(camera) {
    [width, height, theme] = [canvas.clientWidth, canvas.clientHeight, getComputedStyle(canvas)];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    pen.scale(devicePixelRatio, devicePixelRatio);
    toX = (fraction) => (fraction * camera.scale + camera.left) * width;
    toY = (fraction) => (fraction * camera.scale + camera.top) * height;
    if (hasAxes) drawAxes(camera.scale);
    const radius = Math.min(
      6,
      Math.max(1.5, Math.sqrt((width * height * camera.scale) / (placed.length + 1)) / 6),
    );
    const matches = new Set(state.matches);
    drawDots(
      placed.filter((index) => !matches.has(index)),
      radius,
      0.1,
    );
    drawDots(
      placed.filter((index) => matches.has(index)),
      matches.size < 100 ? Math.max(radius, 4) : radius,
      0.8,
    );
    drawLabels(radius);
  }

  function drawDots(indexes, radius, opacity) {
    pen.globalAlpha = opacity;
    for (const index of indexes) {
      pen.fillStyle = colourOf(documents.cluster[index]);
      pen.beginPath();
      pen.arc(toX(across.at[index]), toY(up.at[index]), radius, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.globalAlpha = 1;
  }

  function drawAxes(scale) {
    pen.font = `11px ${theme.fontFamily}`;
    const rule = (box, value, x, y) => {
      pen.fillStyle = theme.borderTopColor;
      pen.fillRect(...box);
      pen.fillStyle = theme.outlineColor;
      pen.fillText(value.toLocaleString("en", { maximumSignificantDigits: 12 }), x, y);
    };
    for (const value of across.ticks((scale * width) / 90)) {
      const x = toX(across.fraction(value));
      if (x > 30 && x < width) rule([x, 0, 1, height], value, x + 4, height - 6);
    }
    for (const value of up.ticks((scale * height) / 60)) {
      const y = toY(up.fraction(value));
      if (y > 0 && y < height - 20) rule([0, y, width, 1], value, 6, y - 4);
    }
  }

  // The chosen cluster, then the largest; a name that would cover another waits for a closer zoom.
  function drawLabels(radius) {
    pen.font = `600 ${width < 500 ? 11 : 13}px ${theme.fontFamily}`;
    pen.textBaseline = "middle";
    labels = [];
    for (const { id, x, y } of [...anchors.filter((anchor) => anchor.id === state.cluster), ...anchors]) {
      if (
        labels.length > (width * height) / 12000 ||
        toX(x) < 0 ||
        toX(x) > width ||
        toY(y) < 0 ||
        toY(y) > height
      )
        continue;
      const name =
        nameOf(id).length > LABEL_CHARACTERS ? `${nameOf(id).slice(0, LABEL_CHARACTERS - 1)}…` : nameOf(id);
      const span = pen.measureText(name).width + 16;
      const left = Math.max(2, Math.min(width - span - 2, toX(x) - span / 2));
      const isFree = (top) =>
        !labels.some(
          (other) =>
            Math.abs(other.top - top) < LABEL_HEIGHT + 2 &&
            left < other.left + other.span &&
            other.left < left + span,
        );
      const above = toY(y) - LABEL_HEIGHT - radius - 2;
      const top = [above, toY(y) + radius + 2, above - LABEL_HEIGHT]
        .filter((top) => top > 0 && top + LABEL_HEIGHT < height)
        .find(isFree);
      if (top === undefined) continue;
      labels.push({ id, left, top, span });
      pen.beginPath();
      pen.roundRect(left, top, span, LABEL_HEIGHT, LABEL_HEIGHT / 2);
      [pen.globalAlpha, pen.fillStyle, pen.strokeStyle] = [0.9, theme.backgroundColor, colourOf(id)];
      pen.fill();
      pen.stroke();
      [pen.globalAlpha, pen.fillStyle] = [1, theme.color];
      pen.fillText(name, left + 8, top + LABEL_HEIGHT / 2 + 1);
    }
  }

  /** What is under a point: `{cluster}` for a name, `{index}` for a dot, or `{}`. */
  function pick([x, y]) {
    const label = labels.find(
      ({ left, top, span }) => x >= left && x <= left + span && y >= top && y <= top + LABEL_HEIGHT,
    );
    if (label) return { cluster: label.id };
    let [nearest, reach] = [{}, PICK_PIXELS];
    for (const index of toX ? placed : []) {
      const distance = Math.hypot(toX(across.at[index]) - x, toY(up.at[index]) - y);
      if (distance < reach) [nearest, reach] = [{ index }, distance];
    }
    return nearest;
  }

  return { draw, pick };
}
