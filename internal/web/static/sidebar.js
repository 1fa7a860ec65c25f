/** @import { Kind, Place } from "./types.js" */
import * as api from "./api.js";
import { byId, make } from "./dom.js";
import * as drafts from "./drafts.js";

const pageSize = 100;
const list = byId("names");
const filter = byId("filter", HTMLInputElement);
const kindPicker = byId("kind", HTMLSelectElement);
const namespacePicker = byId("namespace", HTMLSelectElement);
const namespaceField = byId("namespace-text", HTMLInputElement);

/** @type {Kind[]} */
let kinds = [];
/** @type {Place} */
let place = { namespace: "", kind: "", name: "" };
/** All names are fetched once, so that the filter and the pages need no further request. */
let listing = { names: /** @type {string[]} */ ([]), done: false, error: "" };
let page = 0;

/** @param {string} name */
export const kindNamed = (name) => kinds.find((kind) => kind.name === name);

export const namespace = () => place.namespace;

/**
 * Fills the pickers.
 * @param {string} namespace the one to start in
 */
export async function start(namespace) {
  namespaceField.value = namespace;
  await Promise.all([loadKinds(), loadNamespaces()]);
  const pick = () => {
    namespaceField.value = namespacePicker.hidden ? namespaceField.value.trim() : namespacePicker.value;
    location.hash = drafts.linkTo({ namespace: namespaceField.value, kind: kindPicker.value, name: "" });
  };
  kindPicker.onchange = namespacePicker.onchange = namespaceField.onchange = pick;
  filter.oninput = () => turnTo(0);
  byId("previous").onclick = () => turnTo(page - 1);
  byId("next").onclick = () => turnTo(page + 1);
  byId("refresh").onclick = () => Promise.allSettled([loadKinds(), loadNamespaces(), loadNames()]).then(drawPickers);
  list.onkeydown = filter.onkeydown = moveFocus;
}

async function loadKinds() {
  kinds = await api.kinds();
  /** @type {Map<string, HTMLOptGroupElement>} */
  const groups = new Map();
  // The core group and the others without a domain come first: they hold what most people edit.
  const rank = (/** @type {Kind} */ kind) => Math.min(kind.name.split(".").length, 3);
  for (const kind of kinds.toSorted((a, b) => rank(a) - rank(b) || a.apiVersion.localeCompare(b.apiVersion))) {
    const group = groups.get(kind.apiVersion) ?? make("optgroup", { label: kind.apiVersion });
    group.append(make("option", { value: kind.name }, kind.kind));
    groups.set(kind.apiVersion, group);
  }
  kindPicker.replaceChildren(...groups.values());
}

/** Whoever may not list namespaces types the name instead. */
async function loadNamespaces() {
  const names = [];
  try {
    for await (const some of api.names("namespaces", "")) names.push(...some);
  } catch {
    names.length = 0;
  }
  namespacePicker.replaceChildren(...names.map((name) => make("option", {}, name)));
  namespacePicker.hidden = names.length === 0;
  namespaceField.hidden = names.length > 0;
}

/** @param {Place} next */
export function show(next) {
  const last = place;
  place = { ...next, namespace: next.namespace || namespaceField.value };
  drawPickers();
  if (place.kind === last.kind && place.namespace === last.namespace) return draw();
  filter.value = "";
  page = 0;
  loadNames();
}

function drawPickers() {
  choose(kindPicker, place.kind);
  choose(namespacePicker, place.namespace);
  namespaceField.value = place.namespace;
  namespacePicker.disabled = namespaceField.disabled = kindNamed(place.kind)?.namespaced === false;
}

/**
 * @param {HTMLSelectElement} picker
 * @param {string} value
 */
function choose(picker, value) {
  if (![...picker.options].some((option) => option.value === value)) picker.append(make("option", {}, value));
  picker.value = value;
}

async function loadNames() {
  const mine = { names: /** @type {string[]} */ ([]), done: false, error: "" };
  listing = mine;
  draw();
  try {
    for await (const some of api.names(place.kind, place.namespace)) {
      if (listing !== mine) return;
      mine.names.push(...some);
      draw();
    }
  } catch (error) {
    mine.error = api.messageOf(error);
  }
  mine.done = true;
  draw();
}

/** @param {number} next */
function turnTo(next) {
  page = next;
  list.scrollTop = 0;
  draw();
}

export function draw() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = listing.names.filter((name) => words.every((word) => name.toLowerCase().includes(word)));
  if (listing.done) page = Math.min(page, Math.max(Math.ceil(matches.length / pageSize) - 1, 0));
  const first = page * pageSize;
  const shown = matches.slice(first, first + pageSize);
  drawRows(shown);

  const empty = listing.done && !matches.length ? (words.length ? "No name matches." : "There are none here.") : "";
  if (listing.error || empty) list.append(make("li", { className: "remark" }, listing.error || empty));
  const [from, to, all] = [first + 1, first + shown.length, matches.length].map((n) => n.toLocaleString("en"));
  const count = matches.length > pageSize ? `${from}–${to} of ${all}` : `${all} ${all === "1" ? "object" : "objects"}`;
  byId("count").textContent = listing.done ? count : `${matches.length ? `${count}, loading` : "Loading"}…`;
  byId("previous", HTMLButtonElement).disabled = page === 0;
  byId("next", HTMLButtonElement).disabled = first + pageSize >= matches.length;
}

/**
 * Links that stay are kept, with their focus and any click that is under way.
 * @param {string[]} names
 */
function drawRows(names) {
  const namespace = kindNamed(place.kind)?.namespaced === false ? "" : place.namespace;
  const stop = names.includes(place.name) ? place.name : names[0];
  const old = [...list.querySelectorAll("a")];
  names.forEach((name, i) => {
    const target = { namespace, kind: place.kind, name };
    const link = old[i] ?? list.insertBefore(make("li", {}), list.children[i] ?? null).appendChild(make("a", {}));
    if (link.textContent !== name) link.textContent = link.title = name;
    link.href = drafts.linkTo(target);
    link.tabIndex = name === stop ? 0 : -1;
    link.ariaCurrent = name === place.name ? "page" : null;
    link.classList.toggle("changed", Boolean(drafts.at(target)));
  });
  while (list.children.length > names.length) list.lastElementChild?.remove();
}

/**
 * The list is one stop for Tab, and the arrow keys move within it.
 * @param {KeyboardEvent} event
 */
function moveFocus(event) {
  const stops = [filter, ...list.querySelectorAll("a")];
  const at = stops.indexOf(/** @type {HTMLAnchorElement} */ (event.target));
  if (event.key === "Enter" && at === 0) stops[1]?.click();
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  stops[at + step]?.focus();
}
