// Changing a piece. Changes reach the server one at a time, in the order that they were made.

import { job } from "../core/actions.js";
import { call, GONE, post } from "../core/api.js";
import { amend, entryOf, state, update } from "../core/store.js";
import { shelve } from "../core/stored.js";
import { deskOf, setDesk } from "./desk.js";
import { keyOf, musicOf, pathOf, receive, secondsAt, withNotes } from "./music.js";

let queue = Promise.resolve();

/** Run this once every earlier change has been made. */
export function inTurn(run) {
  const turn = queue.then(run);
  queue = turn.catch(() => {});
  return turn.then((result) => result); // a promise of its own, whose failure is not yet handled
}

/** Nothing else may change a piece while the model works on it, or while its other side is heard. */
export const isLocked = (id) => Boolean(state.jobs[id]) || deskOf(id).hearsOther;

/** Remove some notes and add others. The screen shows it at once, and the outbox keeps it. */
export function mend(id, change, remove, add) {
  const music = musicOf(id).value;
  const timed = add.map((note) => ({
    ...note,
    on: secondsAt(music, note.start),
    off: note.off < 0 ? -1 : secondsAt(music, note.end),
  }));
  // A note takes the place of one that it lands on.
  const keys = new Set([...remove, ...add].map(keyOf));
  const pitches = new Set([...remove, ...add].map((note) => note.pitch));
  const gone = new Set(
    music.notes.filter((note) => pitches.has(note.pitch) && keys.has(keyOf(note))),
  );
  const notes = music.notes.filter((note) => !gone.has(note)).concat(timed);
  amend("drafts", {
    [id]: withNotes(
      music,
      notes.sort((a, b) => a.start - b.start),
    ),
  });

  const row = ({ pitch, start, end, velocity, hand, strip }) => [
    pitch,
    start,
    end,
    velocity,
    hand,
    music.strips[strip].track,
  ];
  const step = { remove: [...gone].map(row), add: add.map(row) };
  const last = state.outbox.at(-1);
  const joins = last && !last.isSent && last.id === id && last.change === change;
  const edit = joins
    ? { ...last, steps: [...last.steps, step] }
    : { id, change, token: crypto.randomUUID(), steps: [step] };
  update({
    outbox: [...state.outbox.slice(0, joins ? -1 : undefined), edit],
    chosenNotes: new Set(add.map(keyOf)),
  });
  return flush();
}

/** Send the outbox. If the server is away it waits; an edit that is refused takes its sequels along. */
export const flush = () =>
  inTurn(async () => {
    while (state.outbox.length) {
      const { id, change, token, steps } = state.outbox[0];
      update({ outbox: state.outbox.with(0, { ...state.outbox[0], isSent: true }) });
      const outcome = await post(`pieces/${id}/notes`, { change, token, steps }).catch((e) => e);
      if (outcome.message === GONE) return update({ isConnected: false });
      const isRefused = outcome instanceof Error;
      update({ outbox: state.outbox.slice(1).filter((edit) => !isRefused || edit.id !== id) });
      if (!state.outbox.some((edit) => edit.id === id)) amend("drafts", { [id]: undefined });
      if (isRefused) throw outcome;
      receive(outcome);
    }
  });

/** Go to the version that `pick` chooses from the piece's entry, if it chooses one. */
export const goTo = (id, pick) =>
  inTurn(async () => {
    const version = !state.jobs[id] && pick(entryOf("pieces", id));
    if (!version) return;
    shelve("pieces", await call("PUT", `pieces/${id}/version`, { version }));
    setDesk(id, { hearsOther: false, ...(deskOf(id).other === version && { other: null }) });
  });

export const undo = (id) => goTo(id, (piece) => piece.parent);
export const redo = (id) => goTo(id, (piece) => piece.undone.at(-1));

export const setInstrument = (id, strip, program) =>
  inTurn(async () => receive(await post(`pieces/${id}/instrument`, { strip, program })));

/** Have the model make a new version. Returns the piece's entry, unless it was at work on it already. */
export async function askModel(id, words, action, asked) {
  const path = await inTurn(() => `${pathOf(id)}/${action}`);
  let piece;
  for await (const result of job(id, words, path, asked)) piece = receive(result);
  if (piece) setDesk(id, { hearsOther: false });
  return piece;
}
