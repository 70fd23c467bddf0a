// The ranked list of the documents that pass the filters.
import { clusterOf, data, isSample, scoreName, titleOf } from "./data.js";
import { el } from "./dom.js";
import { clusterActions, listActions } from "./editing.js";
import { activeFilters, columnFilter } from "./filters.js";
import { highlighted, snippet } from "./highlighting.js";
import { isNarrowed, keywordChips, quoteList } from "./overview.js";
import { clusterFilter, clusterLabel, moreButton, openDocument, tag } from "./parts.js";
import { source, UNASSIGNED } from "./sources.js";
import { go, setFilter, view } from "./store.js";
import { exact, fixed, t, translated, whole } from "./strings.js";

export const DOCUMENTS_AT_FIRST = 10;
const CLUSTERS_WITH_HITS = 30;

const valuesLine = (values) =>
  data.pile.table.columns
    .slice(0, 8)
    .map((name, column) => `${name} ${exact(values[column])}`)
    .join(" · ");

/** A document in a list. Among similar ones, it also has a `similarity` and a number of `copies`. */
export function documentButton(item) {
  const { id, cluster, similarity } = item;
  return el(
    "button.document",
    { "data-key": `open ${id}`, onclick: () => openDocument(id) },
    el("span.title", { dir: "auto" }, highlighted(titleOf(item), cluster)),
    el("span.score", { title: similarity ? t("similarity") : scoreName() }, fixed(similarity ?? item.score)),
    el(
      "span.snippet",
      { dir: "auto" },
      data.pile.table ? valuesLine(item.values) : highlighted(snippet(item), cluster),
    ),
    el(
      "span.meta",
      {},
      clusterLabel(cluster),
      item.typical && tag("typical"),
      item.cut && tag("cut"),
      item.copies && tag("copies", { count: item.copies }),
      item.note && el("bdi", {}, translated(item.note)),
    ),
  );
}

function tickBox(item) {
  const others = view.picked.filter((id) => id !== item.id);
  return el("input", {
    type: "checkbox",
    "data-key": `pick ${item.id}`,
    "aria-label": t("pick", { title: titleOf(item) }),
    checked: view.picked.includes(item.id),
    onchange: ({ target }) =>
      go({ picked: target.checked ? [...others, item.id] : others }, { replace: true }),
  });
}

/** The number of matches, with a warning if it covers only a sample or only the start of some texts. */
function countLine() {
  const { held, cutTexts, summary, drawn } = data.pile;
  const { count } = data.found;
  const total =
    view.cluster === UNASSIGNED ? summary.unassigned : (clusterOf(view.cluster)?.size ?? summary.total);
  const isPartlySearched = cutTexts && view.query.trim();
  let line = t("found", { count });
  if (isSample())
    line = t(isNarrowed() ? "foundInSample" : "listedOfAll", {
      count,
      held,
      total: isNarrowed() ? summary.total : total,
    });
  return el(
    "p.found",
    { role: "status" },
    el("strong", {}, line),
    isPartlySearched && el("span", {}, t("cutSearched", { count: cutTexts })),
    (isSample() || isPartlySearched) && el("span", {}, t("useServe"), " ", el("code", {}, "wenju serve DIR")),
    view.box.length &&
      !data.pile.table &&
      drawn < summary.total &&
      el("span", {}, t("onlyDrawn", { count: drawn })),
  );
}

function hitsByCluster() {
  const hits = [...data.found.byCluster].sort((a, b) => b[1] - a[1]).slice(0, CLUSTERS_WITH_HITS);
  const chip = ([id, count]) =>
    el(
      "button.chip",
      {
        "data-key": `hits ${id}`,
        "aria-pressed": String(id === view.cluster),
        onclick: () => setFilter({ cluster: id === view.cluster ? null : id }),
      },
      clusterLabel(id),
      el("span.count", {}, whole(count)),
    );
  return hits.length && el("div.chips.hits", { role: "group", "aria-label": t("hits") }, hits.map(chip));
}

function chosenCluster({ id, colour, keywords, quotes }) {
  const facts = [el("h3", {}, clusterLabel(id)), keywordChips(keywords), quoteList(quotes)];
  return el("div.card.cluster.current", { style: { "--colour": colour } }, facts, clusterActions(id));
}

export function documentsSection() {
  const { count, documents } = data.found;
  const items = documents.map((item) => el("li", {}, source.isLive && tickBox(item), documentButton(item)));
  return [
    el("div.toolbar", {}, clusterFilter(), columnFilter(), activeFilters()),
    clusterOf(view.cluster) && chosenCluster(clusterOf(view.cluster)),
    isNarrowed() && hitsByCluster(),
    el(
      "div.card.results",
      {},
      el("div.toolbar", {}, countLine(), listActions()),
      count
        ? el("ol.documents", { id: "list-documents" }, items)
        : el("p.empty", {}, t(isSample() ? "nothingInSample" : "nothingFound")),
      moreButton("documents", documents.length, count),
    ),
  ];
}
