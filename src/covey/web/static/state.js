// What the user has chosen. It belongs to one tab, and outlives a reload. The runs are the server's.

const MOST_EARLIER = 7;
const blank = () => ({
  table: null, // {path, name}
  job: null,
  options: {}, // Each field's value, and the columns that were given each role and kind.
  aside: {}, // By job, the values of the options that mean something else to the present one.
  ticked: [],
  search: "",
  top: 0, // How far the list of columns is scrolled.
  awaited: null, // The run that this tab asked for: {path, body, topic, number, isWatched}.
  shown: null, // The number of the run whose report is shown.
  compared: null,
  drafts: {}, // By run and group, the names that are typed and not yet saved.
  views: {}, // By run, how far its report is scrolled, and what is unfolded.
});

const saved = JSON.parse(sessionStorage.getItem("covey-tab")) ?? {};
export const state = { ...blank(), ...saved.state };
/** The states of the tables that this tab had before, the latest first. */
export let earlier = saved.earlier ?? [];

const bus = new EventTarget();
export const on = (topic, listener) => bus.addEventListener(topic, ({ detail }) => listener(detail));
export const tell = (topic, detail) => bus.dispatchEvent(new CustomEvent(topic, { detail }));

/** Change the state, and save it at once: a tab may be duplicated or discarded without warning. */
export function remember(changes = {}) {
  Object.assign(state, changes);
  sessionStorage.setItem("covey-tab", JSON.stringify({ state, earlier }));
}

/** Go on with another table, new or earlier. The present one is kept to return to.
 *  `plan` is what the server says of it with no settings, if that is at hand. */
export function switchTo(next, plan) {
  const others = earlier.filter((each) => each !== next);
  earlier = state.table ? [{ ...state }, ...others].slice(0, MOST_EARLIER) : others;
  remember({ ...blank(), ...next });
  tell("table", plan);
}

/** The server has dropped the table. Its settings wait for the same file to be chosen again. */
export function loseTable(error) {
  const { table, job, options } = state;
  remember({ ...blank(), lost: { name: table.name, job, options } });
  tell("table");
  tell("refused", error);
}
