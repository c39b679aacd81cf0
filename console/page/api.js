// Calls the console. A session is a cookie together with a secret that only this origin can read.

const SECRET = "remit-csrf";
const RECONNECT_MS = 2000;
let clockOffset = 0;

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get endsSession() {
    return this.status === 401 || this.status === 429;
  }
}

/** The console's time, in seconds since the Unix epoch. */
export const now = () => Date.now() / 1000 + clockOffset;

export const hasSession = () => localStorage.getItem(SECRET) !== null;

/** @param {string} path @param {RequestInit} init */
async function send(path, init) {
  const headers = {
    "content-type": "application/json",
    "x-remit-csrf": localStorage.getItem(SECRET) ?? "",
    ...init.headers,
  };
  const answer = await fetch(`/api/v1${path}`, { ...init, headers }).catch(() => {
    throw new Error("the console cannot be reached");
  });
  if (answer.ok) return answer;
  const said = await answer.json().catch(() => ({}));
  throw new Refusal(answer.status, said.error ?? `the console answered ${answer.status}`);
}

/**
 * @param {string} method @param {string} path @param {object} [body] @param {string} [bearer]
 */
export async function call(method, path, body, bearer) {
  const headers = bearer ? { authorization: `Bearer ${bearer}` } : undefined;
  const answer = await (await send(path, { method, headers, body: JSON.stringify(body) })).json();
  if (typeof answer.now === "number") clockOffset = answer.now - Date.now() / 1000;
  return answer;
}

/** @param {{token: string} | {link: string}} proof */
export async function logIn(proof) {
  localStorage.setItem(SECRET, (await call("POST", "/login", proof)).csrf);
}

export function forgetSession() {
  localStorage.removeItem(SECRET);
}

/**
 * Calls `onChange` on connecting and whenever something has changed, for as long as the page lives.
 * @param {() => void} onChange @param {(error: unknown) => void} onFault
 */
export async function follow(onChange, onFault) {
  for (;;) {
    try {
      const reader = (await send("/events", {})).body?.getReader();
      while (reader && !(await reader.read()).done) onChange();
    } catch (error) {
      onFault(error);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}
