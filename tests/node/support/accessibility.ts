import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page, test } from "@playwright/test";

const VIEWPORTS = [
  { name: "desktop", width: 1280, colorScheme: "light" },
  { name: "mobile", width: 360, colorScheme: "dark" },
] as const;

/** Asserts that on each viewport the page has no axe violation and no overflow. */
export async function expectAccessiblePage(page: Page): Promise<void> {
  for (const { name, width, colorScheme } of VIEWPORTS) {
    await page.setViewportSize({ width, height: 640 });
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS) {
      const path = test.info().outputPath(`${name}.png`);
      await page.screenshot({ path, fullPage: true });
    }

    const results = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const violations = results.violations.map(
      ({ id, nodes }) => `${id}: ${nodes[0]?.html}`,
    );
    expect.soft(violations, `axe violations on ${name}`).toEqual([]);

    const scrollWidth = await page.evaluate(
      () => document.documentElement.scrollWidth,
    );
    expect.soft(scrollWidth, `scroll width on ${name}`).toBe(width);
  }
}
