// Filters by column and date, and the list of the filters that are on.
import { ask, labelled } from "./asking.js";
import { data } from "./data.js";
import { el } from "./dom.js";
import { button, select, showFault } from "./parts.js";
import { source } from "./sources.js";
import { isFiltered, NO_FILTER, setFilter, view } from "./store.js";
import { t } from "./strings.js";

const COMPARISONS = [
  ["=", "="],
  ["!=", "≠"],
  ["<", "<"],
  ["<=", "≤"],
  [">", ">"],
  [">=", "≥"],
];

async function askForDates(column, { first, last }) {
  const field = (name, value) => labelled(t(name), el("input.control", { type: "date", name, value }));
  const answer = await ask(column, [field("from", first), field("to", last)]);
  return (
    answer &&
    [answer.from && `${column}>=${answer.from}`, answer.to && `${column}<=${answer.to}`].filter(Boolean)
  );
}

async function askForValue(column, { values }) {
  const answer = await ask(column, [
    labelled(t("comparison"), select([...COMPARISONS, ["~", t("contains")]], "=", { name: "comparison" })),
    labelled(
      t("value"),
      el("input.control", { type: "text", name: "value", list: "values", autofocus: true }),
    ),
    el(
      "datalist",
      { id: "values" },
      values.map((value) => el("option", { value })),
    ),
  ]);
  return answer && [column + answer.comparison + answer.value];
}

async function addCondition({ target }) {
  const column = target.value;
  target.value = "";
  try {
    const facts = await source.column(column);
    // In a condition, a name that holds a comparison sign must be quoted.
    const name = /[=<>~!≠≤≥＝＜＞～！]/.test(column) ? `"${column}"` : column;
    const conditions = await (facts.first ? askForDates(name, facts) : askForValue(name, facts));
    if (conditions) await setFilter({ where: [...new Set([...view.where, ...conditions])] });
  } catch (error) {
    showFault(error);
  }
}

export function columnFilter() {
  if (!data.columns?.length) return null;
  const options = [["", t("addFilter")], ...data.columns.map((name) => [name, name])];
  return select(options, "", { "aria-label": t("addFilter"), onchange: addCondition });
}

export function activeFilters() {
  const chip = (label, change) =>
    el(
      "button.chip",
      { title: t("removeFilter"), onclick: () => setFilter(change) },
      el("bdi", {}, label),
      "×",
    );
  return [
    view.query && chip(view.query, { query: "" }),
    view.where.map((condition) =>
      chip(condition, { where: view.where.filter((other) => other !== condition) }),
    ),
    view.box.length && chip(t("mapSelection"), { box: [] }),
    isFiltered() && button(t("clearFilters"), () => setFilter(NO_FILTER)),
  ];
}
