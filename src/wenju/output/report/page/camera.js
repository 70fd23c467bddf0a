// Zooming, panning and selecting on a canvas, by mouse and touch.
const MAX_ZOOM = 500;
const TAP_PIXELS = 6; // A pointer that moves less than this has tapped, not dragged.

/** The camera is a scale and an offset. The offset is in fractions of the canvas, so it survives resizing. */
export function makeCamera(canvas, { onmove, onhover, ontap, onselect }) {
  const pointers = new Map();
  let travelled = 0;
  const place = (event) => {
    const box = canvas.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  };
  const camera = {
    scale: 1,
    left: 0,
    top: 0,
    isSelecting: false, // While this is true, a drag selects even without Shift.
    band: null, // the two corners of a selection that is being dragged
    set([scale = 1, left = 0, top = 0]) {
      Object.assign(camera, { scale: Math.min(MAX_ZOOM, Math.max(1, scale)), left, top });
      camera.pan(0, 0);
    },
    zoom(factor, [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
      const change = Math.min(MAX_ZOOM, Math.max(1, camera.scale * factor)) / camera.scale;
      camera.scale *= change;
      camera.pan(
        (x - camera.left * canvas.clientWidth) * (1 - change),
        (y - camera.top * canvas.clientHeight) * (1 - change),
      );
    },
    pan(dx, dy) {
      const within = (offset) => Math.min(0, Math.max(1 - camera.scale, offset));
      camera.left = within(camera.left + dx / (canvas.clientWidth || 1));
      camera.top = within(camera.top + dy / (canvas.clientHeight || 1));
      canvas.classList.toggle("zoomed", camera.scale > 1.001);
      onmove();
    },
  };

  function drag(event) {
    const [before, now] = [pointers.get(event.pointerId), place(event)];
    if (!before) return onhover(now);
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    travelled += apart(before, now);
    if (other) return camera.zoom(apart(now, other) / (apart(before, other) || 1), other);
    if (!camera.band) return camera.pan(now[0] - before[0], now[1] - before[1]);
    camera.band[1] = now;
    return onmove();
  }

  function zoomByWheel(event) {
    // The wheel alone scrolls the page. A touchpad's pinch comes as a wheel with Ctrl.
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const step = Math.max(-50, Math.min(50, event.deltaY * (event.deltaMode ? 16 : 1)));
    camera.zoom(Math.exp(-step / 100), place(event));
  }

  canvas.addEventListener("wheel", zoomByWheel, { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    travelled = pointers.size ? Infinity : 0;
    camera.band =
      !pointers.size && (event.shiftKey || camera.isSelecting) ? [place(event), place(event)] : null;
    pointers.set(event.pointerId, place(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", drag);
  canvas.addEventListener("lostpointercapture", (event) => {
    const { band } = camera;
    camera.band = null;
    pointers.delete(event.pointerId);
    if (band && travelled >= TAP_PIXELS) onselect(...band);
  });
  canvas.addEventListener("pointerleave", () => onhover(null));
  canvas.addEventListener("click", (event) => travelled < TAP_PIXELS && ontap(place(event)));
  return camera;
}
