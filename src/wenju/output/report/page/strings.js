// The page's words and numbers, in the reader's language.
import { embedded } from "./dom.js";
import { view } from "./store.js";

const STRINGS = { en: embedded("strings-en"), zh: embedded("strings-zh") };
const DOCUMENTS_LANGUAGE = document.documentElement.lang;
const MOST_DIGITS = 12;
let wording = "";

export const language = () => (Object.hasOwn(STRINGS, view.language) ? view.language : DOCUMENTS_LANGUAGE);

/** A key that ends in ".table" or ".stories" is the wording for that kind of result. */
export function useWording(kind) {
  wording = kind;
}

export function t(key, values = {}) {
  const strings = STRINGS[language()];
  const pattern = strings[`${key}.${wording}`] ?? strings[key];
  return pattern.replace(/\{(\w+)\}/g, (_, name) => values[name].toLocaleString("en"));
}

/** The library's phrases that vary, such as "=HTTP status {code}", each as a pattern and its translation. */
function templatesOf(strings) {
  const literal = (key) => key.slice(1).replace(/[\\^$.*+?()[\]|]/g, "\\$&");
  return Object.entries(strings)
    .filter(([key]) => key.startsWith("=") && key.includes("{"))
    .map(([key, text]) => [new RegExp(`^${literal(key).replace(/\{(\w+)\}/g, "(?<$1>.*?)")}$`, "s"), text]);
}

const TEMPLATES = { en: [], zh: templatesOf(STRINGS.zh) };

/**
 * Translates a phrase that the library words in English: a note, a reason for skipping, or an error.
 * Its key is the phrase after "=". What fills a slot is translated too; an unknown phrase stays as it is.
 */
export function translated(phrase) {
  const known = STRINGS[language()][`=${phrase}`];
  if (known) return known;
  for (const [pattern, text] of TEMPLATES[language()]) {
    const slots = phrase.match(pattern)?.groups;
    if (slots) return text.replace(/\{(\w+)\}/g, (_, name) => translated(slots[name]));
  }
  return phrase;
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const whole = (number) => number.toLocaleString("en");
export const percent = (part, total) => `${((100 * part) / (total || 1)).toFixed(1)}%`;
export const fixed = (number) => number?.toFixed(2) ?? "–";

export function extent(values) {
  const finite = values.filter(Number.isFinite);
  if (!finite.length) return [0, 1];
  return [finite.reduce((a, b) => Math.min(a, b)), finite.reduce((a, b) => Math.max(a, b))];
}

/** Formats a number to `digits` significant digits, but never rounds its whole part. A year gets no comma. */
export function figure(number, digits = 4) {
  if (!Number.isFinite(number)) return "–";
  const size = Math.abs(number);
  const maximumSignificantDigits = Math.min(21, Math.max(digits, Math.floor(Math.log10(size)) + 1));
  return number.toLocaleString("en", { maximumSignificantDigits, useGrouping: size >= 10_000 });
}

export const exact = (number) => figure(number, MOST_DIGITS);

/** How many digits show the spread of these numbers, and tell different ones apart. */
export function digitsFor(values) {
  const [low, high] = extent(values);
  const magnitude = (number) => Math.floor(Math.log10(number));
  const distinct = (digits) => new Set(values.map((value) => value?.toPrecision(digits))).size;
  const forSpread = high > low ? magnitude(Math.max(high, -low)) - magnitude(high - low) + 2 : 0;
  let digits = Math.min(MOST_DIGITS, Math.max(4, forSpread));
  while (distinct(digits) < distinct(MOST_DIGITS)) digits += 1;
  return digits;
}

/** Round values from `low` to `high`, about `count` of them. */
export function ticks(low, high, count) {
  if (high === low) return [low];
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((multiple) => multiple * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) =>
    Number(((first + n) * step).toPrecision(MOST_DIGITS)),
  );
}
