/** @import { Draft, Kind, Opened, Place, Resolutions, Result } from "./types.js" */

/** A request that failed. The status is 0 if belay ui gave no answer. */
export class Failure extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof Failure ? error.status : undefined);

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** The token is kept in local storage, which no other port can read, so that links work in new tabs. */
const tokenKey = "token";

/**
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {RequestInit} [options]
 */
async function call(path, query, options) {
  const patience = options?.method === "POST" ? 180_000 : 30_000;
  const headers = { Authorization: `Bearer ${localStorage.getItem(tokenKey)}` };
  let response;
  let body;
  try {
    const signal = AbortSignal.timeout(patience);
    response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { headers, signal, ...options });
    body = await response.json();
  } catch {
    throw new Failure(0, "belay ui is not answering.");
  }
  if (!response.ok) {
    const sentence = String(body.error).replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
    throw new Failure(response.status, sentence.replace(/(?<![.?])$/, "."));
  }
  return body;
}

/**
 * Keeps a token if the server accepts it, so that a stale link does not displace a good one.
 * @param {string} token
 */
export async function adopt(token) {
  await call("session", {}, { headers: { Authorization: `Bearer ${token}` } });
  localStorage.setItem(tokenKey, token);
}

/** @returns {Promise<{cluster: string, namespace: string}>} */
export const session = () => call("session", {});

/** @returns {Promise<Kind[]>} */
export const kinds = () => call("kinds", {});

/**
 * Yields the names of a kind's objects, a page at a time.
 * @param {string} kind
 * @param {string} namespace
 * @returns {AsyncGenerator<string[]>}
 */
export async function* names(kind, namespace) {
  let page = "";
  do {
    const answer = await call("names", { kind, namespace, page });
    yield answer.names;
    page = answer.next;
  } while (page);
}

/**
 * @param {Place} place
 * @param {boolean} secrets
 * @returns {Promise<Opened>}
 */
export const open = (place, secrets) => call("object", { ...place, secrets: String(secrets) });

/**
 * Returns the object if it is no longer the known version.
 * @param {Draft} draft
 * @param {string} known
 * @returns {Promise<Opened | null>}
 */
export const newer = ({ place, secrets }, known) => call("object", { ...place, secrets: String(secrets), known });

/**
 * @param {"preview" | "save"} action
 * @param {Draft} draft
 * @param {Resolutions} resolutions
 * @returns {Promise<Result>}
 */
export function send(action, { opened, text, secrets }, resolutions) {
  const body = JSON.stringify({ base: opened.base, text, resolutions, showSecrets: secrets });
  return call(action, {}, { method: "POST", body });
}
