// The dialog shown during long work. Its button and the Escape key both cancel.

import { ask, request } from "./server.js";
import { byId } from "./dom.js";

const POLL_MILLISECONDS = 250;

/** Do `work(signal)` behind the dialog. Gives what it returns, or null if the user cancels. */
export async function waitFor(title, work) {
  const dialog = byId("waiting");
  const cancelling = new AbortController();
  // The event comes late, so it may be that of the work before this one.
  dialog.onclose = () => dialog.open || cancelling.abort();
  byId("waiting-title").textContent = title;
  showProgress({});
  dialog.showModal();
  try {
    return await work(cancelling.signal);
  } catch (error) {
    if (cancelling.signal.aborted) return null;
    throw error;
  } finally {
    dialog.onclose = null;
    dialog.close();
  }
}

/** Show a run's progress until it ends. Gives its last status, or null if it was cancelled. */
export async function follow(path, signal) {
  while (!signal.aborted) {
    const status = await ask("GET", path);
    if (status.state === "failed") throw new Error(status.fault);
    if (status.state !== "running") return status.state === "done" ? status : null;
    showProgress(status);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
  await request("POST", `${path}/cancel`);
  return null;
}

function showProgress({ task = "", share = null, seconds = 0, notices = [] }) {
  if (share === null) byId("waiting-bar").removeAttribute("value");
  else byId("waiting-bar").value = share;
  const texts = { task, time: seconds ? `${seconds} s` : "", notices: notices.join(" ") };
  for (const [part, text] of Object.entries(texts)) {
    const element = byId(`waiting-${part}`);
    // A screen reader repeats whatever is written again.
    if (element.textContent !== text) element.textContent = text;
  }
}
