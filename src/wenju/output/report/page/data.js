// The source's latest answers, which the sections draw. The "pile" is the clusters and their totals.
import { source, UNASSIGNED } from "./sources.js";
import { t, translated, useWording } from "./strings.js";

const PALETTE = `#3b7dd8 #ee8434 #2fa67a #dc4f63 #9168d4 #22c0dc #e0bd1c #f08ccb #8cc63f #96603a
  #4b45c6 #b0268f #0f7480 #7d7f1a #a3b8ff #ffb48f #7fe0b8 #a82a1f #d3a6f5 #1f7a2e`.split(/\s+/);
export const GREY = "#8d96a3";

// `dots`, `breakdowns` and `columns` come after the rest, and are null until then.
export const data = {
  pile: null,
  clusters: [],
  found: null,
  opened: null,
  dots: null,
  breakdowns: null,
  columns: null,
};
let clusterById = new Map();

export function setPile(pile) {
  const { clusters, kind } = pile.summary;
  // A cluster's colour follows from its id, so an edit does not change the colours of the others.
  const spare = PALETTE.filter((_, id) => !clusters.some((cluster) => cluster.id === id));
  for (const [position, cluster] of clusters.entries()) {
    // Steps of the golden angle keep any run of hues apart.
    const computed = `hsl(${(cluster.id * 137.508) % 360} 58% ${[36, 68, 52][cluster.id % 3]}%)`;
    Object.assign(cluster, { position, colour: PALETTE[cluster.id] ?? spare.shift() ?? computed });
  }
  clusterById = new Map(clusters.map((cluster) => [cluster.id, cluster]));
  Object.assign(data, { pile, clusters: clusters.toSorted((a, b) => b.size - a.size) });
  useWording(kind);
}

export const clusterOf = (id) => clusterById.get(id);
export const colourOf = (id) => clusterOf(id)?.colour ?? GREY;
export const isSample = () => !source.isLive && data.pile.held < data.pile.summary.total;
export const scoreName = () => t(data.pile.summary.lowerIsBetter ? "distance" : "score");
export const titleOf = ({ title, text, id }) => title || text?.trim().slice(0, 80) || id;

/** A table's keywords are traits, such as "points high", which the library words in English. */
export function keywordText(keyword) {
  if (!data.pile.table) return keyword;
  const [, column, level] = keyword.match(/^(.*) (high|low)$/s) ?? [];
  return level ? t(level, { column }) : translated(keyword);
}

export function nameOf(id) {
  const cluster = clusterOf(id);
  if (!cluster) return id === UNASSIGNED ? t("unassigned") : `#${id}`;
  if (!data.pile.table || cluster.isNamed) return cluster.name;
  return cluster.keywords.reduce(
    (name, trait) => name.replace(trait, () => keywordText(trait)),
    cluster.name,
  );
}
