// What a search matches, and what is highlighted. search/phrases.py matches in the same way.
import { embedded } from "./dom.js";

const [TRADITIONAL, SIMPLIFIED] = embedded("scripts").map((characters) => [...characters]);
const TO_SIMPLIFIED = new Map(TRADITIONAL.map((character, place) => [character, SIMPLIFIED[place]]));
const LOOKALIKES = { "’": "'", "・": "·", "‧": "·", "•": "·" };
const INVISIBLE = /\p{Cf}|[\u0300-\u036f]|[\ufe00-\ufe0f]|\0|\r/u;
// A letter or digit of a script that puts spaces between its words.
const IN_WORD = String.raw`(?=[\0-\u0dff\u1e00-\u1fff])[\p{L}\p{M}\p{Nd}]`;
const IS_IN_WORD = new RegExp(IN_WORD, "u");
const QUERY_PART = /["“”「」『』]([^"“”「」『』]*)["“”「」『』]?|([^\s"“”「」『』]+)/g;
const foldedCharacters = new Map();

function foldCharacter(character) {
  if (INVISIBLE.test(character)) return "";
  if (/\s/.test(character)) return " ";
  if (/\p{So}|\p{No}/u.test(character)) return character;
  const bare = character
    .normalize("NFKC")
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
  if ([...bare].length === 1) return TO_SIMPLIFIED.get(bare) ?? LOOKALIKES[bare] ?? bare;
  return /^[a-z]{2,3}$/.test(bare) && /\p{Ll}|\p{Lu}/u.test(character) ? bare : character;
}

const isHan = (character) => character >= "\u4e00" && character <= "\u9fd5";

/**
 * Removes differences of case, width, accents, script and spacing.
 * If `origins` is given, it is filled with the index in `original` of each index in the result.
 */
export function fold(original, origins = null) {
  const parts = [];
  let [place, isWrap] = [0, false];
  for (const character of original) {
    if (!foldedCharacters.has(character)) foldedCharacters.set(character, foldCharacter(character));
    const part = foldedCharacters.get(character);
    // Chinese is hard-wrapped anywhere, also inside a word.
    if (isWrap && isHan(part)) {
      parts.pop();
      origins?.pop();
    }
    if (part) isWrap = character === "\n" && isHan(parts.at(-1));
    if (part && (part !== " " || parts.at(-1) !== " ")) {
      parts.push(part);
      origins?.push(...Array(part.length).fill(place));
    }
    place += character.length;
  }
  origins?.push(place);
  return parts.join("");
}

/** The query's words and quoted phrases, folded. A document must hold them all. */
export const phrasesOf = (query) =>
  [...query.replaceAll("＂", '"').matchAll(QUERY_PART)]
    .map((part) => fold(part[1] ?? part[2]).trim())
    .filter(Boolean);

/** Matches the folded phrase, but not as part of a longer word. */
export function patternOf(phrase, endings = "") {
  const before = IS_IN_WORD.test(phrase[0]) ? `(?<!${IN_WORD})` : "";
  const after = IS_IN_WORD.test(phrase.at(-1)) ? `${endings}(?!${IN_WORD})` : "";
  return new RegExp(before + phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "u");
}

/** Where the patterns match, as [start, end] in the original text. */
export function spansOf(original, patterns) {
  if (!patterns.length) return [];
  const origins = [];
  const sources = patterns.map(({ source }) => source).sort((a, b) => b.length - a.length);
  return [...fold(original, origins).matchAll(new RegExp(sources.join("|"), "gu"))].map((match) => [
    origins[match.index],
    origins[match.index + match[0].length],
  ]);
}
