// The corrections that `wenju serve` offers. Each is one edit, which Undo takes back.
import { ask, labelled } from "./asking.js";
import { clusterOf, data, nameOf } from "./data.js";
import { el } from "./dom.js";
import { button, clusterOptions, say, select, showFault } from "./parts.js";
import { visit } from "./place.js";
import { source } from "./sources.js";
import { BLANK_VIEW, go, isFiltered, view } from "./store.js";
import { t } from "./strings.js";

const isEditable = () => source.isLive && view.inside === null;
const nameField = (value) =>
  labelled(t("name"), el("input.control", { type: "text", name: "name", value, required: true }));
const targetField = (options) => labelled(t("cluster"), select(options, null, { name: "target" }));
export let isEditing = false;

/** Sends an edit. It names the `revision` on show, so the server can refuse it if the result has changed. */
async function edit(change, nextView = () => ({})) {
  if (isEditing) return;
  isEditing = true;
  say(t("working"), "busy");
  try {
    const done = await source.edit(change);
    data.pile.isStale = true;
    await go({ picked: [], ...nextView(done) }, { replace: true });
    say(t(change.action === "undo" ? "undone" : done.moved ? "moved" : "saved", { count: done.moved }));
  } catch (error) {
    showFault(error);
  }
  isEditing = false;
}

/** A button that opens a dialog with `fields`, and sends the answer as an edit. */
function editButton(action, { title, fields, details, nextView }) {
  async function onclick() {
    const { revision } = data.pile;
    const answer = await ask(title, fields(), t(`${action}Confirm`));
    if (answer) await edit({ action, revision, ...details, ...answer }, nextView);
  }
  return button(t(action), onclick, { "data-key": action });
}

async function downloadWorkbook() {
  const patience = say(t("working"), "busy");
  try {
    const href = URL.createObjectURL(await source.workbook());
    el("a", { href, download: `${document.title}-clusters.xlsx` }).click();
    patience.remove();
  } catch (error) {
    showFault(error);
  }
}

export function pileActions() {
  if (!isEditable()) return null;
  const { lastEdit, revision } = data.pile;
  const onclick = () => edit({ action: "undo", revision });
  return [
    button(t("undo"), onclick, { id: "undo", disabled: !lastEdit, title: lastEdit }),
    button(t("workbook"), downloadWorkbook),
  ];
}

export function clusterActions(id) {
  if (!isEditable()) return null;
  const [name, details] = [nameOf(id), { cluster: id }];
  const others = clusterOptions(false).filter(([other]) => other !== id);
  const parts = () =>
    labelled(
      t("parts"),
      el("input.control", { type: "number", name: "k", value: 2, min: 2, required: true }),
    );
  const act = (action, fields, nextView) =>
    editButton(action, { title: t(`${action}Title`, { name }), fields, details, nextView });
  async function lookInside(kind) {
    await go({ ...BLANK_VIEW, language: view.language, theme: view.theme, inside: id, kind });
    scrollTo(0, 0);
    document.querySelector(".inside button")?.focus();
  }
  return el(
    "div.toolbar",
    {},
    act("rename", () => nameField(clusterOf(id).name)),
    others.length &&
      act(
        "merge",
        () => targetField(others),
        ({ target }) => ({ cluster: target }),
      ),
    act("split", parts),
    others.length && act("drop", () => el("p", {}, t("dropHint"))),
    button(t("subtopics"), () => lookInside("topics")),
    !data.pile.table && button(t("storiesInside"), () => lookInside("stories")),
  );
}

/** The buttons that move these documents or make a cluster of them. Without `ids`, all matches are meant. */
export function documentActions(ids, count) {
  if (!source.isLive) return null;
  const details = { ids };
  const showNew = ({ target }) => {
    visit("documents");
    return { ...BLANK_VIEW, language: view.language, theme: view.theme, cluster: target };
  };
  const suggestion =
    view.inside !== null && view.cluster !== null ? nameOf(view.cluster) : view.query.replaceAll('"', "");
  return [
    isEditable() &&
      editButton("move", {
        title: t("moveTitle", { count }),
        fields: () => targetField(clusterOptions(true)),
        details,
      }),
    editButton("create", {
      title: t("createTitle", { count }),
      fields: () => nameField(suggestion),
      details,
      nextView: showNew,
    }),
  ];
}

export function listActions() {
  const { length } = view.picked;
  if (!source.isLive || !(length || (isFiltered() && data.found.count))) return null;
  const count = length || data.found.count;
  return el(
    "div.toolbar.actions",
    {},
    el("span.count", {}, t(length ? "picked" : "allMatches", { count })),
    documentActions(length ? view.picked : null, count),
  );
}
