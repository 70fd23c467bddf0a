// Clusters against another column: bars for its values, columns for its periods.
import { colourOf, data, nameOf } from "./data.js";
import { byId, el } from "./dom.js";
import { abridged, clusterFilter, clusterLink, dot, grid, segment } from "./parts.js";
import { makeAxis } from "./plot.js";
import { UNASSIGNED } from "./sources.js";
import { view } from "./store.js";
import { digitsFor, figure, percent, sum, t, whole } from "./strings.js";

const MOST_SERIES = 12;
const MOST_MEANS = 200;
const PERIOD_LABEL_PIXELS = 100;

export function breakdownsSection() {
  if (!data.breakdowns?.count) return null;
  const { shown, count } = data.breakdowns;
  return [
    el("div.toolbar", {}, clusterFilter()),
    abridged("breakdowns", shown.length, count),
    shown.map(breakdownCard),
  ];
}

/** The coloured parts of a bar: the chosen cluster, or the largest ones and the rest together. */
function chosenSeries() {
  const single = (id) => ({ name: nameOf(id), colour: colourOf(id), count: (row) => row.at(id) ?? 0 });
  if (view.cluster !== null) return [single(view.cluster)];
  const series = data.clusters.slice(0, MOST_SERIES).map(({ id }) => single(id));
  if (data.pile.summary.unassigned) series.push(single(UNASSIGNED));
  if (data.pile.summary.clusterCount <= MOST_SERIES) return series;
  const rest = (row) => sum(row) - sum(series.map(({ count }) => count(row)));
  return [...series, { name: t("otherClusters"), colour: "#c3c9d2", count: rest }];
}

function breakdownCard(breakdown) {
  const { column, labels, counts, other, period, is_trend: isTrend, is_numeric: isNumeric } = breakdown;
  const series = chosenSeries();
  const rows = labels.map((label, position) => [label || t("blank"), counts[position]]);
  if (other.length && !isTrend) rows.push([t(isNumeric ? "notNumbers" : "otherValues"), other]);
  const bars = rows.map(([label, row]) => {
    const parts = series.map(({ count }) => count(row));
    return { label, parts, shown: sum(parts), total: sum(row) };
  });
  const figures = bars
    .filter(({ total }) => total)
    .map(({ label, parts, total }) => [label, [...parts, total].map((count) => el("td", {}, whole(count)))]);
  return el(
    "div.card.breakdown",
    {},
    el(
      "h3",
      {},
      t(isTrend ? "trend" : "by", { column }),
      period && el("span.count", {}, t(`period.${period}`)),
    ),
    isNumeric && meansChart(breakdown),
    (isTrend ? trendChart : valueChart)(bars, series),
    el(
      "p.legend",
      {},
      series.map(({ name, colour }) => el("span.label", {}, dot(colour), el("bdi", {}, name))),
    ),
    isTrend && other.length && el("p.notice", {}, t("undated", { count: sum(other) })),
    el(
      "details",
      {},
      el("summary", {}, t("figures")),
      grid([column, ...series.map(({ name }) => name), t("total")], figures),
    ),
  );
}

/** Each cluster's mean as a dot on a common scale, and its sum. */
function meansChart({ means, sums, mean }) {
  const ids = [...data.clusters.slice(0, MOST_MEANS).map(({ id }) => id), UNASSIGNED].filter((id) =>
    Number.isFinite(means.at(id)),
  );
  const digits = digitsFor(ids.map((id) => means.at(id)));
  const { fraction } = makeAxis([mean, ...ids.map((id) => means.at(id))], false);
  const row = (id) => [
    clusterLink(id),
    el(
      "div.track",
      { style: { "--all": fraction(mean), "--own": fraction(means.at(id)) } },
      dot(colourOf(id)),
    ),
    el("span.count", {}, figure(means.at(id), digits)),
    el("span.count", {}, figure(sums.at(id), digits + 2)),
  ];
  const headings = [t("cluster"), "", t("mean"), t("sum")].map((name) => el("span.count", {}, name));
  return [
    el("div.bars.means", {}, headings, ids.map(row)),
    el("p.notice", {}, t("meanOfAll", { value: figure(mean, digits) })),
  ];
}

function segments({ label, parts, total }, series, full) {
  return series.map(({ name, colour }, position) => {
    const count = parts[position];
    return (
      count &&
      segment(colour, count / full, `${label} · ${name} · ${whole(count)} (${percent(count, total)})`)
    );
  });
}

function valueChart(bars, series) {
  const row = (bar) => [
    el("bdi", {}, bar.label),
    el("div.stack", {}, segments(bar, series, bar.total)),
    el("span.count", {}, series.length > 1 ? whole(bar.total) : `${whole(bar.shown)} / ${whole(bar.total)}`),
  ];
  return el("div.bars", {}, bars.map(row));
}

function trendChart(bars, series) {
  const peak = Math.max(1, ...bars.map((bar) => bar.shown));
  // The busiest periods are named, as far as their names keep apart. An empty one never is.
  const named = [];
  for (const place of [...bars.keys()].sort((a, b) => bars[b].shown - bars[a].shown)) {
    const isClear = named.every(
      (other) => Math.abs(other - place) >= (bars.length * PERIOD_LABEL_PIXELS) / byId("summary").clientWidth,
    );
    if (bars[place].shown && isClear) named.push(place);
  }
  const period = (bar, place) =>
    el("div.period", {}, segments(bar, series, peak), named.includes(place) && el("time", {}, bar.label));
  return el("div.trend", {}, el("span.count.peak", {}, whole(peak)), bars.map(period));
}
