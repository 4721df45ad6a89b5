// The panel for one case. Actions apply only to the case that it shows, wherever the queue moves.

import { get, newestOnly, post } from "./api.js";
import { backButton, byId, capital, draw, el, openPanel, percent, plural } from "./dom.js";
import { age, postLink, postText, tag, toast } from "./dom.js";
import { RESOURCES, footing, heading, isActive, isNeed, responder } from "./parts.js";

const AID = [
  ["need", "Need", "n"],
  ["availability", "Offer", "a"],
  ["both", "Both", "b"],
  ["none", "Neither", "x"],
];
const OTHER_LABELS = {
  intention: ["inform", "influence", "emotional", "stylish", "engage", "clarify"],
  direction: ["third_party", "audience", "self", "addressee"],
  sentiment: ["neutral", "positive", "negative"],
};
const DONE = {
  claim: "Claimed",
  take_over: "Claimed",
  reopen: "Open again",
  resolve: "Resolved",
  dismiss: "Dismissed",
};

const panel = byId("case");
const turn = newestOnly();
let selected = null;
let item = null;
let why = null;
// Actions go one at a time, each built on the answer to the one before.
let saving = Promise.resolve();

export const selectedId = () => selected;
const changed = () => document.dispatchEvent(new Event("changed"));

export function select(id, { open = true } = {}) {
  if (id !== selected) [selected, item, why] = [id, null, null];
  if (open) openPanel(panel);
  if (!id) render();
  changed();
}

export async function refreshCase() {
  if (!selected) return render();
  const [id, isNewest] = [selected, turn()];
  try {
    const fresh = await get(`cases/${id}`);
    if (!isNewest() || id !== selected) return;
    item = fresh;
  } catch (error) {
    if (error.status !== 404) throw error;
    if (id === selected) [selected, item] = [null, null];
  }
  render();
  if (item && why?.post !== item.post_id) explain(item);
}

async function explain({ id, post_id }) {
  const asked = (why = { post: post_id, evidence: {} });
  try {
    asked.evidence = await get(`cases/${id}/why`);
  } catch {
    asked.post = undefined;
  }
  if (why === asked) render();
}

export function act(action, labelsOf, target = item) {
  if (!target) return;
  saving = saving.then(async () => {
    const labels = labelsOf?.(item?.id === target.id ? item : target);
    try {
      const after = await post(`cases/${target.id}`, { action, responder: responder(), labels });
      if (after.id === selected) {
        turn();
        item = after;
        render();
      }
      const undo =
        isActive(target) && !isActive(after) ? () => act("reopen", null, after) : undefined;
      toast(DONE[action] ?? "Correction saved", { onclick: undo });
    } catch (error) {
      toast(capital(error.message), { bad: true });
    }
    changed();
  });
}

function button(name, text, key, onclick, extra = {}) {
  const properties = {
    type: "button",
    "data-name": name,
    "aria-keyshortcuts": key,
    onclick,
    ...extra,
  };
  return el(
    "button",
    properties,
    text,
    key && !extra["aria-pressed"] && el("kbd", { "aria-hidden": "true" }, key.toUpperCase()),
  );
}

function actions() {
  // The second click of a double click would undo the first.
  const step = (action, text, key, extra) =>
    button(action, text, key, ({ detail: clicks }) => clicks < 2 && act(action), extra);
  const primary = { class: "primary" };
  if (!isActive(item)) return [step("reopen", "Reopen", "o")];
  const mine = item.owner === responder();
  return [
    item.status === "open" && step("claim", "Claim", "c", primary),
    item.status === "claimed" &&
      (mine ? step("reopen", "Release", "o") : step("take_over", "Take over")),
    step("resolve", "Resolve", "r", mine ? primary : {}),
    step("dismiss", "Dismiss", "d"),
  ];
}

function choice(name, text, key, on, labelsOf) {
  const title = key && `Key: ${key.toUpperCase()}`;
  return button(name, text, key, () => act("correct", labelsOf), {
    "aria-pressed": String(on),
    title,
  });
}

const group = (label, ...buttons) =>
  el("div", { class: "choices", role: "group", "aria-label": label }, ...buttons);

const toggled = (list, name) =>
  list.includes(name) ? list.filter((other) => other !== name) : [...list, name];

