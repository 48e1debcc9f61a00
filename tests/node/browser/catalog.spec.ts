import { expect } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { clickControl } from "../support/portal.ts";

test.describe("without a session, an event type's page", () => {
  test.beforeEach(async ({ page }) => {
    await page.goto("catalog");
    await clickControl(page, "task.completed");
  });

  test("describes nested payload fields", async ({ page }) => {
    const row = page.getByRole("row", { name: /reviewItems\[\]\. ?severity/ });
    await expect(row).toContainText("How much it matters");
  });

  test("shows an example event", async ({ page }) => {
    const example = page.getByRole("group", { name: "example 1" });
    await expect(example).toContainText('"event": "task.completed"');
  });
});
