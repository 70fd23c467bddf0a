// The small components that the sections share.
import { colourOf, data, nameOf } from "./data.js";
import { byId, el } from "./dom.js";
import { visit } from "./place.js";
import { UNASSIGNED } from "./sources.js";
import { go, setFilter, view } from "./store.js";
import { t, translated } from "./strings.js";

export async function browse(filter) {
  await setFilter({ ...filter, document: "" });
  visit("documents");
}

export const openDocument = (id) => go({ document: id });

export const dot = (colour) => el("span.dot", { style: { background: colour } });
export const clusterLabel = (id) => el("span.label", {}, dot(colourOf(id)), el("bdi", {}, nameOf(id)));
export const clusterLink = (id) =>
  el("button.link", { onclick: () => browse({ cluster: id }) }, clusterLabel(id));
export const button = (label, onclick, attributes = {}) =>
  el("button.control", { type: "button", onclick, ...attributes }, label);
export const iconButton = (icon, label, onclick) =>
  button(icon, onclick, { title: label, "aria-label": label });
export const statistic = (label, value) =>
  el("div.statistic", {}, el("strong", {}, value), el("span", {}, label));
export const tag = (key, values) => el(`span.tag.${key}`, {}, t(key, values));
export const segment = (colour, share, title = false) =>
  el("span", { title, style: { background: colour, "flex-basis": `${100 * share}%` } });

export const abridged = (what, shown, total) =>
  shown < total && el("p.notice", {}, t("abridged", { what: t(what), shown, total }));

/** Lengthens the list that the view's `field` counts, and moves the focus to the first new item. */
export function moreButton(field, shown, total) {
  async function onclick() {
    await go({ [field]: Math.min(2 * shown, shown + 200) }, { replace: true });
    const item = byId(`list-${field}`).children[shown];
    (item?.querySelector("button") ?? item)?.focus();
  }
  return shown < total && el("button.control.more", { onclick }, t("more", { count: total - shown }));
}

/** A list that builds its items a page at a time, so that thousands cost nothing until they are asked for. */
export function paged(selector, field, items, pageSize, build) {
  const shown = Math.max(view[field], pageSize);
  return [
    el(selector, { id: `list-${field}` }, items.slice(0, shown).map(build)),
    moreButton(field, shown, items.length),
  ];
}

/** A table whose rows are a name and its cells. On a phone, each cell gets a line with its heading. */
export function grid(header, rows) {
  const headings = header.map((name) => el("th", { scope: "col" }, name));
  const lines = rows.map(([name, ...rest]) => {
    const cells = rest.flat();
    for (const [column, cell] of cells.entries()) cell.dataset.heading = header[column + 1];
    return el("tr", {}, el("th", { scope: "row" }, name), cells);
  });
  const table = el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, lines));
  return el("div.scroller", { tabindex: 0 }, table);
}

/** A drop-down list. Each of the `options` is [value, label]. */
export const select = (options, chosen, attributes) =>
  el(
    "select.control",
    attributes,
    options.map(([value, label]) => el("option", { value, selected: value === chosen }, label)),
  );

export const clusterOptions = (withUnassigned) =>
  [...data.clusters.map(({ id }) => id), ...(withUnassigned ? [UNASSIGNED] : [])].map((id) => [
    id,
    nameOf(id),
  ]);

export const clusterFilter = () =>
  select([["", t("allClusters")], ...clusterOptions(data.pile.summary.unassigned)], view.cluster, {
    "aria-label": t("cluster"),
    onchange: ({ target }) => setFilter({ cluster: target.value === "" ? null : Number(target.value) }),
  });

/** A line at the foot of the window. A fault stays until it is closed. */
export function say(message, kind = "done") {
  const toast = byId("toast");
  const line = el(
    `p.${kind}`,
    {},
    message,
    kind === "fault" && iconButton("×", t("close"), () => line.remove()),
  );
  toast.replaceChildren(line);
  // Showing the popover again lifts it above any open dialog.
  toast.togglePopover(false);
  toast.togglePopover(true);
  if (kind === "done") setTimeout(() => line.remove(), 4000);
  return line;
}

export const showFault = (error) => say(translated(error.message), "fault");
