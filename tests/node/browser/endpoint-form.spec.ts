import { expect, type Page } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";

test.describe("the form for a new endpoint", () => {
  test.beforeEach(async ({ page, workspace }) => {
    await signIn(page, workspace);
    await page.goto("endpoints/new");
  });

  test("ignores a secret in the query string", async ({ page }) => {
    await page.goto("endpoints/new?secret=injected");
    await expect(page.getByLabel("Signing secret")).toHaveValue("");
  });

  test("shows a validation error on the invalid field", async ({ page }) => {
    await page.getByLabel("URL").fill("http://acme.example/hooks");
    await clickControl(page, "Add the endpoint");
    await expect(page.getByLabel("URL")).toHaveAccessibleDescription(
      /The URL must use HTTPS/,
    );
  });

  test("preserves the input after a validation error", async ({ page }) => {
    // HTML parsers drop a leading newline in a <textarea>, and the rest needs escaping.
    const description = '\n"</textarea>';
    await page.getByLabel("URL").fill("http://acme.example/hooks");
    await page.getByLabel("Description").fill(description);
    await page.getByText("Advanced").click();
    await page.getByLabel("Timeout").fill("600");
    await clickControl(page, "Add the endpoint");

    await expectMainText(page, "The URL must use HTTPS");
    await expect(page.getByLabel("Description")).toHaveValue(description);
    await expect(page.getByLabel("Timeout")).toHaveValue("600");
  });

  test("focuses an invalid field in the advanced section", async ({ page }) => {
    await page.getByLabel("URL").fill("https://acme.example/hooks");
    await page.getByText("Advanced").click();
    const timeoutField = page.getByLabel("Timeout");
    await timeoutField.fill("600");
    await clickControl(page, "Add the endpoint");

    await expect(timeoutField).toHaveAccessibleDescription(
      /from 1 to 60, but is 600/,
    );
    await expect(timeoutField).toBeFocused();
  });

  test("creates the endpoint once a validation error is corrected", async ({
    page,
  }) => {
    await page.getByLabel("Selected events only").check();
    await page.getByText("Advanced").click();
    await page.getByLabel("URL").fill("https://acme.example/hooks");
    await page.getByLabel("Retry schedule").fill("soon");
    await clickControl(page, "Add the endpoint");
    await expectMainText(page, "not a duration");

    await page.getByLabel("Retry schedule").fill("");
    await page.getByLabel("All events").check();
    await clickControl(page, "Add the endpoint");
    await expectMainText(page, "whsec_");
  });
});

test.describe("the edit form", () => {
  const CREDENTIAL = "receiver-bearer-token";
  let endpointId: string;

  test.beforeEach(async ({ page, workspace, receiver }) => {
    // A round trip through the form must not register these values as changes.
    endpointId = await workspace.createEndpoint({
      url: receiver.url,
      description: "Two\r\nlines",
      eventTypes: ["task.running", "documents.synced", "subtask.*"],
      retrySchedule: [90, 86400],
      receiverAuth: { kind: "BEARER", credential: CREDENTIAL },
      headers: [{ name: "X-Team", value: "billing" }],
    });
    await signIn(page, workspace);
    await page.goto(`endpoints/${endpointId}/edit`);
    await page.getByText("Advanced").click();
  });

  /** Edits the rate limit, and saves the form that a validation error re-rendered. */
  async function saveRateLimitAfterError(page: Page): Promise<void> {
    await page.getByLabel("Rate limit").fill("50");
    await submitExtraHeader(page);
    await expectMainText(page, "replace the stored headers");
    await page.getByLabel("Custom headers").fill("");
    await clickControl(page, "Save");
    await expectMainText(page, "50 per second");
  }

  async function submitExtraHeader(page: Page): Promise<void> {
    await page.getByLabel("Custom headers").fill("X-Other: 1");
    await clickControl(page, "Save");
  }

  test("does not contain the stored credential", async ({ page }) => {
    expect(await page.content()).not.toContain(CREDENTIAL);
  });

  test("rejects custom headers that would overwrite the stored ones", async ({
    page,
  }) => {
    await submitExtraHeader(page);
    await expect(page.getByLabel("Custom headers")).toHaveAccessibleDescription(
      /replace the stored headers/,
    );
  });

  test("preserves the stored credential and headers", async ({
    page,
    workspace,
    receiver,
  }) => {
    await saveRateLimitAfterError(page);
    await workspace.publishEvent();
    const { headers } = await receiver.waitForSingleRequest();
    expect(headers).toMatchObject({
      authorization: `Bearer ${CREDENTIAL}`,
      "x-team": "billing",
    });
  });

  test("saves only the edited field, despite a concurrent update", async ({
    page,
    workspace,
  }) => {
    await workspace.updateEndpoint(endpointId, { timeoutSeconds: 7 });
    await saveRateLimitAfterError(page);

    await clickControl(page, "Audit log");
    const changes = page.getByRole("cell", { name: /^Set / });
    await expect(changes).toHaveText([
      "Set maxPerSecond",
      "Set timeoutSeconds",
    ]);
  });
});

test.describe("without JavaScript", () => {
  test.use({ javaScriptEnabled: false });

  async function pressTabUntilFocused(
    page: Page,
    selector: string,
  ): Promise<void> {
    const focusedElement = page.locator(`${selector}:focus`);
    while ((await focusedElement.count()) === 0) {
      await page.keyboard.press("Tab");
    }
  }

  test("an endpoint can be created with the keyboard only", async ({
    page,
    workspace,
  }) => {
    await page.goto(await workspace.createPortalLink());
    await pressTabUntilFocused(page, "button.primary");
    await page.keyboard.press("Enter");
    await page.waitForURL(/endpoints$/);

    await pressTabUntilFocused(page, "a.primary");
    await page.keyboard.press("Enter");
    await page.waitForURL(/new$/);

    await pressTabUntilFocused(page, "#url");
    await page.keyboard.type("https://acme.example/hooks\n");
    await expectMainText(page, "whsec_");
  });
});
