/** @import { TestContext } from "node:test" */
import assert from "node:assert/strict";
import { test } from "node:test";
import { change, cluster, origin, picture, review, save, sees, text, visit } from "./harness.js";

/**
 * Creates a ConfigMap, and returns a function that opens a page on it.
 * @param {TestContext} t
 * @param {string} name
 * @param {Record<string, string>} data
 */
async function configMap(t, name, data) {
  await cluster("POST", "configmaps", { metadata: { name }, data });
  return async () => {
    const page = await visit(t, `kind=configmaps&name=${name}`);
    await sees(page, "#title", name);
    return page;
  };
}

test("two pages keep each other's additions and deletions", async (t) => {
  const open = await configMap(t, "shared", { kept: "1", retired: "2" });
  const [first, second] = [await open(), await open()];
  await change(first, "metadata:\n", "metadata:\n  annotations:\n    foo: bar\n");
  await change(first, '  retired: "2"\n', "");
  await change(second, "metadata:\n", "metadata:\n  labels:\n    hello: world\n");
  await review(first);
  await sees(first, "#plan", "- retired");
  await picture(first, "review");
  await save(first);

  await sees(second, "#notice", "belay-edit changed this object while you were editing");
  await review(second);
  await save(second);
  await picture(second, "saved");
  const { metadata, data } = await cluster("GET", "configmaps/shared");
  assert.deepEqual([metadata.annotations, metadata.labels, data], [{ foo: "bar" }, { hello: "world" }, { kept: "1" }]);

  await sees(first, "#notice", "This is the new version");
  assert.match(await text(first), /hello: world/);
});

for (const side of ["mine", "theirs"]) {
  test(`a conflict is shown, and resolved as ${side}`, async (t) => {
    const open = await configMap(t, `conflict-${side}`, { mode: "slow", size: "1" });
    const [first, second] = [await open(), await open()];
    await change(first, "mode: slow", "mode: theirs");
    await change(second, 'mode: slow\n  size: "1"', 'mode: mine\n  size: "2"');
    await review(first);
    await save(first);

    await review(second);
    await sees(second, ".conflict", "data.mode was changed by belay-edit");
    assert.deepEqual(await second.locator(".conflict pre").allTextContents(), ["slow", "mine", "theirs"]);
    assert.ok(await second.locator("#save").isDisabled());
    await picture(second, "conflict");
    await second.getByLabel(`Keep ${side}`).check();
    await sees(second, "#plan", "size");
    await picture(second, "resolved");
    await save(second);
    assert.deepEqual((await cluster("GET", `configmaps/conflict-${side}`)).data, { mode: side, size: "2" });
  });
}

test("a value that changes again after the choice is asked about again", async (t) => {
  const page = await (await configMap(t, "moving", { mode: "slow" }))();
  await change(page, "slow", "mine");
  await cluster("PATCH", "configmaps/moving", { data: { mode: "theirs" } });
  await review(page);
  await page.getByLabel("Keep mine").check();
  await sees(page, "#plan", "mine");
  await cluster("PATCH", "configmaps/moving", { data: { mode: "newer" } });
  await page.locator("#save").click();
  await sees(page, ".conflict", "newer");
  assert.equal((await cluster("GET", "configmaps/moving")).data.mode, "newer");
});

test("errors stand on their lines, and owners in the gutter", async (t) => {
  const labels = { app: "checkout" };
  const containers = [{ name: "app", image: "shop/checkout:1.4" }];
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
  for (const name of ["cart", "catalog", "checkout", "frontend", "payments", "search"]) {
    await cluster("POST", "deployments", { metadata: { name }, spec });
  }
  await cluster("PATCH", "deployments/checkout", { metadata: { labels: { team: "payments" } }, spec: { replicas: 3 } });
  const page = await visit(t, "");
  await sees(page, "#count", "6 objects");
  await picture(page, "welcome");
  await page.getByRole("link", { name: "checkout" }).click();
  await sees(page, ".note", "kubectl-patch");
  await change(page, "revisionHistoryLimit: 10", "revisionHistoryLimit: -1");
  await sees(page, "#problems", "Line 11");
  await page.locator("#editor .error-line").first().waitFor();
  await cluster("PATCH", "deployments/checkout", { spec: { replicas: 5 } });
  await sees(page, "#notice", "kubectl-patch changed");
  await picture(page, "error");
  await review(page);
  await sees(page, "#dialog-problems", "must be greater than or equal to 0");
  assert.ok(await page.locator("#save").isDisabled());
  await picture(page, "refused");
});

