// Clusters against another column: bars for its values, columns for its periods.
function breakdownsSection() {
  if (!breakdowns.count) return null;
  return [
    abridged("breakdowns", breakdowns.shown.length, breakdowns.count),
    breakdowns.shown.map(breakdownCard),
  ];
}

/** The coloured parts of a bar: one chosen cluster, or the largest ones and the rest together. */
function seriesFor(chosen) {
  const single = (id) => ({ name: nameOf(id), colour: colourOf(id), count: (row) => row.at(id) ?? 0 });
  if (chosen !== null) return [single(chosen)];
  const series = clustersBySize.slice(0, 12).map(({ id }) => single(id));
  if (summary.unassigned) series.push(single(UNASSIGNED));
  if (summary.clusterCount <= 12) return series;
  const rest = (row) => sum(row) - sum(series.map(({ count }) => count(row)));
  return [...series, { name: t("otherClusters"), colour: "#c3c9d2", count: rest }];
}

function breakdownCard({ column, labels, counts, other, is_trend: isTrend }) {
  const rows = labels.map((label, position) => [label || t("blank"), counts[position]]);
  if (other.length && !isTrend) rows.push([t("otherValues"), other]);
  const body = el("div");
  function show(chosen) {
    const series = seriesFor(chosen);
    const bars = rows.map(([label, row]) => {
      const parts = series.map(({ count }) => count(row));
      return { label, parts, shown: sum(parts), total: sum(row) };
    });
    put(
      body,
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
        grid(
          [column, ...series.map(({ name }) => name), t("total")],
          bars.map(({ label, parts, total }) => [
            label,
            [...parts, total].map((count) => el("td", {}, whole(count))),
          ]),
        ),
      ),
    );
  }
  show(null);
  return el(
    "div.card.breakdown",
    {},
    el("div.toolbar", {}, el("h3", {}, t(isTrend ? "trend" : "by", { column })), clusterSelect(show)),
    body,
  );
}

const segments = ({ label, parts, total }, series, full) =>
  parts.map(
    (count, position) =>
      count &&
      segment(
        series[position].colour,
        count / full,
        `${label} · ${series[position].name} · ${whole(count)} (${percent(count, total)})`,
      ),
  );

function valueChart(bars, series) {
  return el(
    "div.bars",
    {},
    bars.map((bar) => [
      el("bdi", { title: bar.label }, bar.label),
      el("div.stack", {}, segments(bar, series, bar.total)),
      el(
        "span.count",
        {},
        series.length > 1 ? whole(bar.total) : `${whole(bar.shown)} / ${whole(bar.total)}`,
      ),
    ]),
  );
}

function trendChart(bars, series) {
  const peak = Math.max(1, ...bars.map((bar) => bar.shown));
  const count = Math.min(4, bars.length);
  const named = Array.from({ length: count }, (_, n) => Math.floor(((n + 0.5) * bars.length) / count));
  return el(
    "div.trend",
    {},
    el("span.count.peak", {}, whole(peak)),
    bars.map((bar, position) =>
      el(
        "div.period",
        {},
        segments(bar, series, peak),
        named.includes(position) && el("time", {}, bar.label),
      ),
    ),
  );
}