function corrections() {
  return [
    group(
      "Kind of post",
      AID.map(([aid, text, key]) => choice(aid, text, key, item.aid === aid, () => ({ aid }))),
      isNeed(item) &&
        choice("urgent", "Urgent", "u", item.urgent, (now) => ({ urgent: !now.urgent })),
    ),
    item.aid !== "none" &&
      group(
        "Resources",
        RESOURCES.map((name, at) =>
          choice(
            name,
            capital(name),
            String((at + 1) % 10),
            item.resources.includes(name),
            (now) => ({
              resources: toggled(now.resources, name),
            }),
          ),
        ),
      ),
    el(
      "details",
      {},
      el("summary", { "data-name": "more-labels" }, "Intention, direction and sentiment"),
      Object.entries(OTHER_LABELS).map(([label, values]) =>
        group(
          capital(label),
          values.map((value) =>
            choice(value, capital(value), null, item[label] === value, () => ({ [label]: value })),
          ),
        ),
      ),
    ),
  ];
}

function facts() {
  const phones = item.phones.map((phone) =>
    el("a", { href: `tel:${phone.replace(/[^\d+]/g, "")}` }, phone),
  );
  const wanted = { need: isNeed(item), availability: item.aid !== "need", urgent: item.urgent };
  const terms = Object.entries(why?.evidence ?? {}).flatMap(([label, found]) =>
    wanted[label] ? found : [],
  );
  const reasons = [...new Set(terms.sort((a, b) => b[1] - a[1]).map(([term]) => term))].slice(0, 6);
  const rows = [
    ["Places", item.places.map((place) => tag(place))],
    ["Contact", phones],
    ["Flagged for", reasons.map((term) => tag(term))],
    ["Source", [postLink(item.url)].filter(Boolean)],
  ];
  const filled = rows.filter(([, nodes]) => nodes.length);
  return el(
    "dl",
    {},
    filled.flatMap(([name, nodes]) => [el("dt", {}, name), el("dd", {}, nodes)]),
  );
}

function match(offer) {
  const apart =
    offer.distance_km === null
      ? ""
      : offer.distance_km < 2
        ? "same town"
        : `${offer.distance_km.toLocaleString()} km away`;
  return el(
    "li",
    {},
    el(
      "button",
      { type: "button", class: "row", "data-name": offer.id, onclick: () => select(offer.id) },
      el(
        "span",
        { class: "line" },
        el("strong", {}, offer.shared_resources.map(capital).join(", ") || "Similar wording"),
        el(
          "span",
          { class: "quiet" },
          [`Match ${percent(Math.max(offer.score, 0))}`, apart].filter(Boolean).join(" · "),
        ),
        el("span", { class: "quiet end" }, age(offer.created_at)),
      ),
      postText(offer.text),
      footing(offer),
    ),
  );
}

function repeats() {
  const row = (each) =>
    el(
      "li",
      { class: "row" },
      postText(each.text),
      el("span", { class: "facts quiet" }, age(each.created_at), postLink(each.url)),
    );
  return el(
    "details",
    {},
    el("summary", { "data-name": "repeats" }, `Repeated in ${plural(item.count - 1, "more post")}`),
    el("ul", { class: "rows boxed" }, item.repeats.map(row)),
  );
}

function render() {
  draw(panel, [item, why?.evidence, responder()], () => {
    if (!item)
      return [
        backButton(),
        el("p", { class: "empty" }, "Choose a case to see its places, contacts and matches."),
      ];
    const top = [
      backButton(),
      el("h2", { class: "unseen" }, "Case"),
      heading(item),
      el("blockquote", {}, postText(item.text)),
    ];
    if (item.status === "withdrawn") return top;
    const matching = isNeed(item) && isActive(item);
    return [
      ...top,
      el("div", { class: "actions" }, actions()),
      facts(),
      item.count > 1 && repeats(),
      el(
        "h3",
        {},
        "Labels ",
        el(
          "span",
          { class: "quiet" },
          item.corrected.length ? "Corrected by a responder" : "Wrong? One click corrects them",
        ),
      ),
      ...corrections(),
      matching && el("h3", {}, "Matching offers"),
      matching &&
        (item.matches.length
          ? el("ul", { class: "rows boxed" }, item.matches.map(match))
          : el("p", { class: "quiet" }, "No offer fits yet.")),
    ];
  });
}

export function pressKey(key) {
  if (item)
    [...panel.querySelectorAll("[aria-keyshortcuts]")]
      .find((node) => node.getAttribute("aria-keyshortcuts") === key)
      ?.click();
}
