import { test as baseTest, expect } from "@playwright/test";
import { type DevServer, startDevServer } from "./dev-server.ts";
import { MockReceiver } from "./receiver.ts";
import { Workspace } from "./workspace.ts";

interface TestFixtures {
  /** A new, empty workspace on `server`. */
  workspace: Workspace;
  receiver: MockReceiver;
}

interface WorkerFixtures {
  /** Shared by all tests of a worker process. */
  server: DevServer;
}

export const test = baseTest.extend<TestFixtures, WorkerFixtures>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a destructuring pattern.
    async ({}, use) => {
      await using server = await startDevServer();
      await use(server);
    },
    { scope: "worker" },
  ],

  baseURL: ({ server }, use) => use(`${server.url}/portal/`),

  // Fails the test on an uncaught exception or a Content Security Policy violation.
  page: async ({ page }, use) => {
    const pageErrors: string[] = [];
    page.on("pageerror", (error) => pageErrors.push(error.message));
    page.on("console", (message) => {
      if (/Content.Security.Policy/.test(message.text())) {
        pageErrors.push(message.text());
      }
    });
    await use(page);
    expect(pageErrors).toEqual([]);
  },

  workspace: async ({ server }, use) => {
    await use(await Workspace.create(server.url));
  },

  // biome-ignore lint/correctness/noEmptyPattern: Playwright requires a destructuring pattern.
  receiver: async ({}, use) => {
    using receiver = await MockReceiver.start();
    await use(receiver);
  },
});
