"""Verify a webhook's signature with Svix's Python library.

Reads a JSON object with the keys `secret`, `body` and `headers` from standard input.
Exits with a non-zero status if the signature is invalid.
"""

import json
import sys
from typing import TypedDict

from svix.webhooks import Webhook


class VerificationInput(TypedDict):
    secret: str
    body: str
    headers: dict[str, str]


def main() -> None:
    webhook: VerificationInput = json.load(sys.stdin)
    verifier = Webhook(webhook["secret"])
    verifier.verify(webhook["body"].encode(), webhook["headers"])


if __name__ == "__main__":
    main()
