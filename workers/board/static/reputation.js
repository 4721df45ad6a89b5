import { get, newestOnly } from "./api.js";
import { backButton, byId, capital, draw, drawList, el, openPanel, plural } from "./dom.js";
import { age, postLink, postText, setText, tag } from "./dom.js";

// From the bottom of a bar up. What alerts watch comes first, where heights compare best.
const STACKS = {
  sentiment: ["negative", "neutral", "positive"],
  intention: ["influence", "inform", "emotional", "stylish", "engage", "clarify"],
};
const STEP = 24;
const ALERTS_SHOWN = 4;
const form = byId("chart-filters");
const panel = byId("window");
const turn = newestOnly();
let back = 0;
let chosen = null;

const changed = () => document.dispatchEvent(new Event("changed"));
const isChosen = (point) => chosen?.entity === point.entity && chosen.start === point.start;

function clock(iso) {
  const today = new Date(iso).toDateString() === new Date().toDateString();
  return new Date(iso).toLocaleString([], {
    timeStyle: "short",
    dateStyle: today ? undefined : "medium",
  });
}

function choose(point, open = true) {
  chosen = point;
  if (open) openPanel(panel);
  changed();
}

export async function refreshReputation() {
  const isNewest = turn();
  const { entity, by } = Object.fromEntries(new FormData(form));
  const data = await get("reputation", { entity, back });
  const point = chosen ?? data.alerts[0];
  const posts =
    point && (await get("reputation/posts", { entity: point.entity, start: point.start }));
  if (!isNewest()) return;
  chosen =
    data.charts
      .flatMap((chart) => chart.windows)
      .find((each) => each.entity === point?.entity && each.start === point.start) ?? point;
  const alerts = data.alerts.slice(0, ALERTS_SHOWN);
  draw(byId("alerts"), alerts, () => alerts.map(alertRow));
  draw(byId("legend"), [by, data.total > 0], () => data.total > 0 && legend(by, data.window_s));
  drawList(
    byId("charts"),
    data.charts,
    (chart) => chart.entity,
    createChart,
    (node, chart) => updateChart(node, chart, by),
  );
  setText(byId("chart-note"), note(data, entity));
  byId("later").disabled = !back;
  draw(panel, [chosen, posts], () => [backButton(), ...windowPanel(posts)]);
}

function note({ total, charts }, entity) {
  if (total > charts.length)
    return `Showing ${charts.length} of ${total} entities. Search to find the others.`;
  if (total) return "";
  return entity
    ? "No entity has that name."
    : "No mentions yet. Start the workers with --entities FILE to watch some names.";
}

function legend(by, seconds) {
  const length = seconds % 60 ? plural(seconds, "second") : plural(seconds / 60, "minute");
  return [
    ...STACKS[by].map((name) =>
      el("span", { class: "key" }, el("i", { class: name }), capital(name)),
    ),
    el("span", { class: "quiet end" }, `Posts in each ${length.replace(/^1 /, "")}`),
  ];
}

function alertRow(alert) {
  return el(
    "li",
    {},
    el(
      "button",
      {
        type: "button",
        class: "row urgent",
        "data-name": JSON.stringify(alert),
        onclick: () => choose(alert),
      },
      el(
        "span",
        { class: "line" },
        tag("Spike", "urgent"),
        el("strong", {}, el("bdi", {}, alert.entity)),
        el(
          "span",
          {},
          `${plural(alert.count, `${alert.signal} post`)}, where ${alert.expected} is usual`,
        ),
        el("span", { class: "quiet end" }, age(alert.start)),
      ),
    ),
  );
}

function createChart() {
  const bars = el("div", { class: "bars", role: "group", onkeydown: moveAlong });
  return el(
    "figure",
    {},
    el("figcaption", { class: "line" }),
    bars,
    el("div", { class: "line quiet axis" }),
  );
}

