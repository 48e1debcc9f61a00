// Verifies the signature of each webhook and stores its event in SQLite,
// deduplicated by id. Run it behind a proxy that terminates TLS.
//
// WEBHOOK_SECRET=whsec_… node receiver.ts
import {
  createServer,
  type IncomingMessage,
  type ServerResponse,
} from "node:http";
import type { AddressInfo } from "node:net";
import { DatabaseSync } from "node:sqlite";
import { buffer } from "node:stream/consumers";
import { Webhook } from "svix";

/** Exceeds the maximum payload size plus the size of its envelope. */
const MAX_BODY_BYTES = 2 * 1024 * 1024;

const { WEBHOOK_SECRET = "", INBOX = "inbox.db", PORT = "3000" } = process.env;

const verifier = new Webhook(WEBHOOK_SECRET);

const database = new DatabaseSync(INBOX);
database.exec(
  "CREATE TABLE IF NOT EXISTS inbox (id TEXT PRIMARY KEY, body BLOB NOT NULL)",
);
const insertEvent = database.prepare(
  "INSERT OR IGNORE INTO inbox VALUES (?, ?)",
);

/** Returns the signature and the two headers it covers. Others are unsigned. */
function getSignatureHeaders({ headers }: IncomingMessage) {
  return {
    "webhook-id": String(headers["webhook-id"]),
    "webhook-timestamp": String(headers["webhook-timestamp"]),
    "webhook-signature": String(headers["webhook-signature"]),
  };
}

async function handleWebhook(
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // Without Content-Length, the size of the body is unbounded.
  const contentLength = Number(request.headers["content-length"]);
  if (Number.isNaN(contentLength) || contentLength > MAX_BODY_BYTES) {
    response.writeHead(413).end();
    return;
  }

  const headers = getSignatureHeaders(request);
  let body: Buffer;
  try {
    body = await buffer(request);
    verifier.verify(body, headers);
  } catch {
    response.writeHead(401).end();
    return;
  }

  // Store the event before responding, and leave slow processing to a worker.
  // Acknowledge duplicates too, or Hookyard would retry them.
  const eventId = headers["webhook-id"];
  const isDuplicate = insertEvent.run(eventId, body).changes === 0;
  console.log(isDuplicate ? "duplicate" : "stored", eventId);
  response.writeHead(204).end();
}

const server = createServer(handleWebhook);
server.listen(Number(PORT), "127.0.0.1", () => {
  const { port } = server.address() as AddressInfo;
  console.log(`http://127.0.0.1:${port}`);
});
