// What page.test.js works with. browser_test.go starts the servers and sets the environment.
/** @import { TestContext } from "node:test" */
/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";

const { CHROMIUM, UI_ADDRESS = "", UI_CLUSTER, UI_EDITOR, UI_NAMESPACE, BELAY_SCREENSHOTS } = process.env;
export const origin = new URL(UI_ADDRESS).origin;

const browser = await chromium.launch({ executablePath: CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
after(() => browser.close());

/**
 * Sends a request to the cluster, as the writer "helm".
 * @param {string} method
 * @param {string} path such as "configmaps/settings"
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export async function cluster(method, path, body) {
  const group = path.startsWith("deployments") ? "apis/apps/v1" : "api/v1";
  const manager = method === "PATCH" ? "kubectl-patch" : "helm";
  const response = await fetch(`${UI_CLUSTER}/${group}/namespaces/${UI_NAMESPACE}/${path}?fieldManager=${manager}`, {
    method,
    headers: { "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json" },
    body: JSON.stringify(body),
  });
  assert.ok(response.ok, `${method} ${path}: ${response.status}`);
  return response.json();
}

/**
 * Opens a page in a browser profile of its own. The test fails if it throws, breaks
 * its content security policy, or sends anything elsewhere.
 * @param {TestContext} t
 * @param {string} link
 */
export async function visit(t, link, address = UI_ADDRESS) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 740 } });
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content Security|Trusted/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  page.on("dialog", (dialog) => dialog.accept());
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${address}&${link}`);
  return page;
}

/** @param {Page} page */
const editorOf = (page) => page.locator(UI_EDITOR === "textarea" ? "textarea" : ".cm-content");

/**
 * Returns the editor's text, which must be short enough for CodeMirror to draw all of it.
 * @param {Page} page
 */
export async function text(page) {
  await editorOf(page).waitFor();
  if (UI_EDITOR === "textarea") return editorOf(page).inputValue();
  return (await page.locator(".cm-line").allTextContents()).join("\n");
}

/**
 * @param {Page} page
 * @param {string} old
 * @param {string} replacement
 */
export async function change(page, old, replacement) {
  const before = await text(page);
  assert.ok(before.includes(old), `no ${old} in\n${before}`);
  await editorOf(page).focus();
  await page.keyboard.press("ControlOrMeta+a");
  // Typing over a selection makes Chromium try an inline style of its own, which the policy reports.
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(before.replace(old, replacement));
  await page.keyboard.press("ControlOrMeta+Home");
}

/**
 * Waits until an element that is in sight holds a text.
 * @param {Page} page
 * @param {string} selector
 * @param {string} hasText
 */
export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

/** @param {Page} page */
export const review = (page) => page.getByRole("button", { name: "Review changes" }).click();

/** @param {Page} page */
export async function save(page) {
  await page.locator("#save").click();
  await page.locator("#dialog").waitFor({ state: "hidden" });
}

/**
 * @param {Page} page
 * @param {string} state
 */
export async function picture(page, state) {
  if (!BELAY_SCREENSHOTS) return;
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${BELAY_SCREENSHOTS}/${UI_EDITOR}-${state}-${colorScheme}.png` });
  }
}
