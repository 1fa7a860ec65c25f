/** @import { CreateEditor, Draft, Editor, Opened, Place, Problem, Result } from "./types.js" */
import * as api from "./api.js";
import { byId, listProblems, say } from "./dom.js";
import * as drafts from "./drafts.js";
import * as owners from "./owners.js";
import * as review from "./review.js";
import * as sidebar from "./sidebar.js";

const checkAfter = 700;
const watchEvery = 2000;

/** @type {Editor} */
let editor;
/**
 * What is in the editor. Every load makes a new one, by which late answers are told from current ones.
 * @type {Draft | undefined}
 */
let draft;
/** The newest version that the user has been told of. */
let known = "";
let notesFor = owners.annotator([]);
let visits = 0;
let checkTimer = 0;

/**
 * @param {CreateEditor} createEditor
 * @param {string} nonce
 */
export function start(createEditor, nonce) {
  editor = createEditor(byId("editor"), changed, nonce);
  byId("review").onclick = startReview;
  byId("discard").onclick = () => {
    if (draft && confirm("Discard your changes to this object?")) replace({ ...draft, text: draft.opened.text }, true);
  };
  byId("reveal").onclick = reveal;
  watch();
}

/**
 * Shows a message in place of the editor.
 * @param {string} title
 * @param {string} text
 */
export function explain(title, text) {
  draft = undefined;
  document.title = "belay";
  byId("workspace").hidden = true;
  byId("welcome").hidden = false;
  byId("welcome-title").textContent = title;
  byId("welcome-text").textContent = text;
}

/** @param {Place} place */
export async function show(place) {
  const visit = ++visits;
  review.close();
  if (!place.name) {
    return explain(
      "Pick an object",
      "Your changes are merged with everyone else’s, and you see the plan before you save.",
    );
  }
  try {
    const opened = drafts.at(place) ? undefined : await api.open(place, false);
    const next = drafts.at(place) ?? (opened && fresh(place, opened, false));
    if (visit !== visits || !next) return;
    replace(next, false);
    editor.focus();
  } catch (error) {
    if (visit === visits) explain("This object could not be opened", api.messageOf(error));
  }
}

/**
 * @param {Place} place
 * @param {Opened} opened
 * @param {boolean} secrets
 * @returns {Draft}
 */
const fresh = (place, opened, secrets) => ({ place, opened, text: opened.text, secrets });

/**
 * @param {Draft} next
 * @param {boolean} keepPlace
 */
function replace(next, keepPlace) {
  const { kind, namespace, name } = next.opened.object;
  draft = { ...next };
  known = next.opened.version;
  notesFor = owners.annotator(next.opened.lines);
  document.title = `${name} · ${kind} · belay`;
  byId("welcome").hidden = true;
  byId("workspace").hidden = false;
  byId("title").textContent = name;
  byId("subtitle").textContent = namespace ? `${kind} in ${namespace}` : kind;
  say(byId("reveal"), drafts.isSecret(next) ? (next.secrets ? "Hide values" : "Show values") : "");
  notify("", "");
  editor.load(next.text, keepPlace);
  mark([]);
  changed(next.text);
}

/** @param {string} text */
function changed(text) {
  if (!draft) return;
  draft.text = text;
  drafts.keep(draft);
  const unsaved = drafts.isChanged(draft);
  if (byId("unsaved").hidden === unsaved) sidebar.draw();
  byId("unsaved").hidden = !unsaved;
  byId("review", HTMLButtonElement).disabled = byId("discard", HTMLButtonElement).disabled = !unsaved;
  if (unsaved && byId("notice").classList.contains("success")) notify("", "");
  editor.annotate(notesFor(text));
  clearTimeout(checkTimer);
  if (!unsaved) mark([]);
  // A half-typed Secret is not sent to admission and the audit log.
  else if (!drafts.isSecret(draft)) checkTimer = window.setTimeout(check, checkAfter);
}

/** Marks the problems of the text. If there is no answer, the watch says so. */
async function check() {
  const checked = draft;
  if (!checked || review.isOpen()) return;
  const { text } = checked;
  const result = await api.send("preview", checked, {}).catch(() => undefined);
  if (result && draft === checked && draft.text === text) mark(result.problems);
}

/** @param {Problem[]} problems */
function mark(problems) {
  editor.mark(problems);
  listProblems(byId("problems"), problems, editor.focus);
}

/**
 * @param {"" | "success" | "warning" | "error"} tone
 * @param {string} text
 */
function notify(tone, text) {
  byId("notice").className = `banner ${tone}`;
  say(byId("notice"), text);
}

async function reveal() {
  const shown = draft;
  if (!shown) return;
  if (drafts.isChanged(shown)) return notify("warning", "Save or discard your changes first.");
  try {
    const opened = await api.open(shown.place, !shown.secrets);
    if (draft === shown && !drafts.isChanged(shown)) replace(fresh(shown.place, opened, !shown.secrets), true);
  } catch (error) {
    notify("error", api.messageOf(error));
  }
}

export function startReview() {
  const reviewed = draft;
  if (!reviewed || !drafts.isChanged(reviewed) || review.isOpen()) return;
  review.open(reviewed, { mark, goTo: editor.focus, finish: (result) => finish(reviewed, result) });
}

/**
 * Starts afresh from the saved object, whose text has the other writers' changes and the server's too.
 * @param {Draft} saved
 * @param {Result} result
 */
async function finish(saved, result) {
  const { place, secrets } = saved;
  const outcome = result.state === "done" ? "Saved" : "Nothing to save";
  if (drafts.at(place)?.text === saved.text) drafts.forget(place);
  try {
    const opened = await api.open(place, secrets);
    if (draft !== saved) return sidebar.draw();
    replace(fresh(place, opened, secrets), true);
    notify("success", result.state === "done" ? "Saved." : "Nothing to save: the object already is as you wanted it.");
    listProblems(
      byId("problems"),
      result.problems.map((p) => ({ ...p, source: undefined })),
      editor.focus,
    );
  } catch (error) {
    const gone = api.statusOf(error) === 404;
    if (draft === saved)
      explain(outcome, gone ? "The object is now deleted." : `${api.messageOf(error)} Reload to go on.`);
    sidebar.draw();
  }
}

async function watch() {
  const watched = draft;
  if (watched && !document.hidden && !review.isOpen()) {
    const current = () => draft === watched && !review.isOpen();
    try {
      const newer = await api.newer(watched, known);
      say(byId("offline"), "");
      if (newer && current()) moved(watched, newer);
    } catch (error) {
      const gone = api.statusOf(error) === 404;
      say(byId("offline"), gone ? "" : `${api.messageOf(error)} Your text is safe in this tab; trying again.`);
      if (gone && current()) {
        known = "";
        notify("error", "This object was deleted. Your text is still here to copy, but it cannot be saved.");
      }
    }
  }
  setTimeout(watch, watchEvery);
}

/**
 * @param {Draft} watched
 * @param {Opened} newer
 */
function moved(watched, newer) {
  const who = owners.writers(watched.opened.lines, newer.lines);
  if (drafts.isChanged(watched)) {
    known = newer.version;
    notify("warning", `${who} changed this object while you were editing. Saving merges your changes with theirs.`);
    if (!drafts.isSecret(watched)) check();
  } else {
    replace(fresh(watched.place, newer, watched.secrets), true);
    notify("", `${who} changed this object at ${new Date().toLocaleTimeString()}. This is the new version.`);
  }
}
