// Registers the default output of Zod, and compares Hookyard's validation with Zod's.
import { expect } from "@playwright/test";
import * as z from "zod";
import { test } from "../support/fixtures.ts";
import {
  expectSameValidation,
  reviseSchema,
} from "../support/schema-assertions.ts";

const Address = z.object({ city: z.string() }).meta({ id: "Address" });
const Card = z.object({ kind: z.literal("card"), digits: z.string() });
const Transfer = z.object({ kind: z.literal("transfer"), iban: z.string() });
const Cash = z.object({ kind: z.literal("cash"), currency: z.string() });
const Payment = z.discriminatedUnion("kind", [Card, Transfer]);
const Category = z.object({
  name: z.string(),
  get children() {
    return z.array(Category);
  },
});

/** Each model, with payloads of which it accepts some and rejects others. */
const MODELS: Record<string, [z.ZodType, unknown[]]> = {
  "a tuple": [
    z.tuple([z.iso.date(), z.int()]),
    [["2027-01-04", 1], [1, "2027-01-04"], ["2027-01-04", 1, 2], []],
  ],
  "a tuple with a rest": [
    z.tuple([z.string()], z.number()),
    [
      ["a", 1, 2],
      ["a", "b"],
    ],
  ],
  "a strict object": [
    z.strictObject({ a: z.number().gt(1).optional() }),
    [{}, { a: 2 }, { a: 1 }, { b: 2 }],
  ],
  "a record": [
    z.record(z.enum(["a", "b"]), z.int()),
    [{ a: 1, b: 2 }, { a: 1 }, { a: 1, b: "2" }],
  ],
  "a nullable reference": [
    z.object({ to: Address.nullable().describe("Recipient") }),
    [{ to: null }, { to: { city: "Oslo" } }, { to: {} }],
  ],
  "a discriminated union": [
    Payment,
    [
      { kind: "card", digits: "1" },
      { kind: "card", iban: "1" },
    ],
  ],
  "a recursive object": [
    Category,
    [
      { name: "a", children: [{ name: "b", children: [] }] },
      { name: "a", children: [{ name: "b" }] },
    ],
  ],
  "an email address": [z.email(), ["a.b@example.com", "a..b@example.com"]],
  "a timestamp": [
    z.iso.datetime(),
    ["2027-01-04T09:30:00Z", "2027-01-04T09:30:00+01:00"],
  ],
  "a duration": [z.iso.duration(), ["P1DT2H", "1 day"]],
  "unpadded base64url": [z.base64url(), ["YQ", "a+b/"]],
  "an emoji": [z.emoji(), ["🪝", "a"]],
  "a pattern in legacy syntax": [
    z.string().regex(/^[\w-.]+$/),
    ["a-b.c", "a,b"],
  ],
  "a pattern with lookahead": [
    z.string().regex(/^(?!.*--)[a-z-]+$/),
    ["a-b".repeat(1000), "a--b"],
  ],
};

for (const [title, [model, payloads]] of Object.entries(MODELS)) {
  test(`Zod's schema of ${title} validates as Zod does`, async ({
    workspace,
  }) => {
    const isValid = (payload: unknown) => model.safeParse(payload).success;

    await expectSameValidation(workspace, {
      schema: z.toJSONSchema(model),
      validPayloads: payloads.filter(isValid),
      invalidPayloads: payloads.filter((payload) => !isValid(payload)),
    });
  });
}

test("Zod's OpenAPI 3.0 schema allows null and excludes its bound", async ({
  workspace,
}) => {
  const model = z.object({
    to: Address.nullable(),
    total: z.number().gt(0).nullable(),
  });

  await expectSameValidation(workspace, {
    schema: z.toJSONSchema(model, { target: "openapi-3.0" }),
    validPayloads: [
      { to: null, total: null },
      { to: { city: "Oslo" }, total: 1 },
    ],
    invalidPayloads: [
      { to: {}, total: 1 },
      { to: null, total: 0 },
    ],
  });
});

const Order = z.object({
  payment: Payment,
  to: Address.nullable(),
  line: z.tuple([z.string(), z.int()]),
});

/** Each edit of `Order`, with the reasons why it is breaking, or undefined if it is safe. */
const EDITS: Record<string, [z.ZodRawShape, string | undefined]> = {
  "adding a required property": [{ note: z.string() }, undefined],
  "adding a property and removing null": [
    { to: Address.extend({ zip: z.string().optional() }) },
    undefined,
  ],
  "extending one member and removing another": [
    { payment: Card.extend({ brand: z.string() }) },
    undefined,
  ],
  "narrowing a tuple item": [
    { line: z.tuple([z.uuid(), z.int().positive()]) },
    undefined,
  ],
  "adding a member": [
    { payment: z.discriminatedUnion("kind", [Card, Cash, Transfer]) },
    '/payment/kind may now be "cash"',
  ],
  "allowing null": [
    { payment: Payment.nullable() },
    "/payment may now be null",
  ],
  "making a nested property optional": [
    { to: Address.partial().nullable() },
    "/to/city was required, and is now optional",
  ],
  "changing a tuple item": [
    { line: z.tuple([z.boolean(), z.int()]) },
    "/line/0 may now be a boolean",
  ],
};

for (const [title, [shape, expectedReasons]] of Object.entries(EDITS)) {
  const verdict = expectedReasons ? "breaking" : "safe";
  test(`${title} in a Zod model is ${verdict}`, async ({ workspace }) => {
    const reasons = await reviseSchema(
      workspace,
      z.toJSONSchema(Order),
      z.toJSONSchema(Order.extend(shape)),
    );

    expect(reasons).toBe(expectedReasons);
  });
}
