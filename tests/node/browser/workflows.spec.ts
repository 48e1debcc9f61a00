import { expect, type Page } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";

const NUMBER_BODY_TYPE = '{"total": "number"}';
const TEXT_BODY_TYPE = '{"total": "text"}';

/** Matches TEXT_BODY_TYPE but not NUMBER_BODY_TYPE. */
const TEXT_BODY = '{"total": "ten"}';

/** Submits the form for a new workflow with one step, the endpoint "Billing". */
async function submitWorkflowForm(page: Page, bodyType: string): Promise<void> {
  await clickControl(page, "Workflows");
  await clickControl(page, "Add a workflow");
  await page.getByLabel("Name").fill("Orders");
  await page.getByLabel("Body type").fill(bodyType);
  await page.getByLabel("Billing").check();
  await clickControl(page, "Add the workflow");
}

async function editBodyType(page: Page, bodyType: string): Promise<void> {
  await clickControl(page, "Edit");
  await page.getByLabel("Body type").fill(bodyType);
  await clickControl(page, "Save");
}

async function openLatestRun(page: Page): Promise<void> {
  await page.reload();
  await page.getByRole("link", { name: /^run_/ }).click();
}

test.describe("as an administrator", () => {
  test.beforeEach(async ({ page, workspace, receiver }) => {
    await workspace.createEndpoint({
      url: receiver.url,
      description: "Billing",
    });
    await signIn(page, workspace);
  });

  test("a workflow is created only once its body type is valid", async ({
    page,
  }) => {
    await submitWorkflowForm(page, '{"total": "money"}');
    const bodyTypeField = page.getByLabel("Body type");
    await expect(bodyTypeField).toHaveAccessibleDescription(
      /"money" is not a type/,
    );

    await bodyTypeField.fill(NUMBER_BODY_TYPE);
    await clickControl(page, "Add the workflow");
    await expect(page.getByRole("heading", { name: "Orders" })).toBeVisible();
    await expect(page.getByRole("link", { name: "Billing" })).toBeVisible();
  });

  test.describe("with a published workflow", () => {
    let trigger: { url: string; secret: string };

    test.beforeEach(async ({ page }) => {
      await submitWorkflowForm(page, NUMBER_BODY_TYPE);
      await clickControl(page, "Publish");
      await expectMainText(page, "is live");
      await page.getByText("Show the secret").click();
      trigger = {
        url: await page.getByText(/whk_/).innerText(),
        secret: await page.getByText(/whsec_/).innerText(),
      };
    });

    test("the displayed trigger URL accepts the displayed secret", async ({
      workspace,
    }) => {
      const response = await workspace.triggerWorkflow(trigger, TEXT_BODY);
      expect(response.status).toBe(202);
    });

    test("a failed run names the field with the wrong type", async ({
      page,
      workspace,
    }) => {
      await workspace.triggerWorkflow(trigger, TEXT_BODY);
      await openLatestRun(page);
      await expectMainText(page, /The run failed:.*total/s);
    });

    test("an edit remains a draft until it is published", async ({ page }) => {
      await editBodyType(page, TEXT_BODY_TYPE);
      await expectMainText(page, "Runs still use version 1");
      await clickControl(page, "Publish");
      await expectMainText(page, "Version 2");
    });

    test("a rerun delivers the original body with the latest version", async ({
      page,
      workspace,
    }) => {
      await workspace.triggerWorkflow(trigger, TEXT_BODY);
      await openLatestRun(page);
      await expectMainText(page, "The run failed");
      const failedRunUrl = page.url();

      await clickControl(page, "Orders");
      await editBodyType(page, TEXT_BODY_TYPE);
      await clickControl(page, "Publish");
      await expectMainText(page, "Version 2");

      await page.goto(failedRunUrl);
      await clickControl(page, "Run again");
      await expectMainText(page, "Succeeded");
      await clickControl(page, "Billing");
      await expectMainText(page, '"total": "ten"');
    });

    test("pausing makes the trigger URL respond with 404", async ({
      page,
      workspace,
    }) => {
      await clickControl(page, "Workflows");
      await clickControl(page, "Orders");
      await clickControl(page, "Pause");
      await expectMainText(page, "was paused");
      const response = await workspace.triggerWorkflow(trigger, "{}");
      expect(response.status).toBe(404);
    });

    test("a confirmed deletion removes the workflow from the list", async ({
      page,
      workspace,
    }) => {
      // An existing run must not prevent the deletion.
      await workspace.triggerWorkflow(trigger, TEXT_BODY);
      await clickControl(page, "Delete the workflow");
      await expectMainText(page, "This cannot be undone");
      await clickControl(page, "Delete the workflow");
      await expectMainText(page, "No workflows yet");
    });
  });
});

test.describe("as a read-only user", () => {
  test.beforeEach(async ({ page, workspace }) => {
    for (const visibility of ["PUBLIC", "PRIVATE"]) {
      await workspace.createWorkflow({ name: visibility, visibility });
    }
    const { token } = await workspace.createToken({
      userId: "reader",
      access: "READ_ONLY",
    });
    await signIn(page, workspace, token);
  });

  test("the list omits other users' private workflows", async ({ page }) => {
    const links = page.getByRole("table").getByRole("link");
    await expect(links).toHaveText(["PUBLIC"]);
  });

  test("a public workflow's page omits its secret and its controls", async ({
    page,
  }) => {
    await clickControl(page, "PUBLIC");
    await expectMainText(page, "whk_");
    expect(await page.content()).not.toMatch(/whsec_|Edit|Publish</);
  });
});
