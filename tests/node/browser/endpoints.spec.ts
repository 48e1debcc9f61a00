import { expect, type Page } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";

type VerifyFunction = (request: Response) => Promise<unknown>;

test.beforeEach(async ({ page, workspace, receiver }) => {
  await signIn(page, workspace);
  await clickControl(page, "Add an endpoint");
  await page.getByLabel("URL").fill(receiver.url);
  await page.getByLabel("Description").fill("Billing");
  await page.getByLabel("Selected events only").check();
  await page.getByLabel(/^\s*task\.\*/).check();
  await clickControl(page, "Add the endpoint");
});

async function copySigningSecret(page: Page): Promise<string> {
  await clickControl(page, "Copy the signing secret");
  await expectMainText(page, "Copied");
  return page.evaluate(() => navigator.clipboard.readText());
}

async function sendTestEvent(page: Page): Promise<void> {
  await clickControl(page, "Send a test");
  await clickControl(page, "Send the test");
}

async function rotateSecret(page: Page): Promise<void> {
  await clickControl(page, "How to verify");
  await clickControl(page, "rotate it");
  await clickControl(page, "Rotate the secret");
}

async function pauseEndpoint(page: Page): Promise<void> {
  await clickControl(page, "Pause");
  await expectMainText(page, "This endpoint is paused");
}

async function deleteEndpoint(page: Page): Promise<void> {
  await clickControl(page, "Delete the endpoint");
  await expectMainText(page, "This cannot be undone");
  await clickControl(page, "Delete the endpoint");
}

/** Imports the Node.js snippet of the verification guide, configured with `secret`. */
async function importVerificationSnippet(
  page: Page,
  secret: string,
): Promise<VerifyFunction> {
  await clickControl(page, "How to verify");
  const snippet = await page
    .getByRole("group", { name: "the code" })
    .innerText();

  // A data: URL cannot resolve a bare module specifier.
  const libraryUrl = import.meta.resolve("standardwebhooks");
  const source = snippet.replace(
    '"standardwebhooks"',
    JSON.stringify(libraryUrl),
  );

  // The snippet reads WEBHOOK_SECRET when it is evaluated. The unique fragment
  // bypasses the module cache, so that each import evaluates it again.
  process.env.WEBHOOK_SECRET = secret;
  const module = await import(
    `data:text/javascript,${encodeURIComponent(source)}#${crypto.randomUUID()}`
  );
  return module.verified;
}

test("a new endpoint subscribes to the selected event types", async ({
  page,
}) => {
  await expectMainText(page, "whsec_");
  await page.reload();
  await expectMainText(page, "task.*");
});

test("the copy button copies the signing secret to the clipboard", async ({
  page,
}) => {
  expect(await copySigningSecret(page)).toMatch(/^whsec_/);
});

test("the signing secret is not shown again after a reload", async ({
  page,
}) => {
  const secret = await copySigningSecret(page);
  await page.reload();
  await expectMainText(page, "Billing");
  expect(await page.content()).not.toContain(secret);
});

test("a test event shows the receiver's response status", async ({ page }) => {
  await sendTestEvent(page);
  await expectMainText(page, "200 OK");
});

test.describe("the Node.js verification snippet", () => {
  let verifyRequest: VerifyFunction;

  test.beforeEach(async ({ page }) => {
    const secret = await copySigningSecret(page);
    await sendTestEvent(page);
    await expectMainText(page, "200 OK");
    await clickControl(page, "Billing");
    verifyRequest = await importVerificationSnippet(page, secret);
  });

  test("accepts a delivered request", async ({ workspace, receiver }) => {
    const { headers, body } = await receiver.waitForSingleRequest();
    const event = await verifyRequest(new Response(body, { headers }));
    expect(event).toMatchObject({ workspaceId: workspace.id });
  });

  test("rejects a modified body", async ({ receiver }) => {
    const { headers, body } = await receiver.waitForSingleRequest();
    const modifiedRequest = new Response(`${body} `, { headers });
    await expect(verifyRequest(modifiedRequest)).rejects.toThrow();
  });
});

test("rotating the secret shows the new secret", async ({ page }) => {
  await rotateSecret(page);
  await expectMainText(page, /The secret was rotated.*whsec_/s);
});

test("a delivery after a rotation has two signatures", async ({
  page,
  workspace,
  receiver,
}) => {
  await rotateSecret(page);
  await expectMainText(page, "The secret was rotated");
  await workspace.publishEvent();
  const { headers } = await receiver.waitForSingleRequest();
  expect(headers["webhook-signature"]).toMatch(/^v1,\S+ v1,\S+$/);
});

test("a delivery to a paused endpoint is sent after it is resumed", async ({
  page,
  workspace,
  receiver,
}) => {
  await pauseEndpoint(page);
  const eventId = await workspace.publishEvent();
  await page.goto(`${page.url()}/deliveries/${eventId}`);
  await expectMainText(page, "The endpoint is not active");

  await clickControl(page, "Billing");
  await clickControl(page, "Resume");
  const { headers } = await receiver.waitForSingleRequest();
  expect(headers["webhook-id"]).toBe(eventId);
});

test("a confirmed deletion removes the endpoint from the list", async ({
  page,
}) => {
  await deleteEndpoint(page);
  await expectMainText(page, "No endpoints yet");
});

test("the audit log lists an endpoint's changes, newest first", async ({
  page,
}) => {
  await rotateSecret(page);
  await deleteEndpoint(page);
  await clickControl(page, "Audit log");
  await expectMainText(
    page,
    /Endpoint deleted.*Secret rotated.*Endpoint created/s,
  );
});
