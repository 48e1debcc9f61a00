-- Lets an endpoint pin a version of each event type.

-- One row stands for the pins that `pinExistingEndpoints` gave to all subscribers, so adding it writes no endpoint.
CREATE TABLE hookyard.automatic_pins (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    version text NOT NULL,
    FOREIGN KEY (name, version) REFERENCES hookyard.event_type_versions ON DELETE CASCADE
);
CREATE INDEX ON hookyard.automatic_pins (name);

ALTER TABLE hookyard.endpoints
    -- An object from event type to version, or null if it is empty.
    ADD COLUMN event_versions jsonb,
    -- Only the automatic pins with a higher number apply to the endpoint.
    ADD COLUMN automatic_pin_number bigint NOT NULL DEFAULT 0;
