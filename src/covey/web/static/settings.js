// The settings of the next run. Each change is told as "settings", and the screen is drawn from them.

import { setup } from "./server.js";
import { remember, state, tell } from "./state.js";

export const USES = ["use", "describe", "ignore"];
export const KINDS = ["quantity", "ordered", "category"];

export const currentJob = () => setup.jobs.find(({ name }) => name === state.job) ?? setup.jobs[0];
const method = () => state.options.method ?? "auto";
export const applies = ({ methods }) => !methods || methods.includes(method());
export const choicesOf = (control) => control.method_choices[method()] ?? control.choices;

/** Change some options. A blank clears one. */
export function setOptions(values) {
  const isSet = ([, value]) => value !== null && value !== false && value.length !== 0;
  const options = Object.entries({ ...state.options, ...values }).filter(isSet);
  remember({ options: Object.fromEntries(options) });
  tell("settings");
}

/** Choose a job. An option that the two jobs ask for in different places, as `time`, is not shared. */
export function setJob(job) {
  const before = currentJob();
  remember({ job });
  const places = new Map(currentJob().controls.map(({ name, place }) => [name, place]));
  const own = before.controls.filter(({ name, place }) => (places.get(name) ?? place) !== place);
  const among = (options = {}) =>
    Object.fromEntries(own.map(({ name }) => [name, options[name] ?? null]));
  if (own.length) remember({ aside: { ...state.aside, [before.name]: among(state.options) } });
  setOptions(among(state.aside[job]));
}

/** The lists of `USES` or `KINDS`, with these columns in the one `chosen` and in no other. */
export function moved(names, lists, chosen, options = state.options) {
  const moving = new Set(names);
  const others = (list) => (options[list] ?? []).filter((name) => !moving.has(name));
  return Object.fromEntries(
    lists.map((list) => [list, list === chosen ? [...others(list), ...names] : others(list)]),
  );
}

/** Take the advice of a message. Its columns join those that an option has already. */
export function takeAdvice({ settings, job }) {
  if (job) setJob(job);
  const options = { ...state.options };
  for (const [name, value] of Object.entries(settings)) {
    const lists = [USES, KINDS].find((each) => each.includes(name)) ?? [name];
    const change = Array.isArray(value) ? moved(value, lists, name, options) : { [name]: value };
    Object.assign(options, change);
  }
  setOptions(options);
}

/** The options that are filled in, and that the chosen job and method take. */
export function filledOptions(isWanted = () => true) {
  const filled = {};
  for (const control of currentJob().controls.filter(applies).filter(isWanted)) {
    const typed = state.options[control.name];
    // A separator may be a space.
    const value = typeof typed === "string" ? typed.trim() || typed : typed;
    const isOffered = control.kind !== "choice" || value in choicesOf(control);
    if (value && value !== control.default && isOffered) filled[control.name] = value;
  }
  return filled;
}
