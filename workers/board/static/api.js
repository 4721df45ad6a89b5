import { byId, setText } from "./dom.js";

const TIMEOUT_MS = 15000;

// A browser may forbid storage, and the board then works until the page is closed.
const fallback = new Map();
export const remembered = {
  get(name) {
    try {
      return fallback.get(name) ?? localStorage.getItem(`tocsin-${name}`);
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`tocsin-${name}`, value);
    } catch {
      fallback.set(name, value);
    }
  },
};

byId("sign-in")
  .querySelector("form")
  .addEventListener("submit", ({ target }) => {
    remembered.set("token", target.elements.token.value.trim());
    target.reset();
  });

export async function request(path, options = {}) {
  const token = remembered.get("token");
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  let response;
  try {
    response = await fetch(`api/${path}`, { headers, ...options });
  } catch {
    throw new Error("the board does not answer");
  }
  if (response.ok) return response;
  if (response.status === 401 && token === remembered.get("token") && !byId("sign-in").open) {
    if (token) setText(byId("sign-in-note"), "That token was refused. Try again.");
    byId("sign-in").showModal();
  }
  const { error } = await response.json().catch(() => ({ error: `error ${response.status}` }));
  throw Object.assign(new Error(error), { status: response.status });
}

export const withQuery = (path, query) => `${path}?${new URLSearchParams(query)}`;

export const get = async (path, query = {}) =>
  (await request(withQuery(path, query), { signal: AbortSignal.timeout(TIMEOUT_MS) })).json();

export async function post(path, body) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return (await request(path, { method: "POST", body: JSON.stringify(body), signal })).json();
}

// Gives each call a test of whether it is still the newest, so that a slow answer is dropped.
export function newestOnly() {
  let latest = 0;
  return () => {
    const mine = ++latest;
    return () => mine === latest;
  };
}
