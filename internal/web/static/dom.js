/** @import { Note, Problem } from "./types.js" */

/**
 * Makes an element. Strings become text nodes, so nothing from a cluster is ever read as HTML.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}

/**
 * Shows a text in an element, and hides the element if there is none.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
  element.hidden = !text;
}

/** @param {Note} note */
export function noteElement({ label, age, title, tone }) {
  return make("span", { className: `note ${tone}`, title }, make("span", {}, label), make("span", {}, age));
}

/**
 * @param {HTMLElement} list
 * @param {Problem[]} problems
 * @param {(line: number) => void} goTo
 */
export function listProblems(list, problems, goTo) {
  const items = problems.map(({ severity, code, message, hint, source }) => {
    const line = source?.line;
    return make(
      "li",
      { className: severity },
      make("b", {}, code === "conflict" ? code : severity),
      make("span", {}, message, " ", make("span", { className: "muted" }, hint ?? "")),
      line ? make("button", { className: "link", onclick: () => goTo(line) }, `Line ${line}`) : "",
    );
  });
  list.replaceChildren(...items);
}
