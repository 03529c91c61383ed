// A copy of the server's list of runs, told as "runs" whenever it is fetched.
// Requests go one at a time, so replies cannot cross. One that gets no reply changes nothing.

import { hideProgress, showProgress } from "./progress.js";
import { goTo, showScreen } from "./screens.js";
import { ask, queue, request } from "./server.js";
import { loseTable, on, remember, state, tell } from "./state.js";

const BUSY_MILLISECONDS = 250;
const IDLE_MILLISECONDS = 30_000; // This also keeps the server from dropping the table as unused.
const PATIENCE_MILLISECONDS = 10_000;

export let runs = [];
const inTurn = queue();
let timer;

export const runPath = (number) => `${state.table.path}/runs/${number}`;
export const runNumbered = (wanted) => runs.find(({ number }) => number === wanted);

/** Ask for a run, and show it when it is done. The server starts no run twice.
 *  If it fails, its fault is told as `topic`. */
export function startRun(path, body, topic = "run-fault") {
  remember({ awaited: { path, body, topic, isWatched: true } });
  tell(topic, null);
  showAwaited();
  poll();
}

export function showRun(number) {
  const isAwaited = state.awaited?.number === number;
  remember({ shown: number, awaited: isAwaited ? null : state.awaited });
  showAwaited();
  goTo("groups");
  tell("runs");
}

/** Send a request that changes a run, and fetch the list again. */
export function changeRun(method, path, body) {
  return inTurn(async () => {
    await request(method, path, body);
    await fetchRuns();
  });
}

function cancelAwaited() {
  const { awaited, table } = state;
  remember({ awaited: null });
  showAwaited();
  // By its turn, a request that was under way has given the number.
  const cancel = () => request("POST", `${table.path}/runs/${awaited.number}/cancel`);
  inTurn(() => awaited.number && cancel().catch(() => {}));
  poll();
}

function poll() {
  const { awaited } = state; // One that is asked for later must wait for any cancelling between.
  clearTimeout(timer);
  inTurn(async () => {
    const table = state.table;
    if (!table) return;
    try {
      if (awaited && awaited === state.awaited && !awaited.number) await send(awaited);
      await fetchRuns();
    } catch (error) {
      if (table !== state.table) return;
      if (error.isForgotten) return loseTable(error);
      showAwaited(error.message);
    }
    const isBusy = runs.some((run) => run.state === "running") || isAtWork();
    clearTimeout(timer);
    timer = setTimeout(poll, isBusy ? BUSY_MILLISECONDS : IDLE_MILLISECONDS);
  });
}

const isAtWork = () => state.awaited && runNumbered(state.awaited.number)?.state !== "done";

async function send(awaited) {
  try {
    awaited.number = (await ask("POST", awaited.path, awaited.body)).number;
    remember();
  } catch (error) {
    if (error.isUnreachable) throw error;
    if (awaited === state.awaited) fail(error.fault);
  }
}

async function fetchRuns() {
  const { table } = state;
  const reply = await ask("GET", table.path, undefined, AbortSignal.timeout(PATIENCE_MILLISECONDS));
  if (table !== state.table) return;
  runs = reply.runs;
  if (runNumbered(state.shown)?.state !== "done") {
    remember({ shown: runs.findLast((run) => run.state === "done")?.number ?? null });
  }
  if (state.awaited?.number) conclude(runNumbered(state.awaited.number));
  showAwaited();
  showScreen();
  tell("runs");
}

function conclude(run) {
  if (!run || run.state === "cancelled") remember({ awaited: null });
  else if (run.state === "failed") fail(run.fault);
  else if (run.state === "done" && state.awaited.isWatched) showRun(run.number);
}

function fail(fault) {
  const { topic } = state.awaited;
  remember({ awaited: null });
  tell(topic, fault);
}

function showAwaited(trouble) {
  if (!state.awaited) return hideProgress("running");
  const { number, task = "", notices = [], ...run } = runNumbered(state.awaited.number) ?? {};
  const ready = { title: `Run ${number} is ready`, share: 1, action: "Show it" };
  showProgress(
    "running",
    run.state === "done"
      ? { ...ready, onAction: () => showRun(number) }
      : {
          title: "Finding the groups",
          detail: trouble ?? [task, ...notices].join(". "),
          time: run.seconds ? `${run.seconds} s` : "",
          share: run.share,
          action: "Cancel",
          onAction: cancelAwaited,
        },
  );
}

on("table", () => {
  runs = [];
  showAwaited();
  poll();
});
addEventListener("focus", poll); // Another tab may have changed the runs.
// A run that ends must not take the screen from someone who has begun to type.
addEventListener("input", () => {
  if (state.awaited) remember({ awaited: Object.assign(state.awaited, { isWatched: false }) });
});
addEventListener("keydown", ({ key, target }) => {
  const hasOwnUse = target.matches?.("select, [type=search]");
  if (key === "Escape" && isAtWork() && state.awaited.isWatched && !hasOwnUse) cancelAwaited();
});
