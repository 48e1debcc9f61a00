// Registers the default output of Pydantic, and compares Hookyard's validation with Pydantic's.
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../support/fixtures.ts";
import { PYTHON_BINARY } from "../support/paths.ts";
import { runCommand } from "../support/process.ts";
import {
  expectSameValidation,
  reviseSchema,
  type SchemaCase,
} from "../support/schema-assertions.ts";

/** Each edited model, with the reasons why it is breaking, or undefined if it is safe. */
const EDITS = {
  WithRequiredField: undefined,
  WithNarrowedMember: undefined,
  WithAddedMember: '/payment/kind may now be "cash"',
  WithChangedTuple: "/period/1 may now be a fractional number",
};

let output: SchemaCase & { editedSchemas: Record<string, unknown> };

test.beforeAll(async () => {
  const script = join(import.meta.dirname, "pydantic_models.py");
  output = JSON.parse(await runCommand(PYTHON_BINARY, [script]));
});

test("Pydantic's schema validates as Pydantic does", async ({ workspace }) => {
  await expectSameValidation(workspace, output);
});

for (const [model, expectedReasons] of Object.entries(EDITS)) {
  const verdict = expectedReasons ? "breaking" : "safe";
  test(`the Pydantic edit ${model} is ${verdict}`, async ({ workspace }) => {
    const reasons = await reviseSchema(
      workspace,
      output.schema,
      output.editedSchemas[model],
    );

    expect(reasons).toBe(expectedReasons);
  });
}
