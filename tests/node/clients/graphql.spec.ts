// Checks the GraphQL API with third-party tools.
import { expect } from "@playwright/test";
import { auditServer } from "graphql-http";
import { test } from "../support/fixtures.ts";
import { runCommand } from "../support/process.ts";

test("the GraphQL over HTTP audit reports no error or warning", async ({
  server,
}) => {
  const results = await auditServer({ url: `${server.url}/graphql` });
  expect(results.length).toBeGreaterThan(50);

  const failedAuditNames = results
    .filter(({ status }) => status === "error" || status === "warn")
    .map(({ name }) => name);
  expect(failedAuditNames).toEqual([]);
});

test("GraphQL Inspector finds no difference between schema.graphql and the server", async ({
  server,
}) => {
  const output = await runCommand("graphql-inspector", [
    "diff",
    "schema.graphql",
    `${server.url}/graphql`,
  ]);
  expect(output).toContain("No changes");
});
