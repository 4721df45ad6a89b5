import { get, post, remembered } from "./api.js";
import { act, pressKey, select } from "./case.js";
import { byId, capital, closePanels, percent, plural, refreshAges, setText, toast } from "./dom.js";
import { move, refreshQueue, showKind } from "./queue.js";
import { refreshReputation } from "./reputation.js";

const POLL_MS = 600;
const HIDDEN_POLL_MS = 5000;
let view = "needs";
let urgent = null;

function route() {
  view = ["#offers", "#reputation"].includes(location.hash) ? location.hash.slice(1) : "needs";
  for (const link of document.querySelectorAll("nav a")) {
    link.setAttribute("aria-current", link.hash === `#${view}` && "page");
  }
  byId("triage").hidden = view === "reputation";
  byId("reputation").hidden = view !== "reputation";
  closePanels();
  if (view !== "reputation") showKind(view === "offers" ? "offer" : "need");
  refresh();
}

function showStatus(status) {
  refreshAges(status.now);
  setText(byId("need-count"), (status.open + status.claimed).toLocaleString());
  setText(byId("offer-count"), status.offers.toLocaleString());
  setText(byId("alert-count"), status.alerts ? plural(status.alerts, "spike") : "");
  setText(byId("urgent-count"), status.urgent ? `${status.urgent.toLocaleString()} urgent` : "");
  document.title = status.urgent ? `(${status.urgent}) Tocsin` : "Tocsin";
  if (urgent !== null && status.urgent > urgent)
    setText(byId("announcer"), `${plural(status.urgent, "urgent need")} unclaimed`);
  urgent = status.urgent;
  byId("compose").hidden = status.learnt === undefined;
  setText(
    byId("learnt"),
    status.learnt ? `Learnt from ${plural(status.learnt, "correction")}` : "",
  );
}

function showTrouble(reason) {
  byId("trouble").hidden = !reason;
  setText(
    byId("trouble"),
    reason ? `${capital(reason)}. What you see may be out of date. Trying again…` : "",
  );
  setText(byId("live"), reason ? "Not live" : "Live");
  byId("live").classList.toggle("on", !reason);
}

async function refresh() {
  if (byId("sign-in").open) return;
  try {
    const [status] = await Promise.all([
      get("status"),
      view === "reputation" ? refreshReputation() : refreshQueue(),
    ]);
    showStatus(status);
    showTrouble(status.obstacle);
  } catch (error) {
    showTrouble(error.message);
  }
}

async function poll() {
  await refresh();
  setTimeout(poll, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
}

async function compose(text, missed = false) {
  try {
    const record = await post("posts", { text, missed });
    if (record.case) select(record.case);
    if (missed) return act("correct", () => ({ aid: "need" }), { id: record.case });
    byId("compose").reset();
    const kind = { need: "a need", availability: "an offer", both: "a need and an offer" }[
      record.aid
    ];
    toast(
      `Read as ${kind ?? "neither need nor offer"}: need ${percent(record.need_score)}, ${record.intention}, ${record.sentiment}`,
      kind ? {} : { label: "It is a need", onclick: () => compose(text, true) },
    );
  } catch (error) {
    toast(capital(error.message), { bad: true });
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
    return;
  const typing = event.target.matches("input, select");
  if (event.key === "Escape") return typing ? event.target.blur() : closePanels();
  if (typing || !byId("keys-on").checked) return;
  const key = event.key.toLowerCase();
  if (key === "?") byId("keys").showModal();
  else if (key === "/") {
    event.preventDefault();
    document.querySelector(".split:not([hidden]) input").focus();
  } else if (view === "reputation") return;
  else if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
  else if (!event.repeat) pressKey(key);
}

byId("keys-on").checked = remembered.get("keys") !== "false";
byId("keys-on").addEventListener("change", ({ target }) =>
  remembered.set("keys", String(target.checked)),
);
byId("show-keys").addEventListener("click", () => byId("keys").showModal());
byId("compose").addEventListener("submit", (event) => {
  event.preventDefault();
  compose(event.target.elements.text.value);
});
document.addEventListener("keydown", onKey);
document.addEventListener("changed", refresh);
document.addEventListener("visibilitychange", refresh);
addEventListener("hashchange", route);
route();
setTimeout(poll, POLL_MS);
