import { get, newestOnly, request, withQuery } from "./api.js";
import { refreshCase, select, selectedId } from "./case.js";
import { byId, capital, draw, drawList, el, plural, postText, setText, toast } from "./dom.js";
import { RESOURCES, footing, heading, responder } from "./parts.js";

const PAGE = 50;
const form = byId("filters");
const list = byId("queue");
const turn = newestOnly();
let kind = "need";
let offset = 0;
let cases = [];
// Where the selected case was last seen, so that J goes on from there after it is closed.
let position = 0;

function query() {
  const values = { ...Object.fromEntries(new FormData(form)), kind };
  return values.status === "mine" ? { ...values, status: "claimed", owner: responder() } : values;
}

export function showKind(wanted) {
  if (kind === wanted) return;
  [kind, offset, position] = [wanted, 0, 0];
  select(null, { open: false });
}

export async function refreshQueue() {
  const isNewest = turn();
  const [page] = await Promise.all([
    get("cases", { ...query(), offset, limit: PAGE }),
    refreshCase(),
  ]);
  if (!isNewest()) return;
  cases = page.cases;
  if (!cases.length && offset) return turnTo(Math.max(Math.ceil(page.total / PAGE) - 1, 0) * PAGE);
  if (!selectedId() && cases.length) select(cases[0].id, { open: false });
  const at = cases.findIndex((item) => item.id === selectedId());
  if (at >= 0) position = at;
  drawList(list, cases, (item) => item.id, createRow, updateRow);
  const { text, place, resource, status } = query();
  const filtered = text || place || resource || status !== "active";
  setText(byId("summary"), `${plural(page.total, kind)}${filtered ? " found" : ""}`);
  byId("no-cases").hidden = cases.length > 0;
  setText(
    byId("no-cases"),
    filtered
      ? "Nothing matches these filters."
      : `No open ${kind}s. New ones appear here as they arrive.`,
  );
  byId("pages").hidden = page.total <= PAGE;
  setText(
    byId("page"),
    `${(offset + 1).toLocaleString()} to ${(offset + cases.length).toLocaleString()}`,
  );
  byId("previous").disabled = !offset;
  byId("next").disabled = offset + PAGE >= page.total;
}

const createRow = (item) =>
  el("li", {}, el("button", { type: "button", class: "row", onclick: () => select(item.id) }));

function updateRow({ firstChild: row }, item) {
  row.classList.toggle("urgent", item.urgent);
  row.setAttribute("aria-current", item.id === selectedId());
  // One stop for Tab. The arrow keys move within the list.
  row.tabIndex = item === (cases[position] ?? cases[0]) ? 0 : -1;
  draw(row, [item, responder()], () => [heading(item), postText(item.text), footing(item)]);
}

export function move(step) {
  const at = cases.findIndex((item) => item.id === selectedId());
  const to = at >= 0 ? at + step : Math.min(step > 0 ? position : position - 1, cases.length - 1);
  if (!cases[to]) return;
  select(cases[to].id, { open: false });
  list.children[to].firstChild.focus();
}

function turnTo(start) {
  [offset, position] = [start, 0];
  byId("scroller").scrollTop = 0;
  document.dispatchEvent(new Event("changed"));
}

async function exportCsv() {
  try {
    const blob = await (await request(withQuery("cases.csv", query()))).blob();
    const link = el("a", { href: URL.createObjectURL(blob), download: `tocsin-${kind}s.csv` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  } catch (error) {
    toast(`Could not export: ${error.message}`, { bad: true });
  }
}

async function suggestPlaces() {
  const names = await get("places", { ...query(), place: "" }).catch(() => []);
  byId("places").replaceChildren(...names.map((name) => el("option", { value: name })));
}

form.elements.resource.append(
  ...RESOURCES.map((name) => el("option", { value: name }, capital(name))),
);
for (const field of form.elements) {
  field.addEventListener(field.tagName === "SELECT" ? "change" : "input", () => turnTo(0));
}
form.addEventListener("submit", (event) => event.preventDefault());
form.elements.place.addEventListener("focus", suggestPlaces);
list.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  move(step);
});
byId("previous").addEventListener("click", () => turnTo(Math.max(offset - PAGE, 0)));
byId("next").addEventListener("click", () => turnTo(offset + PAGE));
byId("export").addEventListener("click", exportCsv);
