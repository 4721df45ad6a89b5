// Every node is built here, and a string only ever becomes a text node.

export const byId = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const postText = (text) =>
  text === null
    ? el("span", { class: "text quiet" }, "Its author deleted this post.")
    : el("span", { class: "text", dir: "auto" }, text);

export const tag = (text, kind = "") => el("span", { class: `tag ${kind}` }, el("bdi", {}, text));

export const postLink = (url) =>
  /^https?:\/\//i.test(url ?? "") &&
  el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, "Open the post");

export const plural = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const capital = (word) => word[0].toUpperCase() + word.slice(1).replace("_", " ");

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

let serverAhead = 0;

export function age(iso) {
  return el("time", { datetime: iso, title: new Date(iso).toLocaleString() }, spellAge(iso));
}

export function refreshAges(serverNow) {
  serverAhead = serverNow * 1000 - Date.now();
  for (const node of document.querySelectorAll("time")) setText(node, spellAge(node.dateTime));
}

function spellAge(iso) {
  const minutes = Math.floor((Date.now() + serverAhead - Date.parse(iso)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 2880
    ? `${Math.floor(minutes / 60)} h ago`
    : `${Math.floor(minutes / 1440)} days ago`;
}

const shown = new WeakMap();
// A node that is replaced between the press and the release gets no click.
let pressed = null;
addEventListener("pointerdown", ({ target }) => (pressed = target));
for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"])
  addEventListener(end, () => (pressed = null));

// Redraws only when the data has changed, and keeps the focus on the control of the same name.
export function draw(parent, data, build) {
  const print = JSON.stringify(data);
  if (shown.get(parent) === print || (parent !== pressed && parent.contains(pressed))) return;
  shown.set(parent, print);
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.name;
  const unfolded = [...parent.querySelectorAll("details[open] summary")].map((n) => n.dataset.name);
  parent.replaceChildren(...[build()].flat().filter(Boolean));
  for (const node of parent.querySelectorAll("[data-name]")) {
    if (unfolded.includes(node.dataset.name)) node.parentElement.open = true;
  }
  if (!focused) return;
  const again = [...parent.querySelectorAll("[data-name]")].find((n) => n.dataset.name === focused);
  (again ?? parent).focus({ preventScroll: true });
}

// Keeps each item's node, so that an update never swallows a click or takes the focus.
export function drawList(parent, items, keyOf, create, update) {
  const old = new Map([...parent.children].map((node) => [node.dataset.key, node]));
  const keys = new Set(items.map(keyOf));
  const focused = document.activeElement;
  for (const [key, node] of old) if (!keys.has(key)) node.remove();
  items.forEach((item, position) => {
    const node = old.get(keyOf(item)) ?? create(item);
    node.dataset.key = keyOf(item);
    update(node, item);
    if (parent.children[position] !== node)
      parent.insertBefore(node, parent.children[position] ?? null);
  });
  if (focused !== document.activeElement && parent.contains(focused))
    focused.focus({ preventScroll: true });
}

let toastTimer;

export function toast(message, { bad = false, onclick, label = "Undo" } = {}) {
  const node = byId("toast");
  const button = onclick && el("button", { type: "button", onclick }, label);
  node.replaceChildren(...[el("span", {}, message), button].filter(Boolean));
  node.className = bad ? "bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => node.replaceChildren(), bad || onclick ? 9000 : 4000);
}

const narrow = matchMedia("(max-width: 860px)");
let opener = null;

// On a phone the panel takes the list's place.
export function openPanel(panel) {
  if (!panel.parentElement.classList.contains("opened")) opener = document.activeElement;
  panel.parentElement.classList.add("opened");
  panel.scrollTop = 0;
  if (narrow.matches) panel.focus();
}

export function closePanels() {
  for (const split of document.querySelectorAll(".opened")) split.classList.remove("opened");
  opener?.focus({ preventScroll: true });
}

export const backButton = () =>
  el(
    "button",
    { type: "button", class: "back", "data-name": "back", onclick: closePanels },
    "‹ Back",
  );