function moveAlong(event) {
  const next = { ArrowLeft: event.target.previousSibling, ArrowRight: event.target.nextSibling }[
    event.key
  ];
  if (!next) return;
  event.preventDefault();
  next.focus();
  choose(next.point, false);
}

function updateChart({ children: [caption, bars, axis] }, { entity, windows }, by) {
  const peak = Math.max(...windows.map((point) => point.volume), 0);
  const total = windows.reduce((sum, point) => sum + point.volume, 0);
  draw(caption, [total, peak], () => [
    el("strong", {}, el("bdi", {}, entity)),
    el("span", { class: "quiet" }, plural(total, "post")),
    el("span", { class: "quiet end" }, `Peak ${peak.toLocaleString()}`),
  ]);
  const ends = windows.length ? [windows[0].start, windows.at(-1).end] : [];
  draw(axis, ends, () => ends.map((iso) => el("span", {}, clock(iso))));
  bars.setAttribute("aria-label", entity);
  const stop = windows.find(isChosen) ?? windows.at(-1);
  const createBar = () =>
    el("button", { type: "button", onclick: ({ currentTarget }) => choose(currentTarget.point) });
  drawList(
    bars,
    windows,
    (point) => point.start,
    createBar,
    (bar, point) => {
      const parts = STACKS[by].map((name) => `${point[by][name]} ${name}`).join(", ");
      const label = `${clock(point.start)}: ${plural(point.volume, "post")}, ${parts}${point.alerts.length ? ". Spike" : ""}`;
      Object.assign(bar, { point, title: label, tabIndex: point === stop ? 0 : -1 });
      bar.setAttribute("aria-label", label);
      bar.setAttribute("aria-current", isChosen(point));
      bar.classList.toggle("spike", point.alerts.length > 0);
      draw(bar, [point[by], peak], () =>
        STACKS[by].map((name) => segment(name, point[by][name] / (peak || 1))),
      );
    },
  );
}

function segment(name, share) {
  const node = el("i", { class: name });
  node.style.height = `${share * 100}%`;
  return share > 0 && node;
}

function windowPanel(posts) {
  if (!chosen) return [el("p", { class: "empty" }, "Choose a bar to see the posts behind it.")];
  const counts = (label) =>
    STACKS[label]
      .filter((name) => chosen[label]?.[name])
      .map((name) => tag(`${chosen[label][name]} ${name}`));
  const signals = chosen.alerts ?? [chosen.signal];
  const behindSpike = (each) =>
    Number(signals.includes(each.sentiment) || signals.includes(each.intention));
  const row = (each) =>
    el(
      "li",
      { class: "row" },
      postText(each.text),
      el(
        "span",
        { class: "facts quiet" },
        [each.sentiment, each.intention]
          .filter(Boolean)
          .map((name) => el("span", {}, capital(name))),
        postLink(each.url),
      ),
    );
  return [
    el(
      "h2",
      {},
      el("bdi", {}, chosen.entity),
      el("span", { class: "quiet" }, ` from ${clock(chosen.start)}`),
    ),
    chosen.sentiment &&
      el(
        "dl",
        {},
        Object.keys(STACKS).flatMap((label) => [
          el("dt", {}, capital(label)),
          el("dd", {}, counts(label)),
        ]),
      ),
    el(
      "h3",
      {},
      posts.length < chosen.volume
        ? `${posts.length} of its ${plural(chosen.volume, "post")}`
        : plural(posts.length, "post"),
    ),
    posts.length > 0 &&
      el(
        "ul",
        { class: "rows boxed" },
        [...posts].sort((a, b) => behindSpike(b) - behindSpike(a)).map(row),
      ),
  ];
}

form.addEventListener("input", changed);
form.addEventListener("submit", (event) => event.preventDefault());
for (const [id, step] of [
  ["earlier", STEP],
  ["later", -STEP],
]) {
  byId(id).addEventListener("click", () => {
    back = Math.max(back + step, 0);
    changed();
  });
}
