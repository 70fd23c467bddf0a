// Zoom and pan on a canvas, by wheel, drag and pinch.
const MAX_ZOOM = 500;
const TAP_PIXELS = 6;

/** The view is a scale and an offset, in fractions of the canvas, so it survives a change of size. */
function makeCamera(canvas, { onmove, onhover, ontap }) {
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
    zoom(factor, [x, y] = [canvas.clientWidth / 2, canvas.clientHeight / 2]) {
      const change = Math.min(MAX_ZOOM, Math.max(1, camera.scale * factor)) / camera.scale;
      camera.scale *= change;
      pan(
        (x - camera.left * canvas.clientWidth) * (1 - change),
        (y - camera.top * canvas.clientHeight) * (1 - change),
      );
    },
    reset() {
      Object.assign(camera, { scale: 1, left: 0, top: 0 });
      moved();
    },
  };
  const isZoomed = () => camera.scale > 1.001;

  function pan(dx, dy) {
    const within = (offset) => Math.min(0, Math.max(1 - camera.scale, offset));
    camera.left = within(camera.left + dx / canvas.clientWidth);
    camera.top = within(camera.top + dy / canvas.clientHeight);
    moved();
  }

  function moved() {
    canvas.classList.toggle("zoomed", isZoomed());
    onmove();
  }

  function drag(event) {
    const [before, now] = [pointers.get(event.pointerId), place(event)];
    if (!before) return onhover(now);
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    travelled += apart(before, now);
    if (other) camera.zoom(apart(now, other) / (apart(before, other) || 1), other);
    else pan(now[0] - before[0], now[1] - before[1]);
  }

  canvas.addEventListener(
    "wheel",
    (event) => {
      // With nothing left to zoom out of, the wheel scrolls the page on.
      if (event.deltaY >= 0 && !isZoomed()) return;
      event.preventDefault();
      camera.zoom(
        Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002)),
        place(event),
      );
    },
    { passive: false },
  );
  canvas.addEventListener("pointerdown", (event) => {
    travelled = pointers.size ? Infinity : 0;
    pointers.set(event.pointerId, place(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", drag);
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => onhover(null));
  canvas.addEventListener("click", (event) => travelled < TAP_PIXELS && ontap(place(event)));
  return camera;
}
