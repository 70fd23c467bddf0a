// Where the page's data comes from: the file itself, or `wenju serve`. Both have these methods.
//
//   pile()            the clusters and totals
//   breakdowns()      the clusters against other columns
//   columns()         the names of the columns that can be filtered by
//   dots()            the documents on the map, column by column
//   find(count)       what passes the view's filters: {count, byCluster, documents, lit}. `byCluster` counts
//                     matches in every cluster, chosen or not; `lit` says of each dot whether it passes
//   read(id)          one document with its whole text, or null
//   similar(id)       those like it, each with its `similarity` and the number of `copies` it stands for
//
// Only a source whose `isLive` is true has `revision`, `column`, `edit` and `workbook`.
import { byId, embedded } from "./dom.js";
import { fold, patternOf, phrasesOf } from "./matching.js";
import { view } from "./store.js";

export const UNASSIGNED = -1;

const documentAt = (columns, place) =>
  Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, column[place]]));

export const plottedColumns = (count) =>
  [0, 1].map((axis) => Math.max(0, Math.min(view.axes[axis] ?? axis, count - 1)));

/** Each dot's x and y: a table's chosen columns, or else the places on the map. */
export const coordinates = ({ x, y, values }) =>
  values[0]?.length
    ? plottedColumns(values[0].length).map((column) => values.map((row) => row[column]))
    : [x, y];

function fileSource() {
  const { documents, texts, breakdowns, ...pile } = embedded("data");
  const columns = { ...documents, text: texts.text, cut: texts.cut };
  const places = new Map();
  // Very long ids are shortened in the file, which can make two the same.
  for (const [place, id] of columns.id.entries()) {
    if (places.has(id)) columns.id[place] += place;
    places.set(columns.id[place], place);
  }
  const sign = pile.summary.lowerIsBetter ? 1 : -1;
  const isUnassigned = (place) => columns.cluster[place] === UNASSIGNED;
  const ranked = [...places.values()].sort(
    (a, b) => isUnassigned(a) - isUnassigned(b) || sign * (columns.score[a] - columns.score[b]),
  );
  const folded = [];

  function searched(place) {
    const { id, title = "", text = "" } = documentAt(columns, place);
    return pile.table ? id : text.includes(title) ? text : `${title} ¶ ${text}`;
  }

  function holds(place, phrase, pattern) {
    folded[place] ??= fold(searched(place));
    return folded[place].includes(phrase) && pattern.test(folded[place]);
  }

  function passing() {
    let found = ranked;
    if (view.box.length === 4) {
      const [[xs, ys], [left, right, low, high]] = [coordinates(columns), view.box];
      const within = (value, from, to) => Number.isFinite(value) && value >= from && value <= to;
      found = found.filter((place) => within(xs[place], left, right) && within(ys[place], low, high));
    }
    for (const phrase of phrasesOf(view.query)) {
      const pattern = patternOf(phrase);
      found = found.filter((place) => holds(place, phrase, pattern));
    }
    return found;
  }

  return {
    isLive: false,
    pile: async () => ({ ...pile, held: ranked.length, cutTexts: texts.cut.filter(Boolean).length }),
    breakdowns: async () => breakdowns,
    columns: async () => [],
    dots: async () => columns,
    async find(count) {
      const [byCluster, lit, found] = [new Map(), new Uint8Array(ranked.length), []];
      for (const place of passing()) {
        const cluster = columns.cluster[place];
        byCluster.set(cluster, (byCluster.get(cluster) ?? 0) + 1);
        lit[place] = view.cluster === null || cluster === view.cluster;
        if (lit[place]) found.push(place);
      }
      const listed = found.slice(0, count).map((place) => documentAt(columns, place));
      return { count: found.length, byCluster, documents: listed, lit };
    },
    read: async (id) => (places.has(id) ? documentAt(columns, places.get(id)) : null),
    async similar(id) {
      const match = ([place, similarity, copies]) => ({ ...documentAt(columns, place), similarity, copies });
      return (columns.similar[places.get(id)] ?? []).map(match);
    },
  };
}

function serverSource() {
  const documentsIn = (columns) => columns.id.map((_, place) => documentAt(columns, place));

  async function fetched(name, options) {
    const response = await fetch(name, options).catch(() => {
      throw new Error("the server has stopped: start wenju serve again, and open its new address");
    });
    if (!response.ok) throw new Error((await response.json()).error);
    return response;
  }

  /** Posts a request, together with the view's filters. */
  async function request(name, more = {}) {
    const { inside, kind, cluster, query, where, box, axes } = view;
    const body = JSON.stringify({ inside, kind, cluster, query, where, box, axes, ...more });
    return (
      await fetched(name, { method: "POST", headers: { "Content-Type": "application/json" }, body })
    ).json();
  }

  return {
    isLive: true,
    pile: () => request("pile"),
    breakdowns: () => request("breakdowns"),
    columns: () => request("columns"),
    dots: () => request("dots"),
    async find(count) {
      const found = await request("find", { count });
      return { ...found, byCluster: new Map(found.byCluster), documents: documentsIn(found.documents) };
    },
    async read(id) {
      const found = await request("read", { id });
      return found && documentAt(found, 0);
    },
    similar: async (id) => documentsIn(await request("similar", { id })),
    revision: () => request("revision"),
    column: (column) => request("column", { column }),
    edit: (change) => request("edit", change),
    workbook: async () => (await fetched("workbook.xlsx")).blob(),
  };
}

export const source = byId("data") ? fileSource() : serverSource();
