// What the user has chosen. It belongs to one tab, and outlives a reload.

const blank = () => ({
  table: null, // {path, name}
  job: null,
  options: {},
  uses: new Map(), // Column to "cluster", "describe" or "ignore", where the user has said.
  kinds: new Map(), // Column to "quantity", "ordered" or "category", likewise.
  running: null, // The path of the run being waited for.
  finished: null, // The path of the run whose groups are shown.
});

export const state = { ...blank(), ...JSON.parse(sessionStorage.getItem("covey")) };
state.uses = new Map(state.uses);
state.kinds = new Map(state.kinds);

export function startAfresh(table) {
  Object.assign(state, blank(), { table });
}

addEventListener("pagehide", () => {
  const saved = { ...state, uses: [...state.uses], kinds: [...state.kinds] };
  sessionStorage.setItem("covey", JSON.stringify(saved));
});
