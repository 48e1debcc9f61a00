// Runs the programs in examples/ against a live server.
import { spawn } from "node:child_process";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import { test as baseTest } from "../support/fixtures.ts";
import { REPOSITORY_ROOT } from "../support/paths.ts";
import { runCommand } from "../support/process.ts";
import type { Workspace } from "../support/workspace.ts";

const NEW_ENDPOINT_URL = "https://acme.example/new";

interface ClientOutput {
  signingSecret: string | undefined;
  /** One line for each endpoint, newest first: id, URL and success rate. */
  endpointLines: string[];
}

/** Runs client.ts, which creates an endpoint with NEW_ENDPOINT_URL. */
async function runExampleClient(workspace: Workspace): Promise<ClientOutput> {
  const output = await runCommand(
    "node",
    ["examples/client.ts", NEW_ENDPOINT_URL],
    {
      HOOKYARD_URL: workspace.serverUrl,
      HOOKYARD_TOKEN: workspace.adminToken,
    },
  );
  const [signingSecret, ...endpointLines] = output.trim().split("\n");
  return { signingSecret, endpointLines };
}

interface ExampleReceiver {
  url: string;
  endpointId: string;
  /** Returns the next line of standard output, or "" after the process exits. */
  readLine(): Promise<string>;
}

const test = baseTest.extend<{ exampleReceiver: ExampleReceiver }>({
  // Runs receiver.ts as the target of an endpoint that client.ts created.
  exampleReceiver: async ({ workspace }, use) => {
    const { signingSecret, endpointLines } = await runExampleClient(workspace);
    const endpointId = endpointLines[0]?.split(" ")[0] ?? "";

    using child = spawn("node", ["examples/receiver.ts"], {
      cwd: REPOSITORY_ROOT,
      env: {
        PATH: process.env.PATH,
        WEBHOOK_SECRET: signingSecret,
        INBOX: ":memory:",
        PORT: "0",
      },
    });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    async function readLine(): Promise<string> {
      const { value } = await lines.next();
      return value ?? "";
    }

    const url = await readLine();
    await workspace.updateEndpoint(endpointId, { url });
    await use({ url, endpointId, readLine });
  },
});

test.describe("client.ts", () => {
  test("creates an endpoint and prints its signing secret", async ({
    workspace,
  }) => {
    const { signingSecret, endpointLines } = await runExampleClient(workspace);
    expect(signingSecret).toMatch(/^whsec_/);
    expect(endpointLines).toEqual([expect.stringContaining(NEW_ENDPOINT_URL)]);
  });

  test("lists the endpoints of all pages, newest first", async ({
    workspace,
  }) => {
    const pageSize = 20;
    for (let index = 0; index < pageSize; index++) {
      await workspace.createEndpoint({
        url: "https://acme.example",
        eventTypes: ["task.failed"],
      });
    }
    const { endpointLines } = await runExampleClient(workspace);
    expect(endpointLines).toHaveLength(pageSize + 1);
    expect(endpointLines[0]).toContain(NEW_ENDPOINT_URL);
  });
});

test.describe("receiver.ts", () => {
  test("stores a signed event", async ({ workspace, exampleReceiver }) => {
    const eventId = await workspace.publishEvent();
    expect(await exampleReceiver.readLine()).toBe(`stored ${eventId}`);
  });

  test("detects a resent event as a duplicate", async ({
    workspace,
    exampleReceiver,
  }) => {
    const eventId = await workspace.publishEvent();
    expect(await exampleReceiver.readLine()).toBe(`stored ${eventId}`);
    await workspace.resendDelivery(exampleReceiver.endpointId, eventId);
    expect(await exampleReceiver.readLine()).toBe(`duplicate ${eventId}`);
  });

  test("rejects an unsigned request with 401", async ({ exampleReceiver }) => {
    const response = await fetch(exampleReceiver.url, {
      method: "POST",
      body: "{}",
    });
    expect(response.status).toBe(401);
  });
});

test.describe("check-contract", () => {
  let catalogDirectory: string;

  test.beforeEach(async () => {
    catalogDirectory = test.info().outputPath("catalog");
    await cp(join(REPOSITORY_ROOT, "catalogs/filed"), catalogDirectory, {
      recursive: true,
    });
  });

  function runContractCheck(serverUrl: string): Promise<string> {
    return runCommand(
      "examples/check-contract",
      ["schema.graphql", catalogDirectory],
      { HOOKYARD_URL: serverUrl },
    );
  }

  test("succeeds for an unchanged schema and catalog", async ({ server }) => {
    await expect(runContractCheck(server.url)).resolves.toBeDefined();
  });

  test("fails when a required payload field becomes optional", async ({
    server,
  }) => {
    const definitionPath = join(catalogDirectory, "1-task.running.json");
    const definition = JSON.parse(await readFile(definitionPath, "utf8"));
    definition.payloadSchema.required.pop();
    await writeFile(definitionPath, JSON.stringify(definition));

    await expect(runContractCheck(server.url)).rejects.toThrow(
      "would break receivers",
    );
  });
});
