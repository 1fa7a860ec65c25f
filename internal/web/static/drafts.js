/** @import { Draft, Place } from "./types.js" */

// Unsaved edits. They outlast a visit to another object and, in this tab's session storage, a reload.
// A Secret's edit stays in memory, because a browser may write that storage to disk.

/** @type {Map<string, Draft>} */
const unsaved = new Map();
const storeAfter = 1000;
let storeTimer = 0;
let prefix = "";

/** @param {Place} place */
export const linkTo = ({ namespace, kind, name }) =>
  `#${new URLSearchParams(Object.entries({ namespace, kind, name }).filter(([, value]) => value))}`;

/** @param {Draft} draft */
export const isChanged = (draft) => draft.text !== draft.opened.text;

/** @param {Draft} draft */
export const isSecret = ({ opened }) => opened.object.kind === "Secret" && opened.object.apiVersion === "v1";

/**
 * Reads back the edits of one cluster.
 * @param {string} cluster
 */
export function restore(cluster) {
  prefix = `draft ${cluster} `;
  for (const [key, value] of Object.entries(sessionStorage)) {
    if (key.startsWith(prefix)) unsaved.set(key.slice(prefix.length), JSON.parse(value));
  }
}

/** @param {Place} place */
export const at = (place) => unsaved.get(linkTo(place));

export const any = () => unsaved.size > 0;

/** @param {Draft} draft */
export function keep(draft) {
  if (!isChanged(draft)) return forget(draft.place);
  unsaved.set(linkTo(draft.place), draft);
  clearTimeout(storeTimer);
  storeTimer = window.setTimeout(store, storeAfter);
}

/** @param {Place} place */
export function forget(place) {
  unsaved.delete(linkTo(place));
  sessionStorage.removeItem(prefix + linkTo(place));
}

/** Copying a large object takes too long to do at every key, so this waits for a pause or the page's end. */
function store() {
  for (const [link, draft] of unsaved) {
    sessionStorage.removeItem(prefix + link);
    try {
      if (!isSecret(draft)) sessionStorage.setItem(prefix + link, JSON.stringify(draft));
    } catch {
      // Storage is full. The edit is still in memory, and the browser asks before it leaves the page.
    }
  }
}

window.addEventListener("pagehide", store);
