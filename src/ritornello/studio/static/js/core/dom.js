// Describing the page, and making it so. Text only ever enters it as text nodes, never as markup.

const SVG = "http://www.w3.org/2000/svg";
const LIVE = ["value", "checked"];
const drawn = new WeakMap();

/**
 * `el("button.primary", { onclick }, "Play")`. Names with a hyphen are attributes. A `key` names
 * what an element stands for, so that it is never reused for something else.
 */
export const el = (selector, { key, ...properties } = {}, ...children) => ({
  selector,
  key,
  properties,
  children,
});

/** Make the parent's children match these: descriptions, nodes, text or lists. Falsy is nothing. */
export function render(parent, children) {
  const record = drawn.get(parent) ?? drawn.set(parent, {}).get(parent);
  const [before, after] = [record.nodes ?? new Map(), new Map()];
  const visit = (child, place) => {
    if (Array.isArray(child)) return child.forEach((each, i) => visit(each, `${place}.${i}`));
    if (!child) return;
    if (child instanceof Node) return after.set(child, child);
    const name = `${child.selector} ${child.key ?? place}`;
    const node = before.get(name) ?? create(child, parent);
    after.set(name, node);
    if (child.selector) refresh(node, child);
    else if (node.data !== String(child)) node.data = child;
  };
  visit(children, "");
  record.nodes = after;
  for (const [name, node] of before)
    if (!after.has(name) && node.parentNode === parent) node.remove();
  let next = parent.firstChild;
  for (const node of after.values()) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
  return parent;
}

/** A node of its own, for what draws itself. */
export const make = (description) =>
  render(document.createDocumentFragment(), description).firstChild;

function create({ selector }, parent) {
  if (!selector) return new Text();
  const [tag, ...classes] = selector.split(".");
  const node =
    tag === "svg" || parent.namespaceURI === SVG
      ? document.createElementNS(SVG, tag)
      : document.createElement(tag || "div");
  if (classes.length) node.classList.add(...classes);
  drawn.set(node, {});
  return node;
}

function refresh(node, description) {
  const record = drawn.get(node);
  if (record.description === description) return;
  const [old, wanted] = [record.description?.properties ?? {}, description.properties];
  record.description = description;
  render(node, description.children);
  for (const name of Object.keys({ ...wanted, ...old })) {
    const value = wanted[name];
    if (LIVE.includes(name) && "form" in node) {
      if (String(node[name]) !== String(value)) node[name] = value;
    } else if (value === old[name]) continue;
    else if (name === "style")
      for (const [property, setting] of Object.entries(value))
        node.style.setProperty(property, setting);
    else if (value === undefined && !name.startsWith("on")) node.removeAttribute(name);
    else if (name.includes("-") || node.namespaceURI === SVG) node.setAttribute(name, value);
    else node[name] = value;
  }
}

/** Whether a key press belongs to the control that has the focus. */
export const isTyping = (event) =>
  event.target.matches?.("select, input:not([type=radio], [type=range], [type=checkbox])");
