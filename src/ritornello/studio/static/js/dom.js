// Building the page. Text only ever enters it as text nodes, never as markup.

/** `el("button.primary", { onclick }, "Play")`. Names with a hyphen, and `role`, are attributes. */
export function el(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return fill(element, ...children);
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return fill(element, ...children);
}

/** Replace the children. Lists are flattened, and anything falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** A message in the corner. A failure stays until it is dismissed. */
export function notify(text, { failure = false, action } = {}) {
  const notices = document.getElementById("notices");
  const close = () => notice.remove();
  const act = attempt(() => {
    close();
    return action.run();
  });
  const notice = el(
    failure ? ".notice.failure" : ".notice",
    { role: failure ? "alert" : "status" },
    el("span", {}, text),
    action && el("button", { onclick: act }, action.label),
    el("button", { onclick: close, "aria-label": "Dismiss" }, "×"),
  );
  if (failure) dismissFailures();
  else setTimeout(close, action ? 15000 : 5000);
  notices.append(notice);
  if (notices.children.length > 3) notices.firstChild.remove();
}

export function dismissFailures() {
  for (const notice of document.querySelectorAll(".notice.failure")) notice.remove();
}

/** The same handler, showing its failure to the user. Cancelling is not a failure. */
export function attempt(handler) {
  return async (...values) => {
    try {
      return await handler(...values);
    } catch (error) {
      if (error.name !== "AbortError") notify(error.message, { failure: true });
    }
  };
}

/** Whether a key press belongs to the control that has the focus. */
export const isTyping = (event) =>
  event.target.matches("select, input:not([type=radio], [type=range], [type=checkbox])");

/** The colours of these CSS variables, for a canvas. Kept until the theme changes. */
export function palette(...names) {
  let theme, colours;
  return () => {
    if (theme !== document.documentElement.dataset.theme) {
      theme = document.documentElement.dataset.theme;
      const probe = document.body.appendChild(el("i"));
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
