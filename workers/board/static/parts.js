// What the queue and the case panel both show.

import { remembered } from "./api.js";
import { age, byId, capital, el, percent, plural, tag } from "./dom.js";

export const RESOURCES = [
  ..."water food shelter medical rescue".split(" "),
  ..."clothing power transport volunteers other".split(" "),
];

const nameField = byId("responder");
if (!remembered.get("name"))
  remembered.set("name", `Responder ${100 + Math.floor(Math.random() * 900)}`);
nameField.value = remembered.get("name");
nameField.addEventListener("change", () => {
  remembered.set("name", nameField.value.trim() || remembered.get("name"));
  nameField.value = remembered.get("name");
});

export const responder = () => nameField.value.trim() || remembered.get("name");
export const isNeed = (item) => item.aid === "need" || item.aid === "both";
export const isActive = (item) => item.status === "open" || item.status === "claimed";

function statusTag(item) {
  if (item.status === "open") return item.asked_again && tag("Asked again", "held");
  if (item.status === "withdrawn") return tag("Deleted");
  const owner = item.owner === responder() ? "you" : item.owner;
  return tag(`${capital(item.status)} by ${owner}`, isActive(item) ? "held" : "");
}

export function heading(item) {
  const score = isNeed(item) ? item.need_score : item.availability_score;
  const kind = { need: "Need", availability: "Offer", both: "Need and offer" }[item.aid];
  return el(
    "span",
    { class: "line" },
    item.urgent && tag("Urgent", "urgent"),
    kind && el("strong", {}, item.resources.map(capital).join(", ") || kind),
    kind && el("span", { class: "quiet" }, `${kind} ${percent(score)}`),
    statusTag(item),
    el("span", { class: "quiet end" }, age(item.created_at)),
  );
}

export function footing(item) {
  const facts = [
    item.places.slice(0, 3).join(", "),
    item.phones[0],
    item.count > 1 && plural(item.count, "post"),
  ];
  const nodes = facts.filter(Boolean).map((fact) => el("bdi", {}, fact));
  return nodes.length > 0 && el("span", { class: "facts quiet" }, nodes);
}
