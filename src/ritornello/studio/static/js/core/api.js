// Talking to the studio's server. Every failure becomes a `Failure` with plain words.

export const GONE =
  "The studio is not answering. If it was closed, start it again with: ritornello studio";

export class Failure extends Error {}

export async function request(method, path, body) {
  const isRaw = body === undefined || body instanceof Blob || body instanceof FormData;
  const options = isRaw
    ? { body }
    : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(`api/${path}`, { method, ...options }).catch(gone);
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new Failure(
    failure.error ?? "Something went wrong. The terminal that runs the studio says what.",
  );
}

function gone() {
  throw new Failure(GONE);
}

export const call = async (...values) => (await request(...values)).json().catch(gone);
export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);

/** Yield each result of a long job, and tell `onProgress` how it goes. `signal` cancels it. */
export async function* results(path, body, signal, onProgress) {
  const response = await request("POST", path, body);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read().catch(gone)).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const { job, progress, error, result } of lines.map((line) => JSON.parse(line))) {
      if (error) throw new Failure(error);
      if (job) {
        const cancel = () =>
          Promise.allSettled([request("DELETE", `jobs/${job}`), reader.cancel()]);
        if (signal.aborted) cancel();
        else signal.onabort = cancel;
      } else if (progress) onProgress(progress);
      else if (!signal.aborted) yield result;
    }
  }
  signal.throwIfAborted();
}

/** What the server says of itself: its styles, limits and choices. */
export const studio = await get("studio");
