// Runs the publishers in examples/ against a live server.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { OPERATOR_TOKEN } from "../support/dev-server.ts";
import { test } from "../support/fixtures.ts";
import { type HttpServer, startHttpServer } from "../support/http-server.ts";
import { PYTHON_BINARY, REPOSITORY_ROOT } from "../support/paths.ts";
import { runCommand } from "../support/process.ts";

const OCCURRED_AT = "2027-01-04T09:30:00Z";
const PUBLISHERS = [
  { program: "node", script: "examples/publisher.ts" },
  { program: PYTHON_BINARY, script: "examples/publisher.py" },
];

type Fault = "unavailable" | "lost response";

/** Starts a proxy for `serverUrl`, whose first request fails with `fault`. */
function startFaultyProxy(
  serverUrl: string,
  fault: Fault,
): Promise<HttpServer> {
  let requestCount = 0;
  return startHttpServer(async (request, response) => {
    const isFirstRequest = requestCount++ === 0;
    const body = await text(request);
    if (isFirstRequest && fault === "unavailable") {
      response.writeHead(503, { "retry-after": "2" }).end();
      return;
    }

    const upstream = await fetch(`${serverUrl}/events`, {
      method: "POST",
      headers: { authorization: request.headers.authorization ?? "" },
      body,
    });
    if (isFirstRequest) {
      response.destroy();
      return;
    }
    response.writeHead(upstream.status).end(await upstream.text());
  });
}

test("examples/openapi.json has the schemas that the server describes", async ({
  server,
}) => {
  const path = join(REPOSITORY_ROOT, "examples/openapi.json");
  const stored = JSON.parse(await readFile(path, "utf8"));
  const response = await fetch(`${server.url}/openapi.json`);
  const served = await response.json();

  expect(
    stored.components.schemas,
    "to update it, see examples/README.md",
  ).toEqual(served.components.schemas);
});

for (const { program, script } of PUBLISHERS) {
  /** Runs the publisher, and returns the lines that it printed. */
  async function runPublisher(
    url: string,
    workspaceId: string,
  ): Promise<string[]> {
    const output = await runCommand(
      program,
      [script, workspaceId, "task-7", OCCURRED_AT],
      { HOOKYARD_URL: url, HOOKYARD_TOKEN: OPERATOR_TOKEN },
    );
    return output.trim().split("\n");
  }

  test.describe(script, () => {
    test("publishes an event that is delivered", async ({
      workspace,
      receiver,
    }) => {
      await workspace.createEndpoint({ url: receiver.url });

      const lines = await runPublisher(workspace.serverUrl, workspace.id);

      const { headers, body } = await receiver.waitForSingleRequest();
      expect(lines).toEqual([`published ${headers["webhook-id"]}`]);
      expect(JSON.parse(body)).toMatchObject({ taskId: "task-7" });
    });

    test("retries a 503 after the delay in Retry-After", async ({
      workspace,
    }) => {
      using proxy = await startFaultyProxy(workspace.serverUrl, "unavailable");

      const proxyUrl = `http://127.0.0.1:${proxy.port}`;
      expect(await runPublisher(proxyUrl, workspace.id)).toEqual([
        "retrying in 2.0 s: status 503",
        expect.stringMatching(/^published msg_/),
      ]);
    });

    test("publishes once although a response is lost", async ({
      workspace,
    }) => {
      using proxy = await startFaultyProxy(
        workspace.serverUrl,
        "lost response",
      );

      const proxyUrl = `http://127.0.0.1:${proxy.port}`;
      expect(await runPublisher(proxyUrl, workspace.id)).toEqual([
        expect.stringMatching(/^retrying in /),
        expect.stringMatching(/^duplicate msg_/),
      ]);
    });

    test("does not retry a rejected event", async ({ server }) => {
      await expect(runPublisher(server.url, "unknown")).rejects.toMatchObject({
        stdout: "",
        stderr: expect.stringContaining("unknown_workspace"),
      });
    });
  });
}
