// What every canvas needs.

/** The colours of these CSS variables. Kept until the theme changes. */
export function palette(...names) {
  let theme, colours;
  return () => {
    if (theme !== document.documentElement.dataset.theme) {
      theme = document.documentElement.dataset.theme;
      const probe = document.body.appendChild(document.createElement("i"));
      const resolved = (name) => {
        probe.style.color = `var(--${name})`;
        return getComputedStyle(probe).color;
      };
      colours = Object.fromEntries(names.map((name) => [name, resolved(name)]));
      probe.remove();
    }
    return colours;
  };
}

/** Give a canvas this size in CSS pixels, and return a cleared context that draws in them. */
export function freshContext(canvas, width, height) {
  const [wide, high] = [width, height].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== wide || canvas.height !== high) {
    Object.assign(canvas, { width: wide, height: high });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  }
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}
