// Registers TypeBox schemas, and compares Hookyard's validation with TypeBox's.
import Type, { type TSchema } from "typebox";
import Value from "typebox/value";
import { test } from "../support/fixtures.ts";
import { expectSameValidation } from "../support/schema-assertions.ts";

const { Team, User } = Type.Module({
  Team: Type.Object({ members: Type.Array(Type.Ref("User")) }),
  User: Type.Object({
    name: Type.String(),
    team: Type.Optional(Type.Ref("Team")),
  }),
});
const Payment = Type.Union([
  Type.Object({ digits: Type.String() }),
  Type.Object({ iban: Type.String() }),
]);

/** Each schema, with payloads of which it accepts some and rejects others. */
const SCHEMAS: Record<string, [TSchema, unknown[]]> = {
  "a tuple": [
    Type.Tuple([Type.String(), Type.Integer()]),
    [
      ["a", 1],
      [1, "a"],
      ["a", 1, 2],
    ],
  ],
  "an empty tuple": [Type.Tuple([]), [[], [1]]],
  "a record": [
    Type.Record(Type.Integer(), Type.String()),
    [{ 1: "a" }, { 1: 1 }],
  ],
  "a cyclic type": [
    Team,
    [
      { members: [{ name: "a", team: { members: [] } }] },
      { members: [{ name: "a", team: {} }] },
    ],
  ],
  "two types of one module": [
    Type.Object({ team: Team, owner: User }),
    [
      { team: { members: [] }, owner: { name: "a" } },
      { team: { members: [{}] }, owner: { name: "a" } },
    ],
  ],
  "a closed intersection with a union": [
    Type.Intersect([Type.Object({ id: Type.Integer() }), Payment], {
      unevaluatedProperties: false,
    }),
    [
      { id: 1, digits: "1" },
      { id: 1, digits: "1", iban: "1" },
      { id: 1, digits: "1", iban: 1 },
      { id: 1, iban: "1", note: "a" },
    ],
  ],
};

for (const [title, [schema, payloads]] of Object.entries(SCHEMAS)) {
  test(`TypeBox's schema of ${title} validates as TypeBox does`, async ({
    workspace,
  }) => {
    const isValid = (payload: unknown) => Value.Check(schema, payload);

    await expectSameValidation(workspace, {
      schema,
      validPayloads: payloads.filter(isValid),
      invalidPayloads: payloads.filter((payload) => !isValid(payload)),
    });
  });
}
