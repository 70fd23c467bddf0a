// Search and highlighting.
const SNIPPET_LENGTH = 220;
const SNIPPET_LEAD = 24;
// Chinese is often hard-wrapped, even in mid-word: a long line breaks off, and the next has no indent.
const HARD_WRAP = /\r?\n(?<=[^\r\n]{19}[\p{sc=Han}，、０-９]\r?\n)(?=[\p{sc=Han}，。、０-９])/gu;
const unwrapped = (text) => text.replace(HARD_WRAP, "");
const folded = (text) => text.normalize("NFKC").toLowerCase();
const queryWords = () => folded(state.query).split(/\s+/).filter(Boolean);
const haystacks = [];

function haystack(index) {
  const parts = [documents.id[index], documents.title[index], texts.text[index]];
  return (haystacks[index] ??= folded(unwrapped(parts.join(" "))));
}

function setFilter(change) {
  Object.assign(state, change);
  const words = queryWords();
  state.matches = everyDocument.filter(
    (index) =>
      (state.cluster === null || documents.cluster[index] === state.cluster) &&
      words.every((word) => haystack(index).includes(word)),
  );
  filterListeners.forEach((listener) => listener());
}

const eitherWidth = (letter) => `[${letter}${String.fromCharCode(letter.charCodeAt(0) + 0xfee0)}]`;

/** What to highlight in a document: the search words if there are any, else its cluster's keywords. */
function highlightPattern(index) {
  const query = queryWords();
  const words = query.length
    ? query
    : (clusterById.get(documents.cluster[index])?.keywords ?? []).filter(Boolean);
  const sources = [...words]
    .sort((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word
        .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
        .replace(/[a-z\d]/gi, eitherWidth)
        .replace(/\s+/g, "\\s*");
      if (query.length) return literal;
      // A keyword "art" marks "arts", but not "start" or "article".
      return (
        (/^\w/.test(word) ? "(?<!\\w)" : "") +
        literal +
        (/[a-z]$/i.test(word) ? "(?:e?s|e?d|ing)?(?!\\w)" : "")
      );
    });
  return sources.length ? new RegExp(`(${sources.join("|")})`, "i") : null;
}

const highlighted = (text, pattern) =>
  pattern ? text.split(pattern).map((part, position) => (position % 2 ? el("mark", {}, part) : part)) : text;

/** The opening after the title or, in a search, the passage with the first hit. */
function snippet(index, pattern) {
  const squeezed = (text) => unwrapped(text).replace(/\s+/g, " ").trim();
  const title = squeezed(documents.title[index] ?? "");
  let text = squeezed(texts.text[index] ?? "");
  if (text === squeezed(titleOf(index))) return "";
  if (text.startsWith(title)) text = text.slice(title.length);
  const start = queryWords().length ? Math.max(0, text.search(pattern) - SNIPPET_LEAD) : 0;
  return (start ? "…" : "") + text.slice(start, start + SNIPPET_LENGTH);
}
