import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import { REPOSITORY_ROOT } from "./support/paths.ts";

/**
 * Returns the path of Chromium on PATH. If there is none, it returns undefined
 * and Playwright falls back to its own build. The client tests need neither.
 */
function findChromium(): string | undefined {
  const script = "command -v chromium || command -v chromium-browser";
  const { stdout } = spawnSync("sh", ["-c", script], { encoding: "utf8" });
  return stdout.trim() || undefined;
}

export default defineConfig({
  outputDir: join(REPOSITORY_ROOT, "target/browser"),
  projects: [
    { name: "browser", testDir: "browser" },
    { name: "clients", testDir: "clients" },
  ],
  // The timeouts only terminate a hung test. No test asserts a duration.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  workers: 1,
  reporter: "list",
  use: {
    actionTimeout: 60_000,
    launchOptions: { executablePath: findChromium() },
    locale: "en-GB",
    timezoneId: "Europe/Berlin",
    permissions: ["clipboard-read", "clipboard-write"],
  },
});
