/** @import { Conflict, Draft, Problem, Resolutions, Result } from "./types.js" */
import * as api from "./api.js";
import { byId, listProblems, make, say } from "./dom.js";

/**
 * @typedef {object} Host what the dialog asks of the editor behind it
 * @property {(problems: Problem[]) => void} mark
 * @property {(line?: number) => void} goTo
 * @property {(result: Result) => Promise<void>} finish
 */

/**
 * @typedef {object} Review
 * @property {Draft} draft
 * @property {Host} host
 * @property {Resolutions} resolutions
 * @property {Map<string, {id: string, card: HTMLElement}>} cards by path; a resolved conflict keeps its card
 * @property {number} requests
 */

const dialog = byId("dialog", HTMLDialogElement);
const saveButton = byId("save", HTMLButtonElement);
const backButton = byId("back", HTMLButtonElement);
/** @type {Review | undefined} */
let current;

export const isOpen = () => dialog.open;

export function close() {
  current = undefined;
  dialog.close();
}

backButton.onclick = close;
dialog.addEventListener("cancel", (event) => {
  if (backButton.disabled) event.preventDefault();
});

/**
 * Shows the plan of a draft. The dialog is modal, so the text that is saved is the text that was reviewed.
 * @param {Draft} draft
 * @param {Host} host
 */
export function open(draft, host) {
  const { kind, namespace, name } = draft.opened.object;
  current = { draft, host, resolutions: {}, cards: new Map(), requests: 0 };
  byId("dialog-object").textContent = `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
  for (const id of ["conflicts", "dialog-problems"]) byId(id).replaceChildren();
  byId("plan").hidden = true;
  dialog.showModal();
  run(current, "preview");
}

/**
 * @param {Review} review
 * @param {"preview" | "save"} action
 */
async function run(review, action) {
  const request = ++review.requests;
  const latest = () => current === review && review.requests === request && dialog.open;
  say(byId("dialog-error"), "");
  offer(action === "save" ? "Saving…" : "Checking with the cluster…", "Save");
  backButton.disabled = byId("conflicts").inert = action === "save";
  try {
    const { text } = review.draft;
    const result = await api.send(action, review.draft, review.resolutions);
    if (action === "save" && !result.blocked) {
      // A browser lets a second Escape close the dialog, and what was typed since is not saved.
      if (review.draft.text === text) await review.host.finish(result);
      if (!latest()) return;
      close();
      review.host.goTo();
    } else if (latest()) {
      draw(review, result);
    }
  } catch (error) {
    if (!latest()) return;
    const lost = action === "save" && api.statusOf(error) === 0;
    const doubt = lost ? " The save may or may not have happened; checking again will show what is left to do." : "";
    say(byId("dialog-error"), api.messageOf(error) + doubt);
    offer("Your text is still in the editor.", "Check again", () => run(review, "preview"));
  } finally {
    if (current === review) backButton.disabled = byId("conflicts").inert = false;
  }
}

/**
 * @param {string} status
 * @param {string} label
 * @param {() => void} [action] none disables the button
 */
function offer(status, label, action) {
  if (document.activeElement === saveButton) byId("dialog-title").focus();
  byId("dialog-status").textContent = status;
  saveButton.textContent = label;
  saveButton.disabled = !action;
  saveButton.onclick = action ?? null;
}

/**
 * @param {Review} review
 * @param {Result} result
 */
function draw(review, { conflicts, problems, blocked, plan }) {
  for (const conflict of conflicts) {
    const message = problems.find((p) => p.code === "conflict" && p.path === conflict.path)?.message ?? "";
    addCard(review, conflict, message.slice(conflict.path.length));
  }
  review.host.mark(problems);
  const others = problems.filter((p) => p.code !== "conflict");
  listProblems(byId("dialog-problems"), others, (line) => {
    close();
    review.host.goTo(line);
  });
  byId("plan").replaceChildren(coloured(plan.trimEnd()));
  byId("plan").hidden = !plan;

  const save = () => run(review, "save");
  const count = conflicts.length;
  if (count) offer(`Pick a side for ${count === 1 ? "1 conflict" : `${count} conflicts`}.`, "Save");
  else if (blocked) offer("This cannot be saved as it is.", "Save");
  else if (plan) offer("Nothing is written until you save.", "Save", save);
  else offer("This changes nothing in the cluster.", "Finish", save);
}

/**
 * @param {Review} review
 * @param {Conflict} conflict
 * @param {string} story
 */
function addCard(review, conflict, story) {
  const { id, path, base, mine, theirs } = conflict;
  const old = review.cards.get(path);
  if (old?.id === id) return;
  const value = (/** @type {string} */ yaml) => make("pre", { className: yaml ? "" : "muted" }, yaml || "(absent)");
  const choice = (/** @type {"mine" | "theirs"} */ side, /** @type {string} */ yaml) => {
    const onchange = () => {
      review.resolutions[id] = side;
      run(review, "preview");
    };
    const radio = make("input", { type: "radio", name: id, value: side, onchange });
    return make("label", {}, make("span", {}, radio, `Keep ${side}`), value(yaml));
  };
  const before = make("div", {}, make("span", { className: "muted" }, "When you opened it"), value(base));
  const card = make(
    "fieldset",
    { className: "conflict" },
    make("legend", {}, make("code", {}, path), story),
    make("div", { className: "sides" }, before, choice("mine", mine), choice("theirs", theirs)),
  );
  if (old) {
    delete review.resolutions[old.id];
    old.card.replaceWith(card);
  } else {
    byId("conflicts").append(card);
  }
  review.cards.set(path, { id, card });
}

/**
 * Turns the terminal's colour codes into classes. The server has spelled out any in the object's own text.
 * @param {string} text
 */
function coloured(text) {
  const [plain, ...runs] = text.split("\x1b[");
  const spans = document.createDocumentFragment();
  spans.append(plain);
  for (const run of runs) {
    const end = run.indexOf("m");
    const codes = run.slice(0, end).split(";");
    spans.append(make("span", { className: codes.map((code) => `sgr-${code}`).join(" ") }, run.slice(end + 1)));
  }
  return spans;
}
