// Publishes a typed event, and retries until the server has stored it.
// HOOKYARD_TOKEN must have the PUBLISH scope.
//
// HOOKYARD_URL=… HOOKYARD_TOKEN=… node publisher.ts acme task-7 2027-01-04T09:30:00Z
import { setTimeout } from "node:timers/promises";
import type { Event, PublishResult } from "./generated/events.ts";

const MAX_ATTEMPTS = 8;
/** Exceeds the server's own timeout of 25 seconds. */
const REQUEST_TIMEOUT_MS = 30_000;
const MAX_BACKOFF_SECONDS = 30;

const { HOOKYARD_URL, HOOKYARD_TOKEN } = process.env;

/** A failure that a later attempt may not have. */
class TransientError extends Error {
  readonly retryAfterSeconds: number | undefined;

  constructor(message: string, retryAfter?: string | null) {
    super(message);
    const isSeconds = /^\d+$/.test(retryAfter ?? "");
    this.retryAfterSeconds = isSeconds ? Number(retryAfter) : undefined;
  }
}

/** Makes one attempt. Throws a TransientError if it should be repeated. */
async function postEvent(event: Event): Promise<PublishResult> {
  const request = new Request(`${HOOKYARD_URL}/events`, {
    method: "POST",
    headers: {
      authorization: `Bearer ${HOOKYARD_TOKEN}`,
      "content-type": "application/json",
    },
    body: JSON.stringify(event),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  let response: Response;
  let body: string;
  try {
    response = await fetch(request);
    body = await response.text();
  } catch (error) {
    throw new TransientError(String(error));
  }

  if (response.ok) {
    return JSON.parse(body);
  }
  const { status, headers } = response;
  if (status === 408 || status === 429 || status >= 500) {
    throw new TransientError(`status ${status}`, headers.get("retry-after"));
  }
  throw new Error(`The event was rejected with status ${status}: ${body}`);
}

/**
 * Publishes `event`. It requires a key, because an attempt that gets no
 * response may have stored the event.
 */
async function publishEvent(
  event: Event & { idempotencyKey: string },
): Promise<PublishResult> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await postEvent(event);
    } catch (error) {
      if (!(error instanceof TransientError) || attempt === MAX_ATTEMPTS) {
        throw error;
      }
      const backoffSeconds = Math.min(2 ** (attempt - 1), MAX_BACKOFF_SECONDS);
      const delaySeconds =
        error.retryAfterSeconds ?? Math.random() * backoffSeconds;
      console.log(`retrying in ${delaySeconds.toFixed(1)} s: ${error.message}`);
      await setTimeout(delaySeconds * 1000);
    }
  }
}

const [workspaceId, taskId, occurredAt] = process.argv.slice(2);
if (!workspaceId || !taskId || !occurredAt) {
  throw new Error("Usage: node publisher.ts WORKSPACE_ID TASK_ID OCCURRED_AT");
}

const { id, duplicate } = await publishEvent({
  workspaceId,
  eventType: "task.running",
  // A key that is derived from the task also covers a restart of this program.
  idempotencyKey: `${taskId}-running`,
  payload: {
    occurredAt,
    clientId: "client-1",
    taskId,
    taskType: "BINDER",
    status: "RUNNING",
    errorMessage: null,
    customerError: null,
    taxPrepResult: null,
  },
});
console.log(duplicate ? "duplicate" : "published", id);
