// The scores behind the chosen number of clusters.
function evidenceSection() {
  if (!summary.evidence) return null;
  const { chosen, coarser, finer } = summary.evidence;
  const scores = summary.evidence.scores.filter(([, score]) => score != null).sort((a, b) => a[0] - b[0]);
  return el(
    "div.card",
    {},
    el(
      "div.statistics",
      {},
      [
        ["chosen", [chosen]],
        ["coarser", coarser],
        ["finer", finer],
      ].map(([key, ks]) => ks.length && statistic(t(key), ks.join(", "))),
    ),
    scores.length > 1 && scoreCurve(scores, chosen, [...coarser, ...finer]),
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
  const x = (position) => `${100 * across.at[position]}%`;
  const y = (position) => `${10 + 78 * up.at[position]}%`;
  const rank = (position) =>
    scores[position][0] === chosen ? 0 : alsoGood.includes(scores[position][0]) ? 1 : 2;
  const labelled = [];
  for (const position of [...scores.keys()].sort((a, b) => rank(a) - rank(b))) {
    if (labelled.every((other) => Math.abs(across.at[other] - across.at[position]) > 0.06))
      labelled.push(position);
  }
  return svg(
    "svg",
    { class: "curve", role: "img", "aria-label": t("evidenceHint") },
    labelled.map((position) => [
      svg("line", { class: "drop", x1: x(position), x2: x(position), y1: y(position), y2: "90%" }),
      svg("text", { x: x(position), y: "98%" }, String(scores[position][0])),
      rank(position) < 2 &&
        svg("text", { x: x(position), y: y(position), dy: -13 }, figure(scores[position][1])),
    ]),
    scores
      .slice(1)
      .map((_, from) => svg("line", { x1: x(from), y1: y(from), x2: x(from + 1), y2: y(from + 1) })),
    scores.map(([k, score], position) =>
      svg(
        "circle",
        {
          class: ["chosen", "good", "tried"][rank(position)],
          cx: x(position),
          cy: y(position),
          r: [7, 5, 3][rank(position)],
        },
        svg("title", {}, `${k}: ${figure(score)}`),
      ),
    ),
  );
}
