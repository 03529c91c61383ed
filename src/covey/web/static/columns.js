// The list of columns, with a menu each for what it holds and what it is used for.

import { byId, counted, fillMenu, make } from "./dom.js";
import { state } from "./state.js";
import { setUpTicks, showTicks, tickBox } from "./ticks.js";

const MOST_LISTED = 500;
const USES = [
  ["cluster", "Forms groups"],
  ["describe", "Describes only"],
  ["ignore", "Left out"],
];
const KINDS = new Map([
  ["quantity", "Quantity"],
  ["ordered", "Ordered scale"],
  ["category", "Category"],
]);
const SET_BY_OPTION = { id: "names each row", weight: "weights each row" };

let columns = [];
let nameColumn = null;
let rows = new Map();
let changed;

/** Connect the tools above the list. `onChange()` hears of each edit. */
export function setUpColumns(onChange) {
  changed = () => {
    offerUndo();
    onChange();
  };
  byId("column-search").oninput = listMatches;
  setUpTicks(USES, (names, use) => {
    for (const name of names) state.uses.set(name, use);
    changed();
  });
  byId("reset-columns").onclick = () => {
    keepWishesFor([]);
    byId("column-search").focus();
    changed();
  };
}

/** Show the columns of an inspection. */
export function showColumns(inspection) {
  [columns, nameColumn] = [inspection.columns, inspection.name_column];
  offerUndo();
  listMatches();
}

/** Forget what was said of any column but these. */
export function keepWishesFor(names) {
  const kept = new Set(names);
  for (const wishes of [state.uses, state.kinds]) {
    for (const name of wishes.keys()) if (!kept.has(name)) wishes.delete(name);
  }
}

/** The user's wishes as options, but for those that need `useOption`. */
export function columnOptions() {
  const options = {
    ignore: wished(state.uses, "ignore"),
    describe: wished(state.uses, "describe"),
  };
  for (const kind of KINDS.keys()) options[kind] = wished(state.kinds, kind);
  return options;
}

/** The option "use", if any column was told to form groups. It leaves out whatever it does not
 *  name, so it also names the columns in use in `inspection`, which was made without it. */
export function useOption(inspection) {
  const added = wished(state.uses, "cluster").filter((name) => !duty(name));
  const already = inspection.columns.filter(({ use }) => use === "cluster").map(({ name }) => name);
  return added.length ? [...new Set([...already, ...added])] : null;
}

const wished = (wishes, value) => [...wishes.keys()].filter((name) => wishes.get(name) === value);
const duty = (name) =>
  SET_BY_OPTION[Object.keys(SET_BY_OPTION).find((option) => state.options[option] === name)];

function offerUndo() {
  byId("reset-columns").hidden = !state.uses.size && !state.kinds.size;
}

function matches() {
  const wanted = byId("column-search").value.trim().toLowerCase();
  return columns.filter(({ name, title }) =>
    `${name} ${title ?? ""}`.toLowerCase().includes(wanted),
  );
}

/** Rows are updated in place where they can be, so that the focus stays where it is. */
function listMatches() {
  const found = matches();
  const listed = found.slice(0, MOST_LISTED);
  const before = JSON.stringify([...rows.keys()]);
  rows = new Map(listed.map(({ name }) => [name, rows.get(name) ?? row(name)]));
  for (const column of listed) rows.get(column.name).show(column);
  if (before !== JSON.stringify([...rows.keys()])) {
    byId("columns").replaceChildren(...[...rows.values()].map(({ element }) => element));
  }
  showTicks();
  const unlisted = found.length - listed.length;
  const remark = unlisted ? `Search to reach ${counted(unlisted, "more column")}.` : "";
  byId("columns-unlisted").textContent = found.length ? remark : "No column has such a name.";
}

function row(name) {
  const menu = (className, ariaLabel, wishes) => {
    const select = make("select", { className, ariaLabel });
    select.onchange = () => {
      if (select.value) state[wishes].set(name, select.value);
      else state[wishes].delete(name);
      changed();
    };
    return select;
  };
  const kind = menu("kind", `What ${name} holds`, "kinds");
  const use = menu("use", `Role of ${name}`, "uses");
  const why = make("span", { className: "hint" });
  const examples = make("span", { className: "hint examples" });
  const box = tickBox(name);
  const about = make("label", { className: "about" }, box, make("b", {}, name), why, examples);
  const element = make("li", {}, about, kind, use);
  const show = (column) => {
    element.dataset.use = column.use;
    why.textContent = joined(reason(column), column.missing && counted(column.missing, "blank"));
    examples.textContent = glimpse(column);
    showKind(kind, column);
    fillMenu(use, USES, column.use);
    const isFixed = Boolean(duty(name)) || ["empty", "constant"].includes(column.role);
    box.disabled = kind.disabled = use.disabled = isFixed;
  };
  return { element, show };
}

function showKind(menu, { name, role }) {
  if (state.kinds.has(name)) {
    fillMenu(menu, [["", "As detected"], ...KINDS], state.kinds.get(name));
  } else {
    const detected = KINDS.get(role) ?? role[0].toUpperCase() + role.slice(1);
    fillMenu(menu, [["", detected], ...[...KINDS].filter(([kind]) => kind !== role)], "");
  }
}

function reason({ name, use, reason }) {
  if (duty(name)) return duty(name);
  if (state.uses.has(name) && state.uses.get(name) !== use)
    return `cannot take that role: ${reason}`;
  if (name === nameColumn && use === "ignore") return SET_BY_OPTION.id;
  return /named by --/.test(reason) ? "your choice" : reason;
}

/** A range, which the reason gives, says more of numbers than a few examples would. */
function glimpse({ title, role, examples }) {
  return joined(title, role !== "quantity" && role !== "ordered" && examples.join("; "));
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");
