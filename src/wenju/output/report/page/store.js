// The view: all that the reader has chosen. It lives in the address, so Back, reload and links keep it.

// How each kind of field is read from its entries in the address.
const text = (entries) => entries[0] ?? "";
const texts = (entries) => entries;
const numbers = (entries) => entries.map(Number).filter(Number.isFinite);
const integer = (entries) => numbers(entries).find(Number.isSafeInteger) ?? null;

const FIELDS = {
  inside: integer, // the cluster that is being looked into
  kind: text, // what to find inside it: "topics" or "stories"
  cluster: integer,
  query: text,
  where: texts, // conditions on columns, as for --where
  box: numbers, // the part of the map that is selected: x from, x to, y from, y to
  axes: numbers, // a table's two plotted columns
  zoom: numbers,
  picked: texts, // the ids of the ticked documents
  document: text, // the id of the open document
  documents: integer, // how many items each list shows
  bars: integer,
  cards: integer,
  skips: integer,
  language: text,
  theme: text,
};

function parse(hash) {
  const entries = new URLSearchParams(hash.slice(1));
  return Object.fromEntries(Object.entries(FIELDS).map(([name, read]) => [name, read(entries.getAll(name))]));
}

function addressOf(values) {
  const entries = Object.entries(values).flatMap(([name, value]) =>
    [value].flat().flatMap((entry) => (entry === null || entry === "" ? [] : [[name, entry]])),
  );
  return `#${new URLSearchParams(entries)}`;
}

export const BLANK_VIEW = parse("");
export const NO_FILTER = { cluster: null, query: "", where: [], box: [] };
export const view = parse(location.hash);
let onViewChange;

/** `listener` gets the place to restore after Back or Forward, and resolves when the page is drawn. */
export function subscribe(listener) {
  onViewChange = listener;
}

/** Change the view. With `replace`, Back skips the view as it was. */
export function go(change, { replace = false } = {}) {
  const before = addressOf(view);
  const address = addressOf(Object.assign(view, change));
  if (address !== before) history[replace ? "replaceState" : "pushState"](history.state, "", address);
  return onViewChange();
}

/** Changes a filter. The list then starts again at its first page, with nothing ticked. */
export const setFilter = (change, options) => go({ documents: null, picked: [], ...change }, options);

export const isFiltered = () =>
  view.cluster !== null || Boolean(view.query.trim() || view.where.length || view.box.length);

addEventListener("popstate", () => {
  const { language, theme } = view;
  const reached = parse(location.hash);
  // Going back does not take back a choice of language or theme.
  Object.assign(view, reached, language && { language }, theme && { theme });
  history.replaceState(history.state, "", addressOf(view));
  onViewChange(history.state ?? {});
});
