"""Publishes a typed event, and retries until the server has stored it.

HOOKYARD_TOKEN must have the PUBLISH scope.

HOOKYARD_URL=… HOOKYARD_TOKEN=… python publisher.py acme task-7 2027-01-04T09:30:00Z
"""

import os
import random
import sys
import time

import httpx
from generated.events import Event, PublishResult, TaskRunningV2Event

MAX_ATTEMPTS = 8
# Exceeds the server's own timeout of 25 seconds.
REQUEST_TIMEOUT_SECONDS = 30
MAX_BACKOFF_SECONDS = 30


class TransientError(Exception):
    """A failure that a later attempt may not have."""

    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.retry_after_seconds = int(retry_after) if retry_after.isdecimal() else None


def post_event(client: httpx.Client, event: Event) -> PublishResult:
    """Makes one attempt. Raises TransientError if it should be repeated."""
    try:
        response = client.post("/events", json=event)
    except httpx.TransportError as error:
        raise TransientError(repr(error)) from error

    if response.is_success:
        result: PublishResult = response.json()
        return result
    status = response.status_code
    if status in (408, 429) or status >= 500:
        retry_after = response.headers.get("retry-after", "")
        raise TransientError(f"status {status}", retry_after)
    raise ValueError(f"The event was rejected with status {status}: {response.text}")


def publish_event(client: httpx.Client, event: Event) -> PublishResult:
    """Publishes `event`.

    It requires a key, because an attempt that gets no response may have stored the
    event.
    """
    if "idempotencyKey" not in event:
        raise ValueError("event must have an idempotencyKey")

    for attempt in range(1, MAX_ATTEMPTS):
        try:
            return post_event(client, event)
        except TransientError as error:
            backoff_seconds = min(2 ** (attempt - 1), MAX_BACKOFF_SECONDS)
            delay_seconds = random.uniform(0, backoff_seconds)
            if error.retry_after_seconds is not None:
                delay_seconds = error.retry_after_seconds
            print(f"retrying in {delay_seconds:.1f} s: {error}")
            time.sleep(delay_seconds)
    return post_event(client, event)


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit("Usage: python publisher.py WORKSPACE_ID TASK_ID OCCURRED_AT")
    workspace_id, task_id, occurred_at = sys.argv[1:]

    event: TaskRunningV2Event = {
        "workspaceId": workspace_id,
        "eventType": "task.running",
        # A key that is derived from the task also covers a restart of this program.
        "idempotencyKey": f"{task_id}-running",
        "payload": {
            "occurredAt": occurred_at,
            "clientId": "client-1",
            "taskId": task_id,
            "taskType": "BINDER",
            "status": "RUNNING",
            "errorMessage": None,
            "customerError": None,
            "taxPrepResult": None,
        },
    }
    with httpx.Client(
        base_url=os.environ["HOOKYARD_URL"],
        headers={"authorization": f"Bearer {os.environ['HOOKYARD_TOKEN']}"},
        timeout=REQUEST_TIMEOUT_SECONDS,
    ) as client:
        result = publish_event(client, event)
    print("duplicate" if result["duplicate"] else "published", result["id"])


if __name__ == "__main__":
    main()
