// Keeps the page in step with the view: asks the source for what is missing, and draws what has changed.
import { breakdownsSection } from "./breakdowns.js";
import { clusterOf, data, setPile } from "./data.js";
import { DOCUMENTS_AT_FIRST, documentsSection } from "./documents.js";
import { byId, el, refill } from "./dom.js";
import { isEditing } from "./editing.js";
import { evidenceSection } from "./evidence.js";
import { drawSearchField, headline, isDark, prefersDark, startSearchField, switches } from "./header.js";
import { mapSection, refreshMap } from "./map.js";
import { cardsSection, pileSection, profilesSection } from "./overview.js";
import { say, showFault } from "./parts.js";
import { currentPlace, restorePlace, startNotingPlace, visit } from "./place.js";
import { drawReader, startReader } from "./reader.js";
import { skippedSection } from "./skipped.js";
import { source, UNASSIGNED } from "./sources.js";
import { go, isFiltered, subscribe, view } from "./store.js";
import { storiesSection } from "./stories.js";
import { language, t } from "./strings.js";
import { treeSection } from "./tree.js";

const POLL_MILLISECONDS = 1000; // The server is asked this often whether the result has changed.
const PATIENCE_MILLISECONDS = 400; // An update that takes longer says that it is working.

// For each section: the function that builds it, and what it depends on besides the pile and the language.
const SECTIONS = {
  stories: [storiesSection, () => [view.cards]],
  pile: [pileSection, () => [data.found, view.bars]],
  map: [mapSection, () => [data.dots, String(view.axes)]],
  overview: [cardsSection, () => [view.cards]],
  profiles: [profilesSection, () => []],
  documents: [documentsSection, () => [data.found, String(data.columns), String(view.picked)]],
  tree: [treeSection, () => []],
  breakdowns: [breakdownsSection, () => [data.breakdowns, view.cluster]],
  evidence: [evidenceSection, () => []],
  skipped: [skippedSection, () => [view.skips]],
};

const drawnFrom = new Map();
const askedFor = {};
let updates = Promise.resolve();

/** Calls `work` unless it was last called with the same inputs. */
function ifChanged(name, inputs, work) {
  if (drawnFrom.get(name)?.every((input, place) => input === inputs[place])) return;
  drawnFrom.set(name, inputs);
  work();
}

function drawSection(id, build) {
  const body = build();
  byId(id).hidden = !body;
  refill(byId(id), body && [el("h2", { tabindex: -1 }, t(id)), el("p.hint", {}, t(`${id}Hint`)), body]);
}

function draw() {
  const root = document.documentElement;
  const placeBefore = root.lang !== language() && data.found && currentPlace();
  root.lang = language();
  root.dataset.theme = isDark() ? "dark" : "light";
  const always = [data.pile, language()];
  ifChanged("switches", [...always, isDark()], () => refill(byId("switches"), switches()));
  ifChanged("summary", always, () => refill(byId("summary"), headline()));
  for (const [id, [build, inputs]] of Object.entries(SECTIONS)) {
    ifChanged(id, [...always, ...inputs()], () => drawSection(id, build));
  }
  const shown = Object.keys(SECTIONS).filter((id) => !byId(id).hidden);
  const link = (id) => el("button.link", { onclick: () => visit(id) }, t(id));
  ifChanged("contents", [...always, String(shown)], () => refill(byId("contents"), shown.map(link)));
  drawSearchField();
  ifChanged("reader", [language(), data.opened], drawReader);
  refreshMap();
  if (placeBefore) restorePlace(placeBefore);
}

/** Loads the map's dots, the breakdowns and the columns, and draws each when it comes. */
function loadSlowParts(pile) {
  Object.assign(data, { dots: null, breakdowns: null, columns: null });
  const load = async (name) => {
    const answer = await source[name]();
    if (data.pile !== pile) return;
    data[name] = answer;
    if (data.found) draw();
  };
  return Promise.all(["dots", "breakdowns", "columns"].map(load)).catch(showFault);
}

/** Fetches `data[name]`, unless it is there for the same inputs. */
async function ensure(name, inputs, fetchIt) {
  const key = JSON.stringify(inputs);
  if (askedFor[name] !== key) data[name] = await fetchIt();
  askedFor[name] = key;
}

async function loadPile() {
  const scope = [view.inside, view.kind].join();
  if (askedFor.pile === scope && !data.pile.isStale) return;
  const isChanged = askedFor.pile === scope;
  const pile = await source.pile();
  askedFor.pile = scope;
  setPile(pile);
  // An edit lays the map out anew, and may end the chosen cluster.
  const isGone = view.cluster !== null && view.cluster !== UNASSIGNED && !clusterOf(view.cluster);
  if (isGone) go({ cluster: null }, { replace: true });
  if (isChanged && !pile.table) go({ box: [] }, { replace: true });
  const slowParts = loadSlowParts(pile);
  if (!source.isLive) await slowParts;
}

async function load() {
  await loadPile();
  const pile = [askedFor.pile, data.pile.revision];
  const { cluster, query, where, box, axes, document: id } = view;
  const count = Math.max(view.documents, DOCUMENTS_AT_FIRST);
  const nothing = (error) => {
    showFault(error);
    return { count: 0, byCluster: new Map(), documents: [], lit: [] };
  };
  await Promise.all([
    ensure("found", [pile, cluster, query, where, box, axes, count], () => source.find(count).catch(nothing)),
    ensure("opened", [pile, id], async () => (id ? source.read(id) : null)),
  ]);
}

async function update(place) {
  let patience;
  const timer = setTimeout(() => {
    patience = say(t("working"), "busy");
  }, PATIENCE_MILLISECONDS);
  try {
    await load();
  } catch (error) {
    showFault(error);
    if (view.inside !== null) go({ inside: null, kind: "", cluster: view.inside }, { replace: true });
    return;
  } finally {
    clearTimeout(timer);
    patience?.remove();
  }
  draw();
  if (place?.depth !== undefined) restorePlace(place);
  else if (place && isFiltered()) byId("documents").scrollIntoView();
}

/** Runs updates one after another. Each shows the view as it is when its turn comes. */
function queueUpdate(place) {
  updates = updates.then(() => update(place)).catch(reportError);
  return updates;
}

/** Picks up changes that were made from a shell or another tab. */
async function watchRevision() {
  const revision = await source.revision().catch(() => null);
  await updates;
  if (revision && !isEditing && data.pile && revision !== data.pile.revision) {
    data.pile.isStale = true;
    await queueUpdate();
  }
  setTimeout(watchRevision, POLL_MILLISECONDS);
}

document
  .querySelector("main")
  .append(...Object.keys(SECTIONS).map((id) => el("section", { id, hidden: true })));
subscribe(queueUpdate);
startSearchField();
startReader();
prefersDark.addEventListener("change", () => queueUpdate());
queueUpdate(history.state ?? {}).then(startNotingPlace);
if (source.isLive) setTimeout(watchRevision, POLL_MILLISECONDS);
