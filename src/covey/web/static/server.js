// Requests to the server. Every failure is an Error with a `fault`, which `worded` can show.

const UNREACHABLE = "Covey does not answer. If its window was closed, start it again.";

export const failure = (message, more = {}) =>
  Object.assign(new Error(message), { fault: [message], ...more });

/** The response to a request whose body, if any, is a file or something to send as JSON. */
export async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(path, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
  }).catch(unreachable);
  if (response.ok) return response;
  const { detail, fault = [detail] } = await response.json().catch(unreachable);
  throw failure(fault.map((part) => part.text ?? part).join(""), { fault, isForgotten: response.status === 404 });
}

export const ask = async (...parts) => (await request(...parts)).json().catch(unreachable);

/** A function that does each piece of work it is given once the one before has ended. */
export function queue() {
  let last = Promise.resolve();
  return (work) => (last = last.then(work, work));
}

function unreachable() {
  throw failure(UNREACHABLE, { isUnreachable: true });
}

export const setup = await ask("GET", "/api/setup");
