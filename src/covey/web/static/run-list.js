// The table's runs, to return to, and a comparison of two of them.

import { byId, counted, fillMenu, make, say, swatch } from "./dom.js";
import { changeRun, runNumbered, runPath, runs, showRun } from "./runs.js";
import { goTo } from "./screens.js";
import { ask, setup } from "./server.js";
import { setOptions } from "./settings.js";
import { on, remember, state } from "./state.js";

const MOST_NAMED = 3;
const MOST_DOTS = 12;
let drawn;

function draw() {
  const listed = runs.filter((run) => ["running", "done"].includes(run.state));
  const facts = listed.map(({ number, groups }) => [number, groups]);
  const now = JSON.stringify([state.table?.path, state.shown, state.compared, facts]);
  if (now === drawn) return;
  drawn = now;
  const focused = document.activeElement.id;
  byId("run-list").replaceChildren(...listed.toReversed().map(entry));
  byId(focused)?.focus({ preventScroll: true });

  const others = listed.filter((run) => run.groups && run.number !== state.shown);
  const other = others.find(({ number }) => number === state.compared);
  const choices = others.map((run) => [String(run.number), `Compare with ${title(run)}`]);
  fillMenu(byId("compare"), [["", "Compare with no other run"], ...choices], other?.number ?? "");
  byId("compare").hidden = !others.length;
  byId("comparison").hidden = !other;
  if (other) compare(runNumbered(state.shown), other, now);
}

const title = ({ number, groups }) =>
  `run ${number}: ${groups ? counted(groups.length, "group") : "at work"}`;

function entry(run) {
  const { number, groups = [], verdict = "" } = run;
  const open = make(
    "button",
    { id: `run-${number}`, className: "open", disabled: !verdict, onclick: () => showRun(number) },
    make("b", {}, title(run)),
    make("span", {}, ...groups.slice(0, MOST_DOTS).map(({ colour }) => swatch(colour)), verdict),
    make("small", {}, settingsOf(run)),
  );
  open.ariaCurrent = number === state.shown ? "true" : null;
  const onclick = () => {
    if (verdict && !confirm(`Remove run ${number}, with its names?`)) return;
    changeRun("DELETE", runPath(number)).catch(({ message }) => say("runs-fault", message));
  };
  const ariaLabel = `Remove run ${number}`;
  return make("li", {}, open, make("button", { className: "remove", ariaLabel, onclick }, "×"));
}

/** What was asked of a run, in the form's words. */
function settingsOf({ job, options, revisions }) {
  const { label, controls } = setup.jobs.find(({ name }) => name === job);
  const told = controls.filter(({ name }) => name in options).map((c) => setting(c, options[c.name]));
  const all = [...(job === setup.jobs[0].name ? [] : [label]), ...told, ...revisions];
  return all.join(" · ") || "Covey's own settings";
}

function setting({ label, choices }, value) {
  if (value === true) return label;
  if (!Array.isArray(value)) return `${label}: ${choices?.[value]?.split(":")[0] ?? value}`;
  return `${label}: ${value.length > MOST_NAMED ? counted(value.length, "column") : value.join(", ")}`;
}

async function compare(run, other, asked) {
  const nodes = await ask("GET", `${runPath(run.number)}/comparison/${other.number}`).then(
    (reply) => comparison(run, other, reply),
    ({ message }) => [make("p", {}, message)],
  );
  if (asked === drawn) byId("comparison").replaceChildren(...nodes);
}

function comparison(run, other, { shared, agreement }) {
  const heading = (scope, { colour, name, rows }) =>
    make("th", { scope, title: name }, swatch(colour), name, make("small", {}, counted(rows, "row")));
  const cell = (count, { rows }) =>
    make("td", { className: 2 * count > rows ? "most" : "" }, count.toLocaleString("en"));
  const corner = make("td", {}, `Run ${run.number} down, run ${other.number} across`);
  const lines = [
    [corner, ...shared[0].map((_, at) => heading("col", other.groups[at]))],
    ...shared.map((counts, at) => [
      heading("row", run.groups[at]),
      ...counts.map((count) => cell(count, run.groups[at])),
    ]),
  ];
  const isCut = shared.length < run.groups.length || shared[0].length < other.groups.length;
  const remark =
    `Their agreement is ${agreement.toFixed(2)}: 1 if they are the same, 0 if unrelated.` +
    (isCut ? " Only the first groups are listed." : "");
  return [
    make("h2", {}, `Rows that runs ${run.number} and ${other.number} share`),
    make("p", { className: "hint" }, remark),
    make("table", {}, ...lines.map((cells) => make("tr", {}, ...cells))),
  ];
}

byId("compare").onchange = ({ target }) => {
  remember({ compared: Number(target.value) });
  draw();
};
byId("reuse").onclick = () => {
  const { job, options } = runNumbered(state.shown);
  remember({ job, options: {} });
  setOptions(options);
  goTo("table");
};
on("runs", draw);
