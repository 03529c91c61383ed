// The second screen: the server's plan for the table under the present settings.

import { showColumns } from "./columns.js";
import { byId, counted, make, say } from "./dom.js";
import { offerColumns } from "./fields.js";
import { worded } from "./messages.js";
import { startRun } from "./runs.js";
import { goTo, screen } from "./screens.js";
import { ask, queue } from "./server.js";
import { currentJob, filledOptions } from "./settings.js";
import { loseTable, on, remember, state } from "./state.js";

const inTurn = queue();
const faults = { run: null, plan: null };
let wanted = null; // The latest request for a plan, as JSON.
let isFirstPlan = true;

const planRequest = () => [
  `${state.table.path}/plan?job=${currentJob().name}`,
  filledOptions(({ rereads }) => rereads),
];

function openTable(plan) {
  [wanted, isFirstPlan] = [null, true];
  showFaults({ run: null, plan: null });
  if (!state.table) return;
  say("table-name", state.table.name);
  byId("screen-table").classList.add("unread");
  for (const fold of byId("screen-table").querySelectorAll("details")) fold.open = false;
  byId("table-fault").replaceChildren();
  if (!plan || state.job) return refresh();
  wanted = JSON.stringify(planRequest());
  showPlan(plan);
}

/** Fetch the plan, if the settings have changed it. One that a later edit has overtaken is dropped. */
function refresh() {
  const [path, options] = planRequest();
  const asked = JSON.stringify([path, options]);
  if (asked === wanted) return;
  wanted = asked;
  say("table-size", "Reading…");
  say("plan", "Reading…");
  inTurn(async () => {
    try {
      const plan = asked === wanted && (await ask("POST", path, options));
      if (asked === wanted) showPlan(plan);
    } catch (error) {
      if (asked === wanted) showUnread(error);
    }
  });
}

function showPlan(plan) {
  const { rows, columns, source_columns, fault } = plan;
  byId("screen-table").classList.remove("unread");
  byId("table-fault").replaceChildren();
  say("table-size", `${counted(rows, "row")}, ${counted(columns.length, "column")}`);
  say("plan", fault.length ? "" : outline(plan));
  showFaults({ plan: fault });
  showPreview(plan.preview);
  for (const id of ["advice", "caveats", "decisions", "notes"]) {
    byId(id).replaceChildren(...plan[id].map((parts) => make("li", {}, ...worded(parts))));
  }
  offerColumns(
    columns.map(({ name }) => name),
    source_columns,
  );
  showColumns(plan);
  if (isFirstPlan && screen === "table") scrollTo(0, state.top);
  isFirstPlan = false;
}

function outline({ rows_clustered, columns, parts: { length: parts } }) {
  const { use = [], by } = filledOptions();
  const used = columns.filter((column) => column.use === "cluster");
  const isChosen = used.some(({ name }) => use.includes(name)); // Else Covey may drop some.
  const rest = parts < used.length ? ` and ${used.length - parts} more` : "";
  const basis = parts
    ? `the ${by} of ${counted(parts, "column")}${rest}`
    : `${isChosen ? "your " : used.length > 1 ? "up to " : ""}${counted(used.length, "column")}`;
  return `in ${counted(rows_clustered, "row")}, by ${basis}`;
}

function showPreview(columns) {
  const cell = (tag, { numeric }, text) => {
    const className = `${numeric ? "numeric" : ""} ${text === null ? "blank" : ""}`;
    return make(tag, { className, title: text ?? "" }, text ?? "blank");
  };
  const line = (cells) => make("tr", {}, ...cells);
  byId("preview").replaceChildren(
    line(columns.map((column) => cell("th", column, column.name))),
    ...columns[0].cells.map((_, at) => line(columns.map((c) => cell("td", c, c.cells[at])))),
  );
}

/** A refused setting, or else a failed run, is shown by the button, which is always in view. */
function showFaults(changes) {
  Object.assign(faults, changes);
  byId("run-fault").replaceChildren(...worded(faults.run ?? faults.plan ?? []));
}

/** Only a table that cannot be read at all gives way to its fault. */
function showUnread(error) {
  if (error.isForgotten) return loseTable(error);
  wanted = null;
  say("table-size", "");
  say("plan", "");
  if (!error.isUnreachable) byId("screen-table").classList.add("unread");
  const retry = make("button", { className: "link", onclick: refresh }, "Try again");
  const another = make("a", { href: "#start" }, "Choose another file");
  byId("table-fault").replaceChildren(
    make("p", {}, ...worded(error.fault)),
    make("p", {}, error.isUnreachable ? retry : another),
  );
}

byId("settings").onsubmit = (event) => {
  event.preventDefault();
  const after = state.shown ? `&after=${state.shown}` : "";
  startRun(`${state.table.path}/runs?job=${currentJob().name}${after}`, filledOptions());
};
addEventListener("scroll", () => screen === "table" && !isFirstPlan && remember({ top: scrollY }));
on("table", openTable);
on("settings", () => {
  showFaults({ run: null });
  refresh();
});
on("run-fault", (fault) => {
  showFaults({ run: fault });
  if (fault) goTo("table");
});
