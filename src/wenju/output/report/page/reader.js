// One document, in a panel over the page.
import { clusterOf, data, isSample, scoreName, titleOf } from "./data.js";
import { documentButton } from "./documents.js";
import { byId, el, put } from "./dom.js";
import { documentActions } from "./editing.js";
import { highlighted, unwrapped } from "./highlighting.js";
import { centreDigits } from "./overview.js";
import { button, clusterLink, grid, iconButton } from "./parts.js";
import { source, UNASSIGNED } from "./sources.js";
import { go } from "./store.js";
import { exact, figure, fixed, t, translated } from "./strings.js";

const CHARACTERS_AT_ONCE = 100_000; // More than this makes the browser stall.
const reader = byId("reader");
const closeReader = () => go({ document: "" });
let openerKey;

export function startReader() {
  let [wasPressedOutside, hadFirstClick] = [false, false];
  reader.addEventListener("pointerdown", (event) => {
    wasPressedOutside = event.target === reader;
  });
  reader.addEventListener("pointerup", (event) => {
    wasPressedOutside &&= event.target === reader;
  });
  reader.addEventListener("click", (event) => event.target === reader && wasPressedOutside && closeReader());
  reader.addEventListener("cancel", (event) => {
    event.preventDefault();
    closeReader();
  });
  // Ignore the second click of a double click, which would land on whatever the first one opened.
  function dropSecondClick(event) {
    if (event.detail < 2) hadFirstClick = Boolean(event.target.closest(".document, .example, canvas"));
    else if (hadFirstClick) event.stopPropagation();
  }
  addEventListener("click", dropSecondClick, true);
}

export function drawReader() {
  if (!data.opened) {
    if (!reader.open) return;
    reader.close();
    // The list may have been drawn again since its button opened the reader.
    const keyed = [...document.querySelectorAll("main [data-key]")];
    keyed.find((node) => node.dataset.key === openerKey)?.focus({ preventScroll: true });
    return;
  }
  const item = data.opened;
  // With the focus on the heading, Space and the arrows scroll.
  const heading = el("h2", { id: "reader-title", dir: "auto", tabindex: -1 }, titleOf(item));
  put(
    reader,
    el(
      "div.sheet",
      {},
      el(
        "div.sheet-top",
        {},
        heading,
        iconButton("←", t("back"), () => history.back()),
        iconButton("×", t("close"), closeReader),
      ),
      documentFacts(item),
      el("div.toolbar", {}, documentActions([item.id], 1)),
      data.pile.table && rowValues(item),
      item.text && textFrom(unwrapped(item.text), item.cluster),
      item.cut && el("p.notice.warning", {}, t("textCut"), " ", el("code", {}, "wenju serve DIR")),
      !data.pile.table && similarDocuments(item.id),
    ),
  );
  if (!reader.open) {
    openerKey = document.activeElement.dataset.key;
    reader.showModal();
  }
  heading.focus();
  if (reader.dataset.id !== item.id) reader.scrollTop = 0;
  reader.dataset.id = item.id;
}

/** The list of similar documents. It is filled in when they arrive, so the text shows at once. */
function similarDocuments(id) {
  const place = el("div", {}, el("p.notice", {}, t("working")));
  const list = (matches) =>
    el(
      "ol.documents",
      {},
      matches.map((match) => el("li", {}, documentButton(match))),
    );
  source.similar(id).then(
    (matches) => put(place, matches.length ? list(matches) : el("p.notice", {}, t("nothingSimilar"))),
    (error) => put(place, el("p.notice", {}, translated(error.message))),
  );
  return [el("h3", {}, t("similar")), place, isSample() && el("p.notice", {}, t("similarInSample"))];
}

function textFrom(rest, cluster) {
  const paragraph = el(
    "p.text",
    { dir: "auto", tabindex: -1 },
    highlighted(rest.slice(0, CHARACTERS_AT_ONCE), cluster),
  );
  function readOn({ target }) {
    const next = textFrom(rest.slice(CHARACTERS_AT_ONCE), cluster);
    target.replaceWith(...next);
    next[0].focus({ preventScroll: true });
  }
  return rest.length > CHARACTERS_AT_ONCE ? [paragraph, button(t("readOn"), readOn)] : [paragraph];
}

function documentFacts({ id, cluster, score, note, runner_up: runnerUp = UNASSIGNED, fields = [] }) {
  const facts = [
    [t("cluster"), clusterLink(cluster)],
    [scoreName(), fixed(score)],
    [t("runnerUp"), runnerUp !== UNASSIGNED && clusterLink(runnerUp)],
    [t("note"), note && translated(note)],
    [t("id"), id],
    ...fields,
  ];
  return el(
    "dl",
    {},
    facts.map(([name, value]) => value && [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function rowValues({ cluster, values }) {
  const { table } = data.pile;
  const [centre, digits] = [table.centres[clusterOf(cluster)?.position], centreDigits(table)];
  const row = (name, column) => [
    name,
    el("td", {}, exact(values[column])),
    el("td", {}, figure(centre?.[column], digits[column])),
  ];
  return grid([t("columns"), t("value"), t("centre")], table.columns.map(row));
}
