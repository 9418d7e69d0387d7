// Talking to the studio's server. Every failure becomes an Error with plain words.

const GONE =
  "The studio is not answering. If it was closed, start it again with: ritornello studio";

export async function request(method, path, body, signal) {
  const isRaw = body === undefined || body instanceof Blob || body instanceof FormData;
  const options = isRaw
    ? { body }
    : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, { method, signal, ...options }).catch(rethrow);
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new Error(
    failure.error ?? "Something went wrong. The terminal that runs the studio says what.",
  );
}

function rethrow(error) {
  throw error.name === "AbortError" ? error : new Error(GONE);
}

export const call = async (...values) => (await request(...values)).json();
export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);

/** Yield each result of a long job, and tell `onProgress` how it goes. `signal` cancels it. */
export async function* results(path, body, signal, onProgress) {
  const response = await request("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read().catch(rethrow)).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const { progress, error, result } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new Error(error);
      if (progress) onProgress(progress);
      else yield result;
    }
  }
}

/** What the server says of itself: its styles, limits and instrument. */
export const studio = await get("studio");

/** One of the library's lists, which screens share. It fires "change". */
class Shelf extends EventTarget {
  entries = [];

  constructor(path) {
    super();
    this.path = path;
  }

  async refresh() {
    this.#set(await get(this.path));
  }

  async change(id, changes) {
    const entry = await call("PATCH", `${this.path}/${id}`, changes);
    this.#set(
      this.entries.map((old) => (old.id === id ? entry : old)),
      entry,
    );
  }

  async discard(id) {
    await call("DELETE", `${this.path}/${id}`);
    this.#set(this.entries.filter((entry) => entry.id !== id));
  }

  async restore(id) {
    await post(`${this.path}/${id}/restore`);
    await this.refresh();
  }

  #set(entries, changed) {
    this.entries = entries;
    this.dispatchEvent(new CustomEvent("change", { detail: changed }));
  }
}

export const [pieces, styles, folders, tests] = ["pieces", "styles", "folders", "tests"].map(
  (path) => new Shelf(path),
);
