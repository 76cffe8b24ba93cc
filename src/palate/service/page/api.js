// The public API, which is all that the page uses.

const KEY = "palate.key";
const PATIENCE_MILLISECONDS = 30000;

export class ApiError extends Error {
  /** The status is 0 if the server did not answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const key = {
  get: () => localStorage.getItem(KEY),
  set: (text) => localStorage.setItem(KEY, text),
  forget: () => localStorage.removeItem(KEY),
  /** No server has a key beyond ASCII, and a browser would refuse to send one. */
  isPossible: (text) => /^[ -~]+$/.test(text),
};

export async function call(method, path, body, signal = AbortSignal.timeout(PATIENCE_MILLISECONDS)) {
  const headers = { "Content-Type": "application/json" };
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  let response;
  try {
    response = await fetch(`v1/${path}`, { method, headers, signal, body: JSON.stringify(body) });
    if (response.status === 204) return null;
    if (response.ok) return await (response.headers.get("Content-Type").includes("json") ? response.json() : response.blob());
  } catch {
    throw new ApiError(0, "The server cannot be reached.");
  }
  if (response.status === 401) dispatchEvent(new Event("locked"));
  const problem = await response.json().catch(() => ({}));
  throw new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`);
}
