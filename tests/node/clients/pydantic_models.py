"""Print the schemas that Pydantic generates for a model and for its edits, as JSON.

The output also has payloads, classified by Pydantic's own validation.
"""

import datetime
import enum
import json
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError


class Status(enum.StrEnum):
    OPEN = "open"
    PAID = "paid"


class Card(BaseModel):
    kind: Literal["card"] = "card"
    digits: str = ""


class ShortCard(Card):
    digits: str = Field(default="", max_length=4)


class Transfer(BaseModel):
    kind: Literal["transfer"] = "transfer"


class Cash(BaseModel):
    kind: Literal["cash"] = "cash"
    currency: str


class Invoice(BaseModel):
    model_config = ConfigDict(extra="forbid")

    period: tuple[datetime.date, int]
    status: Status = Field(description="Pydantic writes this next to the $ref.")
    payment: Card | Transfer = Field(discriminator="kind")
    total: Annotated[int, AfterValidator(abs), Field(gt=0)]
    number: str = Field(pattern=r"(?i)\A(?P<prefix>inv)-\d+\z")
    corrections: list["Invoice"] | None = None


class WithRequiredField(Invoice):
    currency: str


class WithNarrowedMember(Invoice):
    payment: ShortCard | Transfer = Field(discriminator="kind")
    note: str | None = None


class WithAddedMember(Invoice):
    payment: Card | Cash | Transfer = Field(discriminator="kind")  # type: ignore[assignment]


class WithChangedTuple(Invoice):
    period: tuple[datetime.date, float]  # type: ignore[assignment]


INVOICE = {
    "period": ["2027-01-04", 30],
    "status": "paid",
    "payment": {"kind": "card", "digits": "4242"},
    "total": 1,
    "number": "INV-1",
}
PAYLOAD_CHANGES: list[dict[str, object]] = [
    {},
    {"corrections": None},
    {"corrections": [INVOICE]},
    {"corrections": [{}]},
    {"period": [1, {"a": None}]},
    {"period": ["2027-01-04", 30, 1]},
    {"status": "lost"},
    {"payment": {"kind": "cash"}},
    {"total": 0},
    {"number": "INV-1a"},
    {"unknown": 1},
]


def is_valid(payload: object) -> bool:
    try:
        Invoice.model_validate_json(json.dumps(payload), strict=True)
    except ValidationError:
        return False
    return True


def main() -> None:
    payloads = [INVOICE | changes for changes in PAYLOAD_CHANGES]
    output = {
        "schema": Invoice.model_json_schema(),
        "validPayloads": [payload for payload in payloads if is_valid(payload)],
        "invalidPayloads": [payload for payload in payloads if not is_valid(payload)],
        "editedSchemas": {
            model.__name__: model.model_json_schema()
            for model in Invoice.__subclasses__()
        },
    }
    print(json.dumps(output))


if __name__ == "__main__":
    main()
