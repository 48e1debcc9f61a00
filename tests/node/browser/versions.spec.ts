import { expect } from "@playwright/test";
import { expectAccessiblePage } from "../support/accessibility.ts";
import { test as baseTest } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";

const FIRST_PAYLOAD = { total: 1250 };
const SECOND_PAYLOAD = { amount: "12.50" };

const test = baseTest.extend<{ eventType: string; endpointId: string }>({
  /** A type of its own for each test, because the catalog is shared. */
  eventType: ({ workspace }, use) => use(`invoice.${workspace.id}`),

  /** An endpoint that was pinned to version 1 when version 2 became current. */
  endpointId: async ({ page, workspace, receiver, eventType }, use) => {
    const buildVersion = (field: string, type: string) => ({
      name: eventType,
      description: "An invoice was paid.",
      optIn: true,
      payloadSchema: { required: [field], properties: { [field]: { type } } },
    });
    await workspace.registerDefinition({
      ...buildVersion("total", "integer"),
      version: "1",
    });
    const endpointId = await workspace.createEndpoint({
      url: receiver.url,
      eventTypes: [eventType],
    });
    await workspace.registerDefinition({
      ...buildVersion("amount", "string"),
      version: "2",
      examples: [SECOND_PAYLOAD],
      current: true,
      pinExistingEndpoints: true,
    });
    await signIn(page, workspace);
    await use(endpointId);
  },
});

test("the endpoint page leads to the fields that differ", async ({
  page,
  endpointId,
  eventType,
}) => {
  await page.goto(`endpoints/${endpointId}`);
  await expectMainText(page, "1 not current");

  await clickControl(page, "1 pinned");
  await expect(page.getByRole("row", { name: eventType })).toContainText(
    /Version 1\s+Pinned/,
  );
  await expectAccessiblePage(page);
  await clickControl(page, eventType);

  await expect(page.getByRole("row", { name: "total" })).toContainText(
    /integer\s+Removed/,
  );
  await expect(page.getByRole("row", { name: "amount" })).toContainText(
    /Absent\s+string/,
  );
  await expectAccessiblePage(page);
});

test("a test of the newer version leaves the pin unchanged", async ({
  page,
  receiver,
  endpointId,
  eventType,
}) => {
  await page.goto(`endpoints/${endpointId}/versions/${eventType}`);

  await clickControl(page, "Send a test of version 2");

  const request = await receiver.waitForSingleRequest();
  expect(JSON.parse(request.body)).toEqual(SECOND_PAYLOAD);
  await page.goto(`endpoints/${endpointId}/versions/${eventType}`);
  await expectMainText(page, "pins version 1");
});

for (const [button, expectedState] of [
  ["Pin version 2", "pins version 2"],
  ["Follow the current version", "follows the current version"],
] as const) {
  test(`"${button}" moves the endpoint`, async ({
    page,
    workspace,
    receiver,
    endpointId,
    eventType,
  }) => {
    await page.goto(`endpoints/${endpointId}/versions/${eventType}`);

    await clickControl(page, button);

    await clickControl(page, eventType);
    await expectMainText(page, expectedState);
    await workspace.publishVersions(eventType, {
      1: FIRST_PAYLOAD,
      2: SECOND_PAYLOAD,
    });
    const request = await receiver.waitForSingleRequest();
    expect(JSON.parse(request.body)).toEqual(SECOND_PAYLOAD);
  });
}

test("a delivery shows its own version, and the event shows each", async ({
  page,
  workspace,
  endpointId,
  eventType,
}) => {
  const eventId = await workspace.publishVersions(eventType, {
    1: FIRST_PAYLOAD,
    2: SECOND_PAYLOAD,
  });
  const payload = page.getByRole("group", { name: "the payload" });

  await page.goto(`endpoints/${endpointId}/deliveries/${eventId}`);
  await expect(payload).toContainText('"total"');

  await clickControl(page, "View event");
  await expect(payload).toContainText('"amount"');
  await expectAccessiblePage(page);
  await clickControl(page, "Version 1");
  await expect(payload).toContainText('"total"');
});

test("a delivery without the pinned version says why it failed", async ({
  page,
  workspace,
  endpointId,
  eventType,
}) => {
  const eventId = await workspace.publishVersions(eventType, {
    2: SECOND_PAYLOAD,
  });

  await page.goto(`endpoints/${endpointId}/deliveries/${eventId}`);

  await expectMainText(page, "Version unavailable");
  await expectMainText(page, "The event was not published in version 1.");
});
