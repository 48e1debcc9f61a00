import { expect, type Page } from "@playwright/test";
import { test as baseTest } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";

const HTML_MARKUP = "<img src=x onerror=alert(1)></code></pre>";

/** Numbers that a round trip through floating point would change. */
const EXACT_NUMBERS = '"price":1.10,"big":123456789012345678901234567890';

interface Delivery {
  endpointId: string;
  eventId: string;
}

const test = baseTest.extend<{ failedDelivery: Delivery }>({
  // A delivery that failed with status 404. The endpoint's description, the
  // payload and the response body all contain HTML_MARKUP.
  failedDelivery: async ({ workspace, receiver }, use) => {
    receiver.responseStatus = 404;
    receiver.responseBody = HTML_MARKUP;
    const endpointId = await workspace.createEndpoint({
      url: receiver.url,
      description: HTML_MARKUP,
      retrySchedule: [],
    });
    const eventId = await workspace.publishEvent(
      `${EXACT_NUMBERS},"note":"${HTML_MARKUP}"`,
    );
    await expect
      .poll(() => workspace.getEndpointHealth(endpointId))
      .toEqual({ successes: 0, failures: 1 });
    await use({ endpointId, eventId });
  },
});

test.beforeEach(({ page, workspace }) => signIn(page, workspace));

async function openDelivery(
  page: Page,
  { endpointId, eventId }: Delivery,
): Promise<void> {
  await page.goto(`endpoints/${endpointId}/deliveries/${eventId}`);
}

async function filterByStatus(page: Page, status: string): Promise<void> {
  await page.getByLabel("Status").selectOption(status);
  await clickControl(page, "Filter");
}

test("a search by event id ignores surrounding whitespace", async ({
  page,
  failedDelivery,
}) => {
  const { endpointId, eventId } = failedDelivery;
  await clickControl(page, "Deliveries");
  await page.getByLabel("Event ID").fill(` ${eventId} `);
  await clickControl(page, "Find");
  await page
    .getByRole("table")
    .getByRole("link", { name: HTML_MARKUP })
    .click();
  await expect(page).toHaveURL(`endpoints/${endpointId}/deliveries/${eventId}`);
});

test("a failed delivery shows the probable cause", async ({
  page,
  failedDelivery,
}) => {
  await openDelivery(page, failedDelivery);
  await expectMainText(page, "Check that the URL's path accepts POST");
});

test("HTML in the description, payload and response body is escaped", async ({
  page,
  failedDelivery,
}) => {
  await openDelivery(page, failedDelivery);
  const responseBody = page.getByRole("listitem").locator("pre");
  await expect(responseBody).toHaveText(HTML_MARKUP);
  await expectMainText(page, `"note": "${HTML_MARKUP}"`);
  await expect(page.getByRole("main").locator("img")).toHaveCount(0);
});

test("the formatted payload preserves number literals and member order", async ({
  page,
  failedDelivery,
}) => {
  await openDelivery(page, failedDelivery);
  await expectMainText(
    page,
    `"price": 1.10, "big": 123456789012345678901234567890, "note": "${HTML_MARKUP}"`,
  );
});

test("the raw body is identical to the body that was sent", async ({
  page,
  receiver,
  failedDelivery,
}) => {
  const request = await receiver.waitForSingleRequest();
  await openDelivery(page, failedDelivery);
  await page.getByRole("link", { name: "Raw payload" }).click();
  await expect(page.locator("pre")).toHaveText(request.body);
});

test("the status filter selects only deliveries with that status", async ({
  page,
  failedDelivery,
}) => {
  await page.goto(`endpoints/${failedDelivery.endpointId}`);
  await filterByStatus(page, "Delivered");
  await expectMainText(page, "No deliveries match");

  await filterByStatus(page, "Failed");
  await clickControl(page, "task.running");
  await expectMainText(page, "404 Not Found");
});

test("resending lists the new attempt above the failed one", async ({
  page,
  receiver,
  failedDelivery,
}) => {
  await openDelivery(page, failedDelivery);
  receiver.responseStatus = 200;
  await clickControl(page, "Resend");
  await expectMainText(page, /200 OK.*404 Not Found/s);
});

test.describe("with 25 failed deliveries", () => {
  const EVENT_COUNT = 25;
  const PAGE_SIZE = 20;
  let endpointId: string;

  /** Reloads the endpoint's page until its chart shows the given counts. */
  async function waitForChartCounts(
    page: Page,
    successCount: number,
    failureCount: number,
  ): Promise<void> {
    const expected = new RegExp(
      `${successCount} succeeded\\s+${failureCount} failed`,
    );
    await expect(async () => {
      await page.goto(`endpoints/${endpointId}`);
      expect(await page.getByRole("figure").innerText()).toMatch(expected);
    }).toPass();
  }

  async function openCustomRangeReplayForm(page: Page): Promise<void> {
    await clickControl(page, "Replay events");
    await page.getByLabel("Custom range").check();
  }

  async function startReplay(page: Page): Promise<void> {
    await page.getByLabel("Since").fill("2020-01-01T00:00");
    await clickControl(page, "Start the replay");
  }

  test.beforeEach(async ({ page, workspace, receiver }) => {
    receiver.responseStatus = 500;
    endpointId = await workspace.createEndpoint({
      url: receiver.url,
      retrySchedule: [],
    });
    for (let index = 0; index < EVENT_COUNT; index++) {
      await workspace.publishEvent();
    }
    await waitForChartCounts(page, 0, EVENT_COUNT);
    receiver.responseStatus = 200;
  });

  test("the delivery list is paginated", async ({ page }) => {
    await clickControl(page, "Older");
    const headerRowCount = 1;
    await expect(page.getByRole("row")).toHaveCount(
      headerRowCount + EVENT_COUNT - PAGE_SIZE,
    );
  });

  test("a replay of a custom range starts only once it has a start date", async ({
    page,
  }) => {
    await openCustomRangeReplayForm(page);
    await clickControl(page, "Start the replay");
    await expect(page.getByLabel("Since")).toHaveAccessibleDescription(
      /Enter a start date/,
    );

    await startReplay(page);
    await expect(page).toHaveURL(/\/replay\/progress/);
  });

  test("the replay progress updates without a reload", async ({
    page,
    workspace,
  }) => {
    await clickControl(page, "Pause");
    await openCustomRangeReplayForm(page);
    await startReplay(page);
    await expectMainText(page, /queued 25.*25\s+pending/s);

    await workspace.updateEndpoint(endpointId, { enabled: true });
    await expectMainText(page, "Events replayed: 25");
  });

  test("the chart counts both the failed and the replayed attempts", async ({
    page,
  }) => {
    await openCustomRangeReplayForm(page);
    await startReplay(page);
    await expect(page).toHaveURL(/\/replay\/progress/);
    await waitForChartCounts(page, EVENT_COUNT, EVENT_COUNT);
  });
});
