// Checks Hookyard's signatures with Svix's verification libraries.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { Webhook } from "svix";
import { test } from "../support/fixtures.ts";
import { PYTHON_BINARY } from "../support/paths.ts";
import type { RecordedRequest } from "../support/receiver.ts";

const OLD_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

function verifyWithNode(
  secret: string,
  { body, headers }: RecordedRequest,
): void {
  new Webhook(secret).verify(body, headers);
}

function verifyWithPython(
  secret: string,
  { body, headers }: RecordedRequest,
): void {
  const script = join(import.meta.dirname, "verify_signature.py");
  const input = JSON.stringify({ secret, body, headers });
  execFileSync(PYTHON_BINARY, [script], { input, stdio: "pipe" });
}

const VERIFIERS = { "Node.js": verifyWithNode, Python: verifyWithPython };

for (const [language, verifySignature] of Object.entries(VERIFIERS)) {
  test.describe(`after a secret rotation, the ${language} library`, () => {
    let newSecret: string;
    let request: RecordedRequest;

    test.beforeEach(async ({ workspace, receiver }) => {
      const endpointId = await workspace.createEndpoint({
        url: receiver.url,
        secret: OLD_SECRET,
      });
      newSecret = await workspace.rotateEndpointSecret(endpointId);
      // Re-encoding or re-serializing these values would invalidate the signature.
      await workspace.publishEvent('"note":"é 🪝 \\u0000","price":1.10');
      request = await receiver.waitForSingleRequest();
    });

    test("accepts the old secret", () => {
      expect(() => verifySignature(OLD_SECRET, request)).not.toThrow();
    });

    test("accepts the new secret", () => {
      expect(() => verifySignature(newSecret, request)).not.toThrow();
    });

    test("rejects a modified body", () => {
      const body = request.body.replace("1.10", "1.1");
      expect(() => verifySignature(OLD_SECRET, { ...request, body })).toThrow(
        /No matching signature/,
      );
    });
  });
}
