// The inputs that were skipped, and why.
import { data } from "./data.js";
import { el } from "./dom.js";
import { abridged, paged } from "./parts.js";
import { translated, whole } from "./strings.js";

export function skippedSection() {
  const { count, reasons, rows } = data.pile.skipped;
  if (!count) return null;
  const row = ([input, reason]) =>
    el("li", { tabindex: -1 }, el("bdi", {}, input), el("bdi.reason", {}, translated(reason)));
  return el(
    "div.card",
    {},
    el(
      "p.chips",
      {},
      reasons.map(([reason, times]) => el("bdi", {}, `${translated(reason)} × ${whole(times)}`)),
    ),
    paged("ul.skipped", "skips", rows, 8, row),
    abridged("skipped", rows.length, count),
  );
}
