// The one store. A screen is a function of this state, and is drawn again after every change.

/** What outlives a reload, beside what the server keeps. */
const KEPT = {
  theme: null,
  /** What has been typed and chosen on each screen. */
  forms: {},
  /** The ids of the last takes, and of the pieces on show in Compose and in Edit. */
  takes: [],
  take: null,
  editing: null,
  /** For each piece lately heard: the place, the passage, and who is muted. */
  desks: {},
  /** Edits by hand that the server has yet to confirm. */
  outbox: [],
  /** The turns of a duet that is not in the library yet. */
  turns: [],
  /** A listening test that someone is in the middle of. */
  sitting: null,
};
const PREFIX = "ritornello.";

const recalled = ([name, usual]) => [
  name,
  JSON.parse(localStorage.getItem(PREFIX + name)) ?? usual,
];

export const state = {
  ...Object.fromEntries(Object.entries(KEPT).map(recalled)),
  // As the server last told it.
  revision: "",
  pieces: [],
  styles: [],
  folders: [],
  tests: [],
  trash: [],
  lesson: null,
  /** The ids of work that was begun before a reload, and goes on. */
  unwatched: [],
  isWarm: true,
  isConnected: true,
  // Of this visit.
  screen: "compose",
  detail: undefined,
  playing: null,
  jobs: {},
  notice: null,
  /** Text in a box that is not stored yet. */
  typed: {},
  /** For each piece, its music with the outbox's edits made. */
  drafts: {},
  chosenNotes: new Set(),
  chordEntry: null,
  book: null,
  unusable: null,
  turn: "waiting",
  midi: null,
  clip: {},
  reveal: null,
  showsKey: false,
};

const subscribers = [];
let isDue = false;

export const subscribe = (subscriber) => subscribers.push(subscriber);

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const name of Object.keys(changes)) if (name in KEPT) keep(name);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    for (const subscriber of subscribers) subscriber();
  });
}

/** Change some entries of one part of the state. Undefined removes an entry. */
export function amend(name, changes) {
  const entries = Object.entries({ ...state[name], ...changes });
  update({ [name]: Object.fromEntries(entries.filter(([, value]) => value !== undefined)) });
}

function keep(name) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(state[name]));
  } catch {
    // The browser's storage is full or off, and the studio goes on without it.
  }
}

/** A screen's fields. `bind(name)` gives a control its `value` and its `set`. */
export function formOf(screen, usual) {
  const form = {
    get values() {
      return { ...usual, ...state.forms[screen] };
    },
    set: (changes) => amend("forms", { [screen]: { ...state.forms[screen], ...changes } }),
    reset: (values) => amend("forms", { [screen]: values }),
    bind: (name) => ({ value: form.values[name], set: (value) => form.set({ [name]: value }) }),
  };
  return form;
}

export const entryOf = (shelf, id) => state[shelf].find((entry) => entry.id === id);

export function go(address) {
  location.hash = address;
}
