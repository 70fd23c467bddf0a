// The headline figures, the switches and the search field.
import { data, isSample } from "./data.js";
import { byId, el } from "./dom.js";
import { pileActions } from "./editing.js";
import { abridged, button, statistic } from "./parts.js";
import { visit } from "./place.js";
import { BLANK_VIEW, go, setFilter, view } from "./store.js";
import { language, t, whole } from "./strings.js";

const TYPING_MILLISECONDS = 200; // A search starts once typing has paused for this long.
export const prefersDark = matchMedia("(prefers-color-scheme: dark)");
export const isDark = () => (view.theme ? view.theme === "dark" : prefersDark.matches);

export function switches() {
  const choose = (change) => () => go(change, { replace: true });
  return [
    pileActions(),
    button(t("otherLanguage"), choose({ language: language() === "zh" ? "en" : "zh" }), { id: "language" }),
    button(t(isDark() ? "light" : "dark"), choose({ theme: isDark() ? "light" : "dark" }), { id: "theme" }),
  ];
}

export function headline() {
  const { summary, skipped, held, parent } = data.pile;
  const leave = () => go({ ...BLANK_VIEW, language: view.language, theme: view.theme, cluster: view.inside });
  return [
    el(
      "div.statistics",
      {},
      statistic(t("documents"), whole(summary.total)),
      statistic(t("clusters"), whole(summary.clusterCount)),
      summary.unassigned > summary.waiting &&
        statistic(t("unassigned"), whole(summary.unassigned - summary.waiting)),
      summary.waiting && statistic(t("waiting"), whole(summary.waiting)),
      skipped.count && statistic(t("skipped"), whole(skipped.count)),
    ),
    parent && el("p.notice.inside", {}, button(t("leave"), leave), t("inside", { name: parent })),
    summary.evidence?.has_structure === false && el("p.notice.warning", {}, t("noStructure")),
    isSample() && el("p.notice", {}, t("sampled", { shown: held, total: summary.total })),
    abridged("clusters", data.clusters.length, summary.clusterCount),
  ];
}

let searchedQuery = "";

/** Shows a query that came from elsewhere, such as Back, but leaves alone what is being typed. */
export function drawSearchField() {
  const field = Object.assign(byId("search"), { placeholder: t("search"), ariaLabel: t("search") });
  if (view.query !== searchedQuery) field.value = view.query;
  searchedQuery = view.query;
}

/** The field is made once, so that drawing the page never disturbs typing. */
export function startSearchField() {
  const field = byId("search");
  let timer;
  async function search() {
    clearTimeout(timer);
    searchedQuery = field.value;
    // Refining a query replaces its entry in the history, so that Back leaves the search in one step.
    await setFilter({ query: field.value }, { replace: Boolean(view.query && field.value) });
    if (field.value) byId("documents").scrollIntoView();
  }
  function searchAtRest(event) {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(search, TYPING_MILLISECONDS);
  }
  field.addEventListener("input", searchAtRest);
  field.addEventListener("compositionend", searchAtRest);
  field.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    await search();
    visit("documents");
  });
}
