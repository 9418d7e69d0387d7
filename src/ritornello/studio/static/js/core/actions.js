// What the user sets going. An action cannot fire twice, nor on what slides under the pointer.

import { Failure, results } from "./api.js";
import { amend, state, update } from "./store.js";

const NOTICE_MS = 8000;

// The second click of a double click is no action, whatever it lands on; nor is a key that is held.
const isAction = (target) => target.closest?.("button:not([data-repeats]), a, summary");
const drop = (event) => {
  event.preventDefault();
  event.stopImmediatePropagation();
};
addEventListener(
  "click",
  (event) => event.detail > 1 && isAction(event.target) && drop(event),
  true,
);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), true);
// A control that was clicked gives up the focus, so that Space plays and does not press it again.
addEventListener("click", ({ detail, target }) => {
  if (detail) target.closest?.("button, [type=checkbox]")?.blur();
});

/** A handler that ignores its control until it has finished. */
export const oneAtATime = (run) => async (event) => {
  const control = event.currentTarget;
  if (control.ariaBusy) return;
  control.ariaBusy = true;
  try {
    await run(event);
  } finally {
    control.ariaBusy = null;
  }
};

/** A line in the status bar. A failure stays until it is dismissed, or the user moves on. */
export function notify(text, { isFailure = false, action } = {}) {
  const notice = { text, isFailure, action };
  update({ notice });
  if (!isFailure)
    setTimeout(
      () => state.notice === notice && update({ notice: null }),
      NOTICE_MS * (action ? 2 : 1),
    );
}

export const dismissFailure = () => state.notice?.isFailure && update({ notice: null });

// Any handler may throw. Cancelling is not a failure, and only our own faults reach the console.
for (const type of ["error", "unhandledrejection"]) {
  addEventListener(type, (event) => {
    const error = event.reason ?? event.error;
    if (!error) return;
    if (error instanceof Failure || error.name === "AbortError") event.preventDefault();
    if (error.name !== "AbortError") notify(error.message, { isFailure: true });
  });
}

/**
 * Yield the results of long work, with its progress and a Cancel button in the status bar.
 * While a job of this name has yet to give a result, another is ignored; after that, it takes over.
 */
export async function* job(name, words, path, body) {
  if (state.jobs[name]?.done === 0) return;
  state.jobs[name]?.control.abort();
  const control = new AbortController();
  const isMine = () => state.jobs[name]?.control === control;
  const tell = (news) => isMine() && amend("jobs", { [name]: { ...state.jobs[name], ...news } });
  const onProgress = ({ done, total }) => {
    const share = done && total ? Math.round((100 * done) / total) / 100 : undefined;
    if (share !== state.jobs[name]?.share) tell({ share });
  };
  dismissFailure();
  amend("jobs", { [name]: { words, control, done: 0 } });
  try {
    for await (const result of results(path, body, control.signal, onProgress)) {
      tell({ done: state.jobs[name]?.done + 1 });
      yield result;
    }
  } finally {
    if (isMine()) amend("jobs", { [name]: undefined });
  }
}

/** Short work that cannot be cancelled, shown and guarded like a job. */
export async function task(name, words, run) {
  if (state.jobs[name])
    throw new Failure(`${state.jobs[name].words}. Wait a moment, then try again.`);
  dismissFailure();
  amend("jobs", { [name]: { words } });
  try {
    return await run();
  } finally {
    amend("jobs", { [name]: undefined });
  }
}
