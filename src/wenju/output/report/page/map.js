// The map of documents or, for a table, the scatter plot.
function mapSection() {
  const hasAxes = Boolean(table?.columns.length);
  if (!hasAxes && !documents.x.length) return null;
  const canvas = el("canvas", { role: "img", "aria-label": t("map") });
  const tip = el("div.tip", { hidden: "" });
  const clear = el("button.control.clear", { onclick: () => setFilter({ cluster: null, query: "" }) });
  const axes = hasAxes ? [axisSelect(0), axisSelect(1)] : [];
  const camera = makeCamera(canvas, { onmove: redraw, onhover: hover, ontap: tap });
  let plot, frame;

  // The columns of the table, and last the map's own coordinate if there is one.
  function axisSelect(axis) {
    const names = [
      ...table.columns,
      ...(documents.x.length ? [`${STRINGS[state.language].map} ${"xy"[axis]}`] : []),
    ];
    const select = el(
      "select.control",
      { onchange: replot },
      names.map((name) => el("option", {}, name)),
    );
    select.selectedIndex = Math.min(axis, table.columns.length - 1);
    return select;
  }

  function replot() {
    const [xs, ys] = [documents.x, documents.y].map((own, axis) => {
      const column = axes[axis]?.selectedIndex;
      return column < table?.columns.length ? table.values.map((row) => row[column]) : own;
    });
    plot = makePlot(canvas, xs, ys, hasAxes);
    camera.reset();
  }

  function redraw() {
    tip.hidden = true;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => plot.draw(camera));
  }

  function hover(point) {
    const { index, cluster } = point ? plot.pick(point) : {};
    canvas.classList.toggle("pointing", (index ?? cluster) !== undefined);
    tip.hidden = index === undefined;
    if (tip.hidden) return;
    put(tip, el("strong", {}, titleOf(index)), clusterLabel(documents.cluster[index]));
    const [x, y] = point;
    tip.style.left = `${Math.max(0, Math.min(x + 14, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${y > canvas.clientHeight / 2 ? y - tip.offsetHeight - 12 : y + 16}px`;
  }

  function tap(point) {
    const { index, cluster } = plot.pick(point);
    if (index !== undefined) openDocument(index);
    else if (cluster !== undefined) setFilter({ cluster: cluster === state.cluster ? null : cluster });
  }

  filterListeners.push(() => {
    clear.hidden = state.matches.length === everyDocument.length;
    clear.textContent = t("showAll", { count: state.matches.length });
    redraw();
  });
  new ResizeObserver(redraw).observe(canvas);
  replot();
  return [
    hasAxes &&
      el(
        "div.toolbar",
        {},
        axes.map((select, axis) => el("label", {}, t(["xAxis", "yAxis"][axis]), select)),
      ),
    el(
      "div.map",
      {},
      canvas,
      tip,
      clear,
      el(
        "div.zoom",
        {},
        iconButton("+", t("zoomIn"), () => camera.zoom(1.6)),
        iconButton("−", t("zoomOut"), () => camera.zoom(1 / 1.6)),
        iconButton("↺", t("zoomReset"), camera.reset),
      ),
    ),
  ];
}
