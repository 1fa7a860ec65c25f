/** @import { CreateEditor } from "./types.js" */
import * as api from "./api.js";
import { byId, say } from "./dom.js";
import * as drafts from "./drafts.js";
import * as sidebar from "./sidebar.js";
import * as workspace from "./workspace.js";

const linked = () => new URLSearchParams(location.hash.slice(1));

/** Takes the token out of the address, so that links can be copied without it. */
async function takeToken() {
  const link = linked();
  const token = link.get("token");
  if (token === null) return;
  link.delete("token");
  history.replaceState(null, "", link.size ? `#${link}` : "/");
  await api.adopt(token).catch(() => undefined); // an earlier token may still be good
}

async function navigate() {
  await takeToken();
  const link = linked();
  const place = {
    namespace: link.get("namespace") ?? "",
    kind: link.get("kind") ?? "deployments.apps",
    name: link.get("name") ?? "",
  };
  sidebar.show(place);
  place.namespace = sidebar.kindNamed(place.kind)?.namespaced === false ? "" : sidebar.namespace();
  await workspace.show(place);
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, [contenteditable]");
  if ((event.ctrlKey || event.metaKey) && event.key === "s") workspace.startReview();
  else if (event.key === "/" && !typing) byId("filter").focus();
  else return;
  event.preventDefault();
}

async function start() {
  await takeToken();
  const { cluster, namespace } = await api.session();
  say(byId("cluster"), cluster);
  drafts.restore(cluster);

  const bundled = document.documentElement.dataset.editor;
  /** @type {[{createEditor: CreateEditor}, unknown]} */
  const [{ createEditor }] = await Promise.all([import(bundled || "./textarea.js"), sidebar.start(namespace)]);
  workspace.start(createEditor, byId("main-script").nonce ?? "");
  byId("escape-hint").hidden = !bundled;

  window.onhashchange = navigate;
  window.onkeydown = shortcut;
  window.onbeforeunload = (event) => {
    if (drafts.any()) event.preventDefault();
  };
  await navigate();
}

start().catch((error) => {
  const locked = api.statusOf(error) === 401;
  byId("sidebar").hidden = true;
  workspace.explain(locked ? "This editor is locked" : "The editor could not start", api.messageOf(error));
  window.onhashchange = () => location.reload();
});
