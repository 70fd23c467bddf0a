// Building blocks. Users' text only ever becomes text nodes and attribute values, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((entry) => node.style.setProperty(...entry));
    else if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return put(node, children);
}

function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

/** `el("p.hint", {title: "…"}, children)`. Children that are false or empty are left out. */
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, attributes, children);
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const dot = (colour) => el("span.dot", { style: { background: colour } });
const clusterLabel = (id) => el("span.label", {}, dot(colourOf(id)), el("bdi", {}, nameOf(id)));
const clusterLink = (id) => el("button.link", { onclick: () => browseCluster(id) }, clusterLabel(id));
const iconButton = (icon, label, onclick) =>
  el("button.control", { title: label, "aria-label": label, onclick }, icon);
const statistic = (label, value) => el("div.statistic", {}, el("strong", {}, value), el("span", {}, label));

const abridged = (what, shown, total) =>
  shown < total && el("p.notice", {}, t("abridged", { what: t(what), shown, total }));

/** A list that builds its items a page at a time, so that thousands cost nothing until they are asked for. */
function paged(list, items, pageSize, build) {
  const more = el("button.control.more", { onclick: addPage });
  function addPage() {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + Math.max(pageSize, shown)).map(build));
    more.hidden = list.children.length === items.length;
    more.textContent = t("more", { count: items.length - list.children.length });
  }
  addPage();
  return [list, more];
}

function grid(header, rows) {
  return el(
    "div.scroller",
    { tabindex: 0 },
    el(
      "table",
      {},
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          header.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el(
        "tbody",
        {},
        rows.map(([name, ...cells]) => el("tr", {}, el("th", { scope: "row" }, name), cells)),
      ),
    ),
  );
}

function clusterSelect(onchange) {
  const ids = [...clusterById.keys(), ...(summary.unassigned ? [UNASSIGNED] : [])];
  return el(
    "select.control",
    {
      "aria-label": t("cluster"),
      onchange: ({ target }) => onchange(target.value === "" ? null : Number(target.value)),
    },
    el("option", { value: "" }, t("allClusters")),
    ids.map((id) => el("option", { value: id }, nameOf(id))),
  );
}
