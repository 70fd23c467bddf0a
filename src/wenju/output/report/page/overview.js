// The clusters: all at a glance, a card for each, and a table's centres.
import { colourOf, data, isSample, keywordText, nameOf } from "./data.js";
import { el } from "./dom.js";
import { abridged, browse, clusterLink, grid, openDocument, paged, segment, tag } from "./parts.js";
import { UNASSIGNED } from "./sources.js";
import { view } from "./store.js";
import { digitsFor, figure, fixed, percent, t, whole } from "./strings.js";

// This many bars fill a laptop's screen: in one column beside the map, and in four without it.
const BARS_BESIDE_MAP = 20;
const BARS_ON_SCREEN = 80;
export const CARDS_AT_FIRST = 24; // This fills whole rows of two, three or four cards.

export const isNarrowed = () => Boolean(view.query.trim() || view.where.length || view.box.length);

export function pileSection() {
  const { unassigned, kind } = data.pile.summary;
  if (kind === "stories") return null;
  const entries = [...data.clusters, ...(unassigned ? [{ id: UNASSIGNED, size: unassigned }] : [])];
  const largest = Math.max(1, unassigned, data.clusters[0]?.size ?? 0);
  function bar({ id, size, isNew }) {
    const hits = isNarrowed() && !isSample() ? `${whole(data.found.byCluster.get(id) ?? 0)} / ` : "";
    return el(
      "li",
      {},
      el(
        "button.bar",
        {
          "aria-current": id === view.cluster && "true",
          onclick: () => browse({ cluster: id }),
          style: { "--colour": colourOf(id), "--share": `${(100 * size) / largest}%` },
        },
        el("bdi", {}, nameOf(id)),
        isNew && tag("new"),
        el("span.count", {}, hits + whole(size)),
      ),
    );
  }
  return paged(
    entries.length > BARS_BESIDE_MAP ? "ol.pile.wide" : "ol.pile",
    "bars",
    entries,
    BARS_ON_SCREEN,
    bar,
  );
}

export const keywordChips = (keywords) =>
  el(
    "p.chips",
    {},
    keywords.slice(0, 10).map((keyword) => el("bdi", {}, keywordText(keyword))),
  );

export const quoteList = (quotes) =>
  quotes.length &&
  el(
    "ul.quotes",
    {},
    quotes.map((quote) => el("li", { dir: "auto" }, quote)),
  );

export function cardsSection() {
  if (data.pile.summary.kind === "stories") return null;
  return paged("div.cards", "cards", data.clusters, CARDS_AT_FIRST, clusterCard);
}

function clusterCard({ id, size, keywords, quotes, cohesion, example, colour, isNew }) {
  const { total, lowerIsBetter } = data.pile.summary;
  return el(
    "article.card.cluster",
    { style: { "--colour": colour } },
    el("h3", {}, clusterLink(id), el("span.size", {}, whole(size))),
    el("div.stack.thin", {}, segment(colour, size / (data.clusters[0].size || 1))),
    el(
      "p.meta",
      {},
      isNew && tag("new"),
      el("span", {}, `#${id} · ${percent(size, total)}`),
      cohesion !== null &&
        el("span", {}, t(lowerIsBetter ? "meanDistance" : "cohesion", { value: fixed(cohesion) })),
    ),
    keywordChips(keywords),
    quoteList(quotes),
    example &&
      el(
        "button.link.example",
        { onclick: () => openDocument(example.id) },
        tag("typical"),
        el("bdi", {}, example.title || example.id),
      ),
  );
}

/** For each of a table's columns, the digits that tell its centres apart. */
export const centreDigits = ({ columns, centres }) =>
  columns.map((_, column) => digitsFor(centres.map((row) => row[column])));

export function profilesSection() {
  const { table } = data.pile;
  if (!table) return null;
  const digits = centreDigits(table);
  function cell(position, column) {
    const deviations = table.profiles[position][column];
    const background = `rgb(${deviations > 0 ? "238 132 52" : "59 125 216"} / ${Math.min(Math.abs(deviations) / 3.5, 0.6)})`;
    const attributes = { title: t("deviations", { value: fixed(deviations) }), style: { background } };
    return el("td", attributes, figure(table.centres[position][column], digits[column]));
  }
  const rows = data.clusters.map(({ id, position }) => [
    clusterLink(id),
    table.columns.map((_, column) => cell(position, column)),
  ]);
  return [
    abridged("columns", table.columns.length, table.columnCount),
    el("div.card", {}, grid([t("cluster"), ...table.columns], rows)),
  ];
}
