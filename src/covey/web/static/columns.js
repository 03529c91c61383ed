// The list of columns, with a menu each for what it holds and what it is used for.
// What the user says of a column is kept even while a reading option takes that column away.

import { byId, counted, fillMenu, make, say } from "./dom.js";
import { KINDS, USES, filledOptions, moved, setOptions } from "./settings.js";
import { remember, state } from "./state.js";
import { offerActions, showTicks, tickBox } from "./ticks.js";

const MOST_LISTED = 500;
const USE_LABELS = [
  ["cluster", "Forms groups"],
  ["describe", "Describes only"],
  ["ignore", "Left out"],
];
const KIND_LABELS = new Map([
  ["quantity", "Quantity"],
  ["ordered", "Ordered scale"],
  ["category", "Category"],
]);
const DUTIES = { id: "names each row", weight: "weights each row", time: "dates each row" };

let columns = [];
let nameColumn = null;
let parts = new Set(); // Those of the mix, trend or pattern.
let rows = new Map();
let duties = new Map();

/** Show the columns of a plan. */
export function showColumns(plan) {
  [columns, nameColumn, parts] = [plan.columns, plan.name_column, new Set(plan.parts)];
  const filled = filledOptions();
  duties = new Map(Object.entries(DUTIES).map(([option, duty]) => [filled[option], duty]));
  byId("column-search").value = state.search;
  byId("reset-columns").hidden = ![...USES, ...KINDS].some((list) => list in state.options);
  listMatches();
}

const listFor = (use) => (use === "cluster" ? "use" : use);
const wishFor = (name, lists) => lists.find((list) => state.options[list]?.includes(name));
const isFixed = ({ name, role }) => duties.has(name) || ["empty", "constant"].includes(role);
const settable = (some) => some.filter((column) => !isFixed(column)).map(({ name }) => name);
const setUse = (names, use) => setOptions(moved(names, USES, listFor(use)));

/** Form the groups from these columns alone. Those that formed them until now only describe. */
function useOnly(names) {
  const forming = columns.filter(({ use }) => use === "cluster").map(({ name }) => name);
  const others = moved([...new Set([...forming, ...(state.options.use ?? [])])], USES, "describe");
  setOptions(moved(names, USES, "use", others));
}

function matches() {
  const wanted = state.search.trim().toLowerCase();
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
  showTicks(settable(columns), settable(found));
  const unlisted = found.length - listed.length;
  const remark = unlisted ? `Search to reach ${counted(unlisted, "more column")}.` : "";
  say("columns-unlisted", found.length ? remark : "No column has such a name.");
}

function row(name) {
  const kind = make("select", { className: "kind", ariaLabel: `What ${name} holds` });
  kind.onchange = () => setOptions(moved([name], KINDS, kind.value));
  const use = make("select", { className: "use", ariaLabel: `Role of ${name}` });
  use.onchange = () => setUse([name], use.value);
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
    fillMenu(use, USE_LABELS, column.use);
    box.disabled = kind.disabled = use.disabled = isFixed(column);
  };
  return { element, show };
}

function showKind(menu, { name, role }) {
  const wish = wishFor(name, KINDS);
  if (wish) return fillMenu(menu, [["", "As detected"], ...KIND_LABELS], wish);
  const detected = KIND_LABELS.get(role) ?? role[0].toUpperCase() + role.slice(1);
  fillMenu(menu, [["", detected], ...[...KIND_LABELS].filter(([kind]) => kind !== role)], "");
}

function reason({ name, use, reason }) {
  const wish = wishFor(name, USES);
  if (duties.has(name)) return duties.get(name);
  if (wish && wish !== listFor(use)) return `cannot take that role: ${reason}`;
  if (!parts.has(name) && (wish || (use !== "ignore" && wishFor(name, KINDS)))) return "your choice";
  return name === nameColumn && use === "ignore" ? DUTIES.id : reason;
}

/** A range, which the reason gives, says more of numbers than a few examples would. */
function glimpse({ title, role, examples }) {
  return joined(title, role !== "quantity" && role !== "ordered" && examples.join("; "));
}

const joined = (...parts) => parts.filter(Boolean).join(" · ");

offerActions([
  ["Only these form groups", useOnly],
  ["Add to those that do", (names) => setUse(names, "cluster")],
  ...USE_LABELS.slice(1).map(([use, label]) => [label, (names) => setUse(names, use)]),
]);
byId("column-search").oninput = ({ target }) => {
  remember({ search: target.value });
  listMatches();
};
byId("reset-columns").onclick = () => {
  setOptions(Object.fromEntries([...USES, ...KINDS].map((list) => [list, null])));
  byId("column-search").focus();
};
