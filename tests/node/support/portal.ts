import { expect, type Page } from "@playwright/test";
import type { Workspace } from "./workspace.ts";

/** Clicks the first button or link whose accessible name is exactly `name`. */
export function clickControl(page: Page, name: string): Promise<void> {
  const button = page.getByRole("button", { name, exact: true });
  const link = page.getByRole("link", { name, exact: true });
  return button.or(link).first().click();
}

/** Waits until the page's `<main>` element contains `expected`. */
export function expectMainText(
  page: Page,
  expected: string | RegExp,
): Promise<void> {
  return expect(page.getByRole("main")).toContainText(expected);
}

/** Starts a portal session in `workspace` with the permissions of `token`. */
export async function signIn(
  page: Page,
  workspace: Workspace,
  token = workspace.adminToken,
): Promise<void> {
  await page.goto(await workspace.createPortalLink(token));
  await clickControl(page, "Open the portal");
  await expect(page.getByRole("button", { name: "Sign out" })).toBeVisible();
}
