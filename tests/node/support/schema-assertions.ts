import { randomUUID } from "node:crypto";
import { expect } from "@playwright/test";
import type { Workspace } from "./workspace.ts";

/** A generated schema, and payloads as its generator's own validator classifies them. */
export interface SchemaCase {
  schema: unknown;
  validPayloads: unknown[];
  invalidPayloads: unknown[];
}

/** Registers the schema, and expects Hookyard to accept exactly its valid payloads. */
export async function expectSameValidation(
  workspace: Workspace,
  { schema, validPayloads, invalidPayloads }: SchemaCase,
): Promise<void> {
  const name = `generated.${randomUUID()}`;
  expect(await workspace.registerEventType(name, schema)).toBeUndefined();

  for (const [payloads, expectedStatus] of [
    [validPayloads, 202],
    [invalidPayloads, 422],
  ] as const) {
    expect(payloads).not.toHaveLength(0);
    for (const payload of payloads) {
      const response = await workspace.postEvent(name, payload);
      const message = `${JSON.stringify(payload)}: ${await response.text()}`;
      expect(response.status, message).toBe(expectedStatus);
    }
  }
}

/**
 * Registers `oldSchema`, then revises it to `newSchema`. Returns the reasons why
 * the revision is breaking, or undefined if it is safe.
 */
export async function reviseSchema(
  workspace: Workspace,
  oldSchema: unknown,
  newSchema: unknown,
): Promise<string | undefined> {
  const name = `generated.${randomUUID()}`;
  expect(await workspace.registerEventType(name, oldSchema)).toBeUndefined();
  const message = await workspace.registerEventType(name, newSchema);
  // The reasons follow the version, and end with the first sentence.
  return message?.match(/version 1: (.*?)\. [A-Z]/)?.[1] ?? message;
}
