// Requests to the server. Every failure is an Error whose message can be shown as it is.

const UNREACHABLE = "Covey is not running any more. Start it again, then choose your file again.";

/** The response to a request whose body, if any, is a file or something to send as JSON. */
export async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const response = await fetch(path, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
  }).catch((error) => {
    throw signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw Object.assign(new Error(detail), { forgotten: response.status === 404 });
}

export const ask = async (...parts) => (await request(...parts)).json();
