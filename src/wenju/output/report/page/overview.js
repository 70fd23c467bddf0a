// The headline figures, the clusters by size, and a table's centre profiles.
function headline() {
  const shown = everyDocument.length;
  const cut = sum(texts.cut);
  return [
    el(
      "div.statistics",
      {},
      statistic(t("documents"), whole(summary.total)),
      statistic(t("clusters"), whole(summary.clusterCount)),
      summary.unassigned && statistic(t("unassigned"), whole(summary.unassigned)),
      skipped.count && statistic(t("skipped"), whole(skipped.count)),
    ),
    el(
      "div.stack.ribbon",
      {},
      clustersBySize
        .slice(0, 100)
        .map(({ id, size }) =>
          segment(colourOf(id), size / summary.total, `${nameOf(id)} · ${percent(size, summary.total)}`),
        ),
    ),
    summary.evidence?.has_structure === false && el("p.notice.warning", {}, t("noStructure")),
    shown < summary.total && el("p.notice", {}, t("sampled", { shown, total: summary.total })),
    cut && el("p.notice", {}, t("textsCut", { count: cut, limit: texts.limit })),
    abridged("clusters", clustersBySize.length, summary.clusterCount),
  ];
}

const segment = (colour, share, title) =>
  el("span", { title, style: { background: colour, "flex-basis": `${100 * share}%` } });

function overviewSection() {
  return paged(el("div.cards"), clustersBySize, 24, clusterCard);
}

function clusterCard({ id, size, keywords, cohesion, typical, colour, isNew, texts, sites, dates }) {
  return el(
    "article.card.cluster",
    { style: { "--colour": colour } },
    el("h3", {}, clusterLink(id), el("span.size", {}, whole(size))),
    el("div.stack.thin", {}, segment(colour, size / (clustersBySize[0].size || 1), whole(size))),
    el(
      "p.meta",
      {},
      isNew && el("span.tag.new", {}, t("newCluster")),
      el("span", {}, `#${id} · ${percent(size, summary.total)}`),
      texts && el("span", {}, t("storyTexts", { count: texts })),
      sites && el("span", {}, t("storySites", { count: sites })),
      dates?.length && el("span", {}, dates.join(" – ")),
      cohesion != null &&
        el("span", {}, t(summary.lowerIsBetter ? "meanDistance" : "cohesion", { value: fixed(cohesion) })),
    ),
    el(
      "p.chips",
      {},
      keywords.slice(0, 10).map((keyword) => el("bdi", {}, keyword)),
    ),
    typical.length &&
      el(
        "button.link.example",
        { onclick: () => openDocument(typical[0]) },
        el("span.tag", {}, t("typical")),
        el("bdi", {}, titleOf(typical[0])),
      ),
  );
}

function profilesSection() {
  if (!table) return null;
  const cell = (centre, deviations) =>
    el(
      "td",
      {
        title: t("deviations", { value: fixed(deviations) }),
        style: {
          background: `rgb(${deviations > 0 ? "238 132 52" : "59 125 216"} / ${Math.min(Math.abs(deviations) / 3.5, 0.6)})`,
        },
      },
      figure(centre),
    );
  const rows = clustersBySize.map(({ id, position }) => [
    clusterLink(id),
    table.centres[position].map((centre, column) => cell(centre, table.profiles[position][column])),
  ]);
  return [
    abridged("columns", table.columns.length, table.columnCount),
    el("div.card", {}, grid([t("cluster"), ...table.columns], rows)),
  ];
}
