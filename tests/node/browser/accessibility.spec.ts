// Checks each portal page with axe-core, and for horizontal overflow, on a
// desktop and a mobile viewport. SCREENSHOTS=1 also saves a screenshot of each
// page under target/browser.
import { expect, type Page } from "@playwright/test";
import { expectAccessiblePage } from "../support/accessibility.ts";
import { test as baseTest } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";
import { MockReceiver } from "../support/receiver.ts";
import { Workspace } from "../support/workspace.ts";

const INVALID_RUN_BODY = '{"total": "ten"}';

/** A workspace with endpoints, deliveries and a live workflow with a failed run. */
interface SeedData {
  workspace: Workspace;
  endpointId: string;
  failedEventId: string;
  workflowId: string;
}

async function createSeedData(
  serverUrl: string,
  receiver: MockReceiver,
): Promise<SeedData> {
  const workspace = await Workspace.create(serverUrl);
  const endpointId = await workspace.createEndpoint({
    url: receiver.url,
    description: "Billing",
    retrySchedule: [3600],
  });
  // A long URL without break opportunities is the most likely text to overflow.
  await workspace.createEndpoint({
    url: `https://acme.example/${"long".repeat(40)}`,
    eventTypes: ["task.failed"],
  });

  await workspace.publishEvent();
  await receiver.waitForSingleRequest();
  receiver.responseStatus = 500;
  receiver.responseBody = '{"error": "the ledger is locked"}';
  const failedEventId = await workspace.publishEvent();

  const workflow = await workspace.createWorkflow({
    name: "Orders",
    bodyType: {
      kind: "OBJECT",
      fields: [{ name: "total", type: { kind: "NUMBER" } }],
    },
    endpointIds: [endpointId],
  });
  await workspace.activateWorkflow(workflow.id);
  const response = await workspace.triggerWorkflow(workflow, INVALID_RUN_BODY);
  expect(response.status).toBe(202);

  // Attempts are recorded asynchronously, and the pages must render them.
  await expect
    .poll(() => workspace.getEndpointHealth(endpointId))
    .toEqual({ successes: 1, failures: 1 });

  return { workspace, endpointId, failedEventId, workflowId: workflow.id };
}

const test = baseTest.extend<object, { seedData: SeedData }>({
  seedData: [
    async ({ server }, use) => {
      using receiver = await MockReceiver.start();
      await use(await createSeedData(server.url, receiver));
    },
    { scope: "worker" },
  ],
});

test.describe("without a session", () => {
  const paths = {
    "signed-out page": "",
    catalog: "catalog",
    "event type page": "catalog/task.completed",
  };
  for (const [name, path] of Object.entries(paths)) {
    test(`the ${name} is accessible`, async ({ page }) => {
      await page.goto(path);
      await expectAccessiblePage(page);
    });
  }

  test("the sign-in page is accessible", async ({ page, workspace }) => {
    await page.goto(await workspace.createPortalLink());
    await expectAccessiblePage(page);
  });
});

test.describe("in an empty workspace", () => {
  test.beforeEach(({ page, workspace }) => signIn(page, workspace));

  const paths = {
    "endpoint list": "endpoints",
    "event list": "events",
    "workflow list": "workflows",
    "endpoint form": "endpoints/new",
  };
  for (const [name, path] of Object.entries(paths)) {
    test(`the ${name} is accessible`, async ({ page }) => {
      await page.goto(path);
      await expectAccessiblePage(page);
    });
  }

  test("the endpoint form with a validation error is accessible", async ({
    page,
  }) => {
    await page.goto("endpoints/new");
    await page.getByLabel("Selected events only").check();
    await page.getByText("Advanced").click();
    await page.getByLabel("URL").fill("https://acme.example/hooks");
    await page.getByLabel("Retry schedule").fill("soon");
    await clickControl(page, "Add the endpoint");
    await expectMainText(page, "not a duration");
    await expectAccessiblePage(page);
  });

  test("the page of a new endpoint, with its secret, is accessible", async ({
    page,
  }) => {
    await page.goto("endpoints/new");
    await page.getByLabel("URL").fill("https://acme.example/hooks");
    await clickControl(page, "Add the endpoint");
    await expectMainText(page, "whsec_");
    await expectAccessiblePage(page);
  });

  test("the page of a draft workflow is accessible", async ({
    page,
    workspace,
  }) => {
    const workflow = await workspace.createWorkflow({ name: "Orders" });
    await page.goto(`workflows/${workflow.id}`);
    await expectAccessiblePage(page);
  });
});

test.describe("in a workspace with data", () => {
  test.beforeEach(({ page, seedData }) => signIn(page, seedData.workspace));

  const pathBuilders: Record<string, (seedData: SeedData) => string> = {
    "workflow list": () => "workflows",
    "workflow page": ({ workflowId }) => `workflows/${workflowId}`,
    "workflow form": ({ workflowId }) => `workflows/${workflowId}/edit`,
    "endpoint list": () => "endpoints",
    "endpoint page": ({ endpointId }) => `endpoints/${endpointId}`,
    "delivery page": ({ endpointId, failedEventId }) =>
      `endpoints/${endpointId}/deliveries/${failedEventId}`,
    "verification guide": ({ endpointId }) => `endpoints/${endpointId}/verify`,
    "test event form": ({ endpointId }) => `endpoints/${endpointId}/test`,
    "secret rotation form": ({ endpointId }) =>
      `endpoints/${endpointId}/rotate`,
    "replay form": ({ endpointId }) => `endpoints/${endpointId}/replay`,
    "replay progress page": ({ endpointId }) =>
      `endpoints/${endpointId}/replay/progress?queued=3&all=true`,
    "event list": () => "events",
    "event page": ({ failedEventId }) => `events/${failedEventId}`,
    "audit log": () => "audit",
  };
  for (const [name, buildPath] of Object.entries(pathBuilders)) {
    test(`the ${name} is accessible`, async ({ page, seedData }) => {
      await page.goto(buildPath(seedData));
      await expectAccessiblePage(page);
    });
  }

  async function fillManualRunForm(
    page: Page,
    workflowId: string,
  ): Promise<void> {
    await page.goto(`workflows/${workflowId}`);
    await clickControl(page, "Run manually");
    await page.getByLabel("Body").fill(INVALID_RUN_BODY);
  }

  test("the manual run form is accessible", async ({ page, seedData }) => {
    await fillManualRunForm(page, seedData.workflowId);
    await expectAccessiblePage(page);
  });

  test("the page of a failed run is accessible", async ({ page, seedData }) => {
    await fillManualRunForm(page, seedData.workflowId);
    await clickControl(page, "Start the run");
    await expectMainText(page, "The run failed");
    await expectAccessiblePage(page);
  });
});
