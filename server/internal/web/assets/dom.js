// Builds the page's elements. Strings only ever become text nodes.

// These would let a Who or a reason reorder the words around it.
const directionMarks = /[\u202a-\u202e\u2066-\u2069]/g;

function nodes(children) {
  return children.flat(Infinity).filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : String(child).replace(directionMarks, "\ufffd")));
}

// h("a.button", {href}, "text") makes an element. Empty children and false
// attributes are left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length) element.className = classes.join(" ");
  element.append(...nodes(rest));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on") || name === "value") element[name] = value ?? "";
    else if (name === "style") Object.assign(element.style, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  return element;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...nodes(children));
}

// patch is fill for live views: it keeps unchanged nodes, and with them the
// focus and the selection. A node is never reused for another data-key, so a
// focused button cannot come to mean another lock or another action.
export function patch(parent, ...children) {
  patchChildren(parent, h("div", ...nodes(children)));
}

function patchChildren(parent, wanted) {
  const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const unused = Map.groupBy(parent.childNodes, identity);
  const next = [...wanted.childNodes].map((node) => {
    const old = unused.get(identity(node))?.shift();
    if (old) patchNode(old, node);
    return old ?? node;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  next.forEach((node, i) => {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  });
}

function patchNode(old, node) {
  if (!(node instanceof Element)) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = node.onclick;
  patchChildren(old, node);
}

export function field(label, control, hint) {
  return h("label.field", h("span.label", label), control, hint && h("span.hint", hint));
}

// choices maps each value to its label.
export function select(attributes, choices) {
  return h("select", attributes, Object.entries(choices).map(([value, label]) => h("option", { value }, label)));
}

export function heading(title, ...tools) {
  document.title = `${title} · tfwho`;
  return h("div.heading", h("h1", title), h("div.tools", tools));
}

export function empty(title, ...explanation) {
  return h("div.empty", h("h2", title), h("p", explanation));
}

export function notice(tone, title, ...explanation) {
  return h(`div.notice.${tone}`, { "data-key": title }, h("strong", { role: "alert" }, title), explanation.length > 0 && h("p", explanation));
}

// The API's messages are a headline, a blank line, and the next move.
export function problem(error) {
  const [title, ...rest] = error.message.split("\n\n");
  return notice("bad", title.charAt(0).toUpperCase() + title.slice(1), ...rest.map((part) => `${part}\n`));
}

export function facts(pairs) {
  return h("dl.facts", Object.entries(pairs).map(([term, value]) => value && h("div", h("dt", term), h("dd", value))));
}

// A double tap's second half comes within this many milliseconds and pixels.
const doubleTap = { time: 700, distance: 40 };

// ignoreStrayTaps drops the second half of a double tap if the first half has put
// another control under the finger: a row that moved, a button's opposite, or a dialog's yes.
export function ignoreStrayTaps() {
  let last;
  addEventListener("click", (event) => {
    const control = event.target.closest("a, button");
    // A key press has a detail of 0.
    if (!control || event.detail === 0) return;
    const { timeStamp: time, clientX: x, clientY: y } = event;
    if (last && control !== last.control && time - last.time < doubleTap.time && Math.hypot(x - last.x, y - last.y) < doubleTap.distance) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      last = { control, time, x, y };
    }
  }, { capture: true });
}

let toastTimer;

export function toast(text) {
  const box = document.getElementById("toast");
  fill(box, text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(box), 6000);
}

// ask opens a dialog. submit gets its form's values; if it throws, the dialog
// stays open with the error and with everything that was typed.
export function ask({ title, body, confirm, danger, submit }) {
  const failure = h("div");
  const button = h(`button.${danger ? "danger" : "primary"}`, confirm);
  const onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(failure, problem(error));
      if (!dialog.open) toast(error.message);
    }
    button.disabled = false;
  };
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    h("form.stack", { onsubmit }, h("h2", title), body, failure,
      h("div.tools.end", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), button)));
  document.body.append(dialog);
  dialog.showModal();
}

// latest returns a function that fills box from load. Each call cancels the one
// before, so that a slow answer never covers a newer one.
export function latest(box, signal, load) {
  let current;
  return async () => {
    current?.abort();
    current = new AbortController();
    const own = AbortSignal.any([signal, current.signal]);
    box.ariaBusy = "true";
    const content = await load(own).catch(problem);
    if (own.aborted) return;
    fill(box, content);
    box.ariaBusy = "false";
  };
}

export function debounce(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 150);
  };
}

// remember puts a view's filters in the address, so that it can be shared.
export function remember(signal, filters) {
  if (signal.aborted) return;
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value)).toString();
  history.replaceState(null, "", (location.hash.split("?")[0] || "#/") + (query && `?${query}`));
}
