// The map of documents or, for a table, the scatter plot.
import { makeCamera } from "./camera.js";
import { data, titleOf } from "./data.js";
import { el, put } from "./dom.js";
import { browse, clusterLabel, iconButton, openDocument, select } from "./parts.js";
import { makePlot } from "./plot.js";
import { coordinates, plottedColumns } from "./sources.js";
import { go, isFiltered, setFilter, view } from "./store.js";
import { t } from "./strings.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_STEP = 1.6;
const STEP_PIXELS = 14; // An arrow key moves at least this far, so that a crowded map can be crossed.
const ZOOM_REST_MILLISECONDS = 300; // The zoom goes into the address once it has rested this long.
let refreshShownMap = () => {};

/** Repaints the existing map, after a change of the filters or the theme. */
export const refreshMap = () => refreshShownMap();

function axisChoices() {
  const { columns } = data.pile.table;
  const axes = plottedColumns(columns.length);
  const choose = (axis) => (event) =>
    setFilter({ axes: axes.with(axis, Number(event.target.value)), box: [], zoom: [] });
  const choice = (key, axis) =>
    el("label", {}, t(key), select([...columns.entries()], axes[axis], { onchange: choose(axis) }));
  return el("div.toolbar", {}, ["xAxis", "yAxis"].map(choice));
}

export function mapSection() {
  refreshShownMap = () => {};
  if (!data.dots) return el("div.map.waiting", {}, t("drawing"));
  const { dots } = data;
  if (!coordinates(dots)[0].length) return null;
  const canvas = el("canvas", {
    role: "application",
    tabindex: 0,
    "aria-label": `${t("map")}. ${t("mapKeys")}`,
    onkeydown,
  });
  const tip = el("div.tip", { hidden: true, role: "status" });
  const listLink = el("button.control.list-link", { onclick: () => browse({}) });
  const selectSwitch = iconButton("⬚", t("select"), () => setSelecting(!camera.isSelecting));
  const camera = makeCamera(canvas, { onmove, onhover, ontap, onselect });
  const plot = makePlot(canvas, camera, dots.cluster, coordinates(dots));
  let [frame, zoomTimer, current, selectionStart] = [];

  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => canvas.isConnected && plot.draw(current));
  }

  function onmove() {
    tip.hidden = true;
    redraw();
    clearTimeout(zoomTimer);
    const zoom =
      camera.scale > 1 ? [camera.scale, camera.left, camera.top].map((n) => Number(n.toFixed(4))) : [];
    if (String(zoom) === String(view.zoom)) zoomTimer = undefined;
    else
      zoomTimer = setTimeout(
        () => canvas.isConnected && go({ zoom }, { replace: true }),
        ZOOM_REST_MILLISECONDS,
      );
  }

  function setSelecting(isOn) {
    camera.isSelecting = isOn;
    canvas.classList.toggle("selecting", isOn);
    selectSwitch.setAttribute("aria-pressed", isOn);
  }

  function showTip(index, [x, y]) {
    tip.hidden = false;
    const title = titleOf({ id: dots.id[index], title: dots.title[index], text: dots.text?.[index] });
    put(tip, el("strong", {}, title), clusterLabel(dots.cluster[index]));
    tip.style.left = `${Math.max(0, Math.min(x + 14, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${y > canvas.clientHeight / 2 ? y - tip.offsetHeight - 12 : y + 16}px`;
  }

  function onhover(point) {
    const { index, cluster } = point ? plot.pick(point) : {};
    canvas.classList.toggle("pointing", (index ?? cluster) !== undefined);
    if (index === undefined) tip.hidden = true;
    else showTip(index, point);
  }

  function ontap(point) {
    const { index, cluster } = plot.pick(point);
    if (index !== undefined) openDocument(dots.id[index]);
    else if (cluster !== undefined) setFilter({ cluster: cluster === view.cluster ? null : cluster });
  }

  function onselect(...corners) {
    setSelecting(false);
    setFilter({ box: plot.boxBetween(...corners) });
  }

  /** Moves the keyboard's cursor to the next dot in this direction. A sideways offset counts double. */
  function step([dx, dy], isSelecting) {
    const middle = [canvas.clientWidth / 2, canvas.clientHeight / 2];
    const ahead = (x, y) =>
      x * dx + y * dy >= STEP_PIXELS ? Math.abs(x) * (2 - dx * dx) + Math.abs(y) * (2 - dy * dy) : Infinity;
    const isFirstStep = selectionStart === undefined;
    selectionStart = isSelecting ? (selectionStart ?? current) : undefined;
    current =
      current === undefined ? plot.nearest(middle) : (plot.nearest(plot.pointOf(current), ahead) ?? current);
    const [x, y] = plot.pointOf(current);
    if (x < 0 || y < 0 || x > canvas.clientWidth || y > canvas.clientHeight)
      camera.pan(middle[0] - x, middle[1] - y);
    if (selectionStart !== undefined) {
      const around = (index) => [-4, 4].map((margin) => plot.pointOf(index).map((along) => along + margin));
      setFilter(
        { box: plot.boxBetween(...around(selectionStart), ...around(current)) },
        { replace: !isFirstStep },
      );
    }
    showTip(current, plot.pointOf(current));
    redraw();
  }

  function onkeydown(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const around = current === undefined ? undefined : plot.pointOf(current);
    if (event.key in ARROWS) step(ARROWS[event.key], event.shiftKey);
    else if (event.key === "Enter" && around) openDocument(dots.id[current]);
    else if (event.key === "+" || event.key === "=") camera.zoom(ZOOM_STEP, around);
    else if (event.key === "-") camera.zoom(1 / ZOOM_STEP, around);
    else if (event.key === "0") camera.set([]);
    else return;
    event.preventDefault();
  }

  let shownZoom;
  refreshShownMap = () => {
    listLink.hidden = !isFiltered();
    listLink.textContent = t("listThem");
    if (shownZoom !== String(view.zoom)) camera.set(view.zoom);
    shownZoom = String(view.zoom);
    redraw();
  };
  new ResizeObserver(redraw).observe(canvas);
  setSelecting(false);
  const zoomButtons = [
    iconButton("+", t("zoomIn"), () => camera.zoom(ZOOM_STEP)),
    iconButton("−", t("zoomOut"), () => camera.zoom(1 / ZOOM_STEP)),
    iconButton("↺", t("zoomReset"), () => camera.set([])),
  ];
  const { total } = data.pile.summary;
  return [
    data.pile.table && axisChoices(),
    el("div.map", {}, canvas, tip, listLink, el("div.zoom", {}, zoomButtons, selectSwitch)),
    el(
      "p.notice",
      {},
      dots.id.length < total && t("drawn", { count: dots.id.length, total }),
      " ",
      t("mapUse"),
    ),
    el("p.notice.keys", {}, t("mapKeys")),
  ];
}