test("an edit survives a lost connection, a reload and a deletion", async (t) => {
  const page = await (await configMap(t, "durable", { mode: "slow" }))();
  await change(page, "slow", "mine");
  await review(page);
  await sees(page, "#plan", "mine");
  await page.context().setOffline(true);
  await page.locator("#save").click();
  await sees(page, "#dialog-error", "not answering");
  await picture(page, "failed");
  await page.keyboard.press("Escape");
  await sees(page, "#offline", "Your text is safe");
  await picture(page, "offline");
  await page.context().setOffline(false);
  await page.reload();
  await review(page);
  await save(page);
  assert.equal((await cluster("GET", "configmaps/durable")).data.mode, "mine");

  await change(page, "mine", "late");
  await cluster("DELETE", "configmaps/durable");
  await sees(page, "#notice", "was deleted");
  await picture(page, "deleted");
  assert.match(await text(page), /mode: late/);
});

test("a Secret's values stay out of the page until they are asked for", async (t) => {
  await cluster("POST", "secrets", { metadata: { name: "database" }, stringData: { password: "hunter2", user: "a" } });
  const page = await visit(t, "kind=secrets");
  const answer = page.waitForResponse(/api\/object/);
  await page.getByRole("link", { name: "database" }).click();
  assert.doesNotMatch(await (await answer).text(), /hunter2|aHVudGVyMg/);
  await change(page, "user: (hidden)", "user: swordfish");
  await picture(page, "secret");
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify([sessionStorage, localStorage])), /swordfish/);
  await review(page);
  await save(page);
  await page.getByRole("button", { name: "Show values" }).click();
  await sees(page, "#reveal", "Hide values");
  assert.match(await text(page), /password: hunter2\n {2}user: swordfish/);
});

test("an object's text is never HTML", async (t) => {
  const markup = "<img id=injected src=/static/icon.svg>";
  const page = await (await configMap(t, "markup", { value: "plain" }))();
  await change(page, "plain", `${markup} mine`);
  await cluster("PATCH", "configmaps/markup", { data: { value: markup } });
  await review(page);
  await page.getByLabel("Keep mine").check();
  await sees(page, "#plan", markup);
  assert.equal(await page.locator("#injected").count(), 0);
});

test("the list pages and filters, and the keyboard alone gets from there to a save", async (t) => {
  for (let i = 0; i < 120; i++) await cluster("POST", "serviceaccounts", { metadata: { name: `robot-${100 + i}` } });
  const page = await visit(t, "kind=serviceaccounts");
  await sees(page, "#count", "1–100 of 12");
  await page.getByRole("button", { name: "Next page" }).press("Enter");
  await sees(page, "#names", "robot-219");
  await picture(page, "list");
  await page.locator("#welcome").click();
  await page.keyboard.type("/t-21");
  await sees(page, "#count", "10 objects");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await sees(page, "#title", "robot-211");
  await page.keyboard.press("ControlOrMeta+End");
  await page.keyboard.type("automountServiceAccountToken: false");
  await page.keyboard.press("ControlOrMeta+s");
  await sees(page, "#plan", "automount");
  for (const key of ["Tab", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
  await sees(page, "#notice", "Saved");
  assert.equal((await cluster("GET", "serviceaccounts/robot-211")).automountServiceAccountToken, false);

  assert.doesNotMatch(page.url(), /token/);
  assert.deepEqual(await page.context().cookies(), []);
  const tab = await page.context().newPage();
  await tab.goto(page.url());
  await sees(tab, "#title", "robot-211");
});

test("a wrong token opens nothing", async (t) => {
  const page = await visit(t, "kind=secrets", `${origin}/#token=wrong`);
  await sees(page, "#welcome", "open the address that belay ui printed");
  await picture(page, "locked");
});
