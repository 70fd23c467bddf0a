// The ranked, searchable list of documents.
const typicalDocuments = new Set(clustersBySize.flatMap((cluster) => cluster.typical));

function browseCluster(id) {
  reader.close();
  setFilter({ cluster: id, query: "" });
  document.getElementById("documents").scrollIntoView();
}

function ranked(indexes) {
  const sign = summary.lowerIsBetter ? 1 : -1;
  const isUnassigned = (index) => documents.cluster[index] === UNASSIGNED;
  const badness = (index) =>
    documents.score[index] == null ? Number.MAX_VALUE : sign * documents.score[index];
  return [...indexes].sort((a, b) => isUnassigned(a) - isUnassigned(b) || badness(a) - badness(b));
}

const valuesLine = (index) =>
  table.columns
    .slice(0, 8)
    .map((name, column) => `${name} ${figure(table.values[index][column])}`)
    .join(" · ");

function documentItem(index, score, scoreLabel) {
  const pattern = highlightPattern(index);
  return el(
    "li",
    {},
    el(
      "button.document",
      { onclick: () => openDocument(index) },
      el("span.title", { dir: "auto" }, highlighted(titleOf(index), pattern)),
      el("span.score", { title: scoreLabel }, fixed(score)),
      el(
        "span.snippet",
        { dir: "auto" },
        table ? valuesLine(index) : highlighted(snippet(index, pattern), pattern),
      ),
      el(
        "span.meta",
        {},
        clusterLabel(documents.cluster[index]),
        typicalDocuments.has(index) && el("span.tag", {}, t("typical")),
        documents.note[index] && el("bdi", {}, documents.note[index]),
      ),
    ),
  );
}

function documentsSection() {
  const select = clusterSelect((cluster) => setFilter({ cluster }));
  const search = el("input.control", {
    type: "search",
    placeholder: t("search"),
    "aria-label": t("search"),
    oninput: (event) => event.isComposing || setFilter({ query: search.value }),
    oncompositionend: () => setFilter({ query: search.value }),
  });
  const count = el("span.count", { role: "status" });
  const results = el("div.card.results");
  filterListeners.push(() => {
    select.value = state.cluster ?? "";
    if (search.value !== state.query) search.value = state.query;
    count.textContent = t("found", { count: state.matches.length });
    put(
      results,
      state.matches.length
        ? paged(el("ol.documents"), ranked(state.matches), 8, (index) =>
            documentItem(index, documents.score[index], scoreName()),
          )
        : el("p.empty", {}, t("nothingFound")),
    );
  });
  return [el("div.toolbar", {}, select, search, count), results];
}
