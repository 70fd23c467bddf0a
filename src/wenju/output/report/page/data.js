// The embedded data, and what the reader has chosen.
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const { summary, documents, texts, table, skipped, breakdowns } = embedded("data");
const STRINGS = { en: embedded("strings-en"), zh: embedded("strings-zh") };
const UNASSIGNED = -1;
const PALETTE = [
  "#3b7dd8",
  "#ee8434",
  "#2fa67a",
  "#dc4f63",
  "#9168d4",
  "#22a7c4",
  "#c9a21b",
  "#dd6fb5",
  "#7fa832",
  "#a8714e",
];
const GREY = "#8d96a3";

const everyDocument = documents.id.map((_, index) => index);
const clustersBySize = summary.clusters
  .map((cluster, position) =>
    Object.assign(cluster, { position, typical: documents.typical[position] ?? [] }),
  )
  .sort((a, b) => b.size - a.size);
const clusterById = new Map(clustersBySize.map((cluster) => [cluster.id, cluster]));
clustersBySize.forEach((cluster, rank) => {
  // Steps of the golden angle keep any run of hues apart.
  cluster.colour = PALETTE[rank] ?? `hsl(${(rank * 137.508) % 360} 58% ${[44, 62, 53][rank % 3]}%)`;
});

const state = { language: document.documentElement.lang, cluster: null, query: "", matches: everyDocument };
// What to redraw when the filter changes; the sections add themselves.
const filterListeners = [];

/** A string in the reader's language. A key that ends in ".table" is the wording for tables of numbers. */
function t(key, values = {}) {
  const strings = STRINGS[state.language];
  const pattern = (table && strings[`${key}.table`]) || strings[key];
  return pattern.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}

const colourOf = (id) => clusterById.get(id)?.colour ?? GREY;
const nameOf = (id) => (id === UNASSIGNED ? t("unassigned") : clusterById.get(id)?.name || `#${id}`);
const titleOf = (index) =>
  documents.title[index] || texts.text[index]?.trim().slice(0, 60) || documents.id[index];
const scoreName = () => t(summary.lowerIsBetter ? "distance" : "score");
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const whole = (number) => number.toLocaleString("en");
const percent = (part, total) => `${((100 * part) / (total || 1)).toFixed(1)}%`;
const fixed = (number) => (number == null ? "–" : number.toFixed(2));
const FINE = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const figure = (number) =>
  number == null ? "–" : Math.abs(number) < 1000 ? FINE.format(number) : whole(Math.round(number));

function extent(numbers) {
  const finite = numbers.filter(Number.isFinite);
  return finite.length ? [Math.min(...finite), Math.max(...finite)] : [0, 1];
}
