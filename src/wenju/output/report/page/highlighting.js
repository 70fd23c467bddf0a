// Texts with the search's words marked, or else the cluster's keywords.
import { clusterOf, titleOf } from "./data.js";
import { el } from "./dom.js";
import { fold, patternOf, phrasesOf, spansOf } from "./matching.js";
import { view } from "./store.js";

const SNIPPET_LENGTH = 220;
const SNIPPET_LEAD = 24; // A snippet starts this many characters before the first hit.
// Chinese is often hard-wrapped, even in mid-word: a long line breaks off, and the next has no indent.
const HARD_WRAP = /\r?\n(?<=[^\r\n]{19}[\p{sc=Han}，、０-９]\r?\n)(?=[\p{sc=Han}，。、０-９])/gu;

export const unwrapped = (original) => original.replace(HARD_WRAP, "");
const searchPatterns = () => phrasesOf(view.query).map((phrase) => patternOf(phrase));

function patternsFor(cluster) {
  if (view.query.trim()) return searchPatterns();
  const keywords = (clusterOf(cluster)?.keywords ?? []).map((keyword) => fold(keyword).trim());
  // A keyword "art" marks "arts", but not "start" or "article".
  return keywords.filter(Boolean).map((keyword) => patternOf(keyword, "(?:e?s|e?d|ing)?"));
}

export function highlighted(original, cluster) {
  const parts = [];
  let done = 0;
  for (const [start, end] of spansOf(original, patternsFor(cluster))) {
    parts.push(original.slice(done, start), el("mark", {}, original.slice(start, end)));
    done = end;
  }
  return [...parts, original.slice(done)];
}

/** The opening after the title or, in a search, the passage with the first hit. */
export function snippet(item) {
  const squeezed = (original) => unwrapped(original).replace(/\s+/g, " ").trim();
  const [all, title] = [squeezed(item.text ?? ""), squeezed(titleOf(item))];
  const body = all.startsWith(title) && title.length < 80 ? all.slice(title.length) : all;
  if (all === title) return "";
  const hit = spansOf(body, searchPatterns())[0]?.[0] ?? 0;
  const start = Math.max(0, hit - SNIPPET_LEAD);
  return (start ? "…" : "") + body.slice(start, start + SNIPPET_LENGTH);
}
