import { expect } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { clickControl } from "../support/portal.ts";

test("the selected theme persists across a reload", async ({ page }) => {
  await page.goto("catalog");
  await clickControl(page, "Switch between light and dark");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});
