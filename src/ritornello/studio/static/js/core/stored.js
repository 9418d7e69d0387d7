// Keeping the store true to the library, whichever screen, tab or studio changes that.

import { call, get, request } from "./api.js";
import { state, update } from "./store.js";

const POLL_MS = 700;
const FIRST_RETRY_MS = 1500;
const MOST_CACHED = 80;
const cache = new Map();
let [asked, applied] = [0, 0];

/** Ask how things stand. An answer that a later one has overtaken is dropped. */
export async function sync() {
  const mine = ++asked;
  const news = await get(`state?revision=${state.revision}`).then(
    (found) => ({ ...found, isConnected: true }),
    () => ({ isConnected: false }),
  );
  if (mine < applied) return;
  applied = mine;
  const differs = ([name, value]) => JSON.stringify(value) !== JSON.stringify(state[name]);
  const due = [...cache.values()].filter((entry) => entry.retryAt < Date.now());
  for (const entry of due) Object.assign(entry, { isAsked: false, retryAt: undefined });
  if (due.length || Object.entries(news).some(differs)) update(news);
}

export async function keepInSync() {
  await sync();
  setTimeout(keepInSync, document.hidden ? 5 * POLL_MS : POLL_MS);
}

/** Change something in the library. When this returns, the store shows how that went. */
export async function send(method, path, body) {
  try {
    return await call(method, path, body);
  } finally {
    await sync();
  }
}

/** Put an entry that the server has just sent on its shelf, ahead of the next `sync`. */
export function shelve(shelf, entry) {
  const others = state[shelf].filter(({ id }) => id !== entry.id);
  applied = ++asked;
  update({ [shelf]: [entry, ...others].sort((a, b) => (a.id < b.id ? 1 : -1)) });
  return entry;
}

/**
 * `{ value, error }` of what is at this path, which is asked for if need be. The store is updated
 * when it comes. A failure is tried again, ever more slowly, and so is a path whose `tag` changes.
 */
export function fetched(path, { read = (response) => response.json(), tag } = {}) {
  const entry = cache.get(path) ?? { tag, wait: FIRST_RETRY_MS };
  remember(path, entry);
  if (entry.isAsked && entry.tag === tag) return entry;
  Object.assign(entry, { isAsked: true, tag });
  const settle = (outcome) => {
    if (entry.tag === tag) Object.assign(entry, outcome);
    update();
  };
  request("GET", path)
    .then(read)
    .then(
      (value) => settle({ value, error: undefined }),
      (error) => settle({ error, retryAt: Date.now() + entry.wait, wait: 2 * entry.wait }),
    );
  return entry;
}

export const prime = (path, value) => remember(path, { value, isAsked: true });

/** Have whatever failed asked for again, at once. */
export function forgetFailures() {
  for (const [path, { value, error }] of cache) if (error && !value) cache.delete(path);
}

function remember(path, entry) {
  cache.delete(path);
  cache.set(path, entry);
  if (cache.size > MOST_CACHED) cache.delete(cache.keys().next().value);
}
