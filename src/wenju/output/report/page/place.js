// How far the reader has scrolled. It is kept with each entry of the browser's history.
import { byId } from "./dom.js";

const REST_MILLISECONDS = 150; // Browsers limit how often the history may be written.
let restTimer;

/** The place as a section and a share of its height, which still hold in another language or width. */
export function currentPlace() {
  const section = [...document.querySelectorAll("main > section")].findLast(
    (node) => !node.hidden && node.getBoundingClientRect().top <= 0,
  );
  const box = section?.getBoundingClientRect();
  return {
    section: section?.id,
    depth: box ? -box.top / box.height : scrollY,
    reader: byId("reader").scrollTop,
  };
}

export function restorePlace({ section, depth = 0, reader = 0 }) {
  const box = section && byId(section)?.getBoundingClientRect();
  scrollTo(0, box ? scrollY + box.top + depth * box.height : depth);
  byId("reader").scrollTop = reader;
}

/** Bring a section to the top, and take the keyboard's focus along. */
export function visit(id) {
  byId(id).scrollIntoView();
  byId(id).querySelector("h2")?.focus({ preventScroll: true });
}

function notePlace() {
  clearTimeout(restTimer);
  history.replaceState(currentPlace(), "");
}

export function startNotingPlace() {
  history.scrollRestoration = "manual";
  const noteAtRest = () => {
    clearTimeout(restTimer);
    restTimer = setTimeout(notePlace, REST_MILLISECONDS);
  };
  addEventListener("scroll", noteAtRest, true);
  // One of these events comes before any new entry in the history, and before leaving the page.
  for (const event of ["click", "beforeunload"]) addEventListener(event, notePlace, true);
}
