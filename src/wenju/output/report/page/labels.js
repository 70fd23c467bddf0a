// Where the clusters' names go on the map. A box is {left, top, width, height}, in pixels.
export const LABEL_HEIGHT = 20;
const PIXELS_PER_LABEL = 9000; // The map gets at most one name for each area of this size.
const SHARE_COVERED = 0.2; // A name may cover this much of a cluster's box.
const FEW_DOTS = 100; // It may cover nothing of a cluster with no more dots than this.

const overlap = (a, b) =>
  Math.max(0, Math.min(a.left + a.width, b.left + b.width) - Math.max(a.left, b.left)) *
  Math.max(0, Math.min(a.top + a.height, b.top + b.height) - Math.max(a.top, b.top));

/**
 * Returns a box for each name that has room. Zooming in makes room for more.
 * `clusters` are boxes with their `dots` and `labelWidth`, the most important first.
 */
export function placeLabels(clusters, screen, reserved) {
  const visible = clusters.filter((box) => overlap(box, screen));
  const labels = [];
  const isFree = (label) =>
    label.top >= 0 &&
    label.top + LABEL_HEIGHT <= screen.height &&
    ![...reserved, ...labels].some((other) => overlap(label, other)) &&
    visible.every(
      (box) => overlap(label, box) <= (box.dots > FEW_DOTS ? SHARE_COVERED * box.width * box.height : 1),
    );
  for (const box of visible.slice(0, (screen.width * screen.height) / PIXELS_PER_LABEL)) {
    const width = box.labelWidth;
    const [centred, level] = [box.left + (box.width - width) / 2, box.top + (box.height - LABEL_HEIGHT) / 2];
    const label = [
      [centred, level],
      [centred, box.top - LABEL_HEIGHT],
      [centred, box.top + box.height],
      [box.left + box.width, level],
      [box.left - width, level],
      [centred, box.top - LABEL_HEIGHT / 2],
      [centred, box.top + box.height - LABEL_HEIGHT / 2],
    ]
      .map(([left, top]) => ({
        ...box,
        left: Math.max(2, Math.min(screen.width - width - 2, left)),
        top,
        width,
        height: LABEL_HEIGHT,
      }))
      .find(isFree);
    if (label) labels.push(label);
  }
  return labels;
}
