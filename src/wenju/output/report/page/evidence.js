// The scores behind the chosen number of clusters.
import { data } from "./data.js";
import { el, svg } from "./dom.js";
import { statistic } from "./parts.js";
import { makeAxis } from "./plot.js";
import { exact, figure, t, ticks } from "./strings.js";

const LABEL_GAP = 0.06; // Labels keep this share of the chart's width apart.

export function evidenceSection() {
  const { evidence, clusterCount } = data.pile.summary;
  if (!evidence) return null;
  const { chosen, coarser, finer } = evidence;
  const scores = evidence.scores.filter(([, score]) => score !== null).sort((a, b) => a[0] - b[0]);
  const counts =
    clusterCount === chosen ? { chosen: [chosen] } : { now: [clusterCount], chosenAtFirst: [chosen] };
  const figures = Object.entries({ ...counts, coarser, finer }).map(
    ([key, ks]) => ks.length && statistic(t(key), ks.join(", ")),
  );
  return el(
    "div.card",
    {},
    el("div.statistics", {}, figures),
    scores.length > 1 && [
      el("p.notice", {}, t("score")),
      scoreCurve(scores, chosen, [...coarser, ...finer]),
      el("p.notice.axis-name", {}, t("evidence")),
    ],
  );
}

function scoreCurve(scores, chosen, alsoGood) {
  // The numbers tried grow by ratios, so the axis is logarithmic.
  const across = makeAxis(
    scores.map(([k]) => Math.log(k)),
    false,
  );
  const up = makeAxis(
    scores.map(([, score]) => score),
    true,
  );
  const height = (fraction) => `${4 + 84 * fraction}%`;
  const points = scores.map(([k, score], place) => {
    // The rank sets a point's size, and which labels get room first.
    const rank = k === chosen ? 0 : alsoGood.includes(k) ? 1 : 2;
    return {
      k,
      score,
      rank,
      along: across.at[place],
      x: `${8 + 92 * across.at[place]}%`,
      y: height(up.at[place]),
    };
  });
  const named = [];
  for (const point of points.toSorted((a, b) => a.rank - b.rank)) {
    if (named.every((other) => Math.abs(other.along - point.along) > LABEL_GAP)) named.push(point);
  }
  const level = (value) => {
    const y = height(up.fraction(value));
    return [
      svg("line", { class: "rule", x1: 0, x2: "100%", y1: y, y2: y }),
      svg("text", { class: "level", x: 0, y, dy: -3 }, exact(value)),
    ];
  };
  const mark = ({ k, score, rank, x, y }) =>
    svg(
      "circle",
      { class: ["chosen", "good", "tried"][rank], cx: x, cy: y, r: [7, 5, 3][rank] },
      svg("title", {}, `${k}: ${figure(score)}`),
    );
  return svg(
    "svg",
    { class: "curve", role: "img", "aria-label": t("evidenceHint") },
    ticks(up.low, up.high, 5).map(level),
    named.map(({ k, x, y }) => [
      svg("line", { class: "rule", x1: x, x2: x, y1: y, y2: "90%" }),
      svg("text", { x, y: "98%" }, String(k)),
    ]),
    points
      .slice(1)
      .map(({ x, y }, before) => svg("line", { x1: points[before].x, y1: points[before].y, x2: x, y2: y })),
    points.map(mark),
  );
}
