-- Creates the tables for events and deliveries that docs/storage.md describes. The next migration fills them,
-- and adds their indexes.

ALTER TABLE hookyard.events RENAME TO old_events;
ALTER TABLE hookyard.attempts RENAME TO old_attempts;
DROP FUNCTION hookyard.publish, hookyard.fan_out, hookyard.report_step CASCADE;
DROP TYPE hookyard.queued;

-- A workspace's partition is the number at index `workspace_key % count`, in ascending order.
CREATE TABLE hookyard.partitions (number smallint PRIMARY KEY);
INSERT INTO hookyard.partitions VALUES (0);

-- The HMAC key of event ids. It is not random here, so that upgrading one backup twice gives the same ids.
ALTER TABLE hookyard.installation ADD COLUMN event_id_key bytea;
UPDATE hookyard.installation SET event_id_key = sha256(wrapped_data_key);
ALTER TABLE hookyard.installation ALTER event_id_key SET NOT NULL;

CREATE SEQUENCE hookyard.event_seq;

CREATE TABLE hookyard.events (
    workspace_key bigint NOT NULL,
    seq bigint NOT NULL DEFAULT nextval('hookyard.event_seq'),
    -- It rises with `seq`, to within the duration of a transaction, so a search by time needs no index.
    published_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Set for an event that is meant for one endpoint, whatever it subscribes to.
    target_endpoint_key bigint,
    -- Set for a workflow's step.
    run_key bigint,
    -- Derived from the idempotency key, if there is one.
    id uuid NOT NULL,
    -- The id that users see, for an event that was published with a key before ids were derived.
    legacy_id uuid,
    partition smallint NOT NULL DEFAULT 0,
    is_test boolean NOT NULL DEFAULT false,
    event_type text COLLATE "C" NOT NULL,
    version text NOT NULL,
    idempotency_key text,
    -- A hash of the request that used the idempotency key.
    fingerprint bytea,
    channels text[],
    -- HELD or DISCARDED. Null for an event that was never held, or has been released.
    hold text,
    -- Every endpoint for which it has been queued.
    endpoint_keys bigint[] NOT NULL DEFAULT '{}',
    -- The bytes that receivers get.
    payload bytea NOT NULL,
    -- Set for an event with several versions. Each payload is followed by a zero byte.
    other_versions text[],
    other_payloads bytea
);

DO $$
BEGIN
    ALTER TABLE hookyard.events ALTER payload SET COMPRESSION lz4, ALTER other_payloads SET COMPRESSION lz4,
        ALTER endpoint_keys SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- The columns keep the default compression.
END
$$;

-- Pending deliveries. A fixed vacuum threshold keeps one endpoint's backlog from delaying vacuum for the rest.
CREATE TABLE hookyard.queue (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    due_at timestamptz NOT NULL,
    -- This, `payload_size` and `event_type` are copies of the event's.
    run_key bigint,
    payload_size integer NOT NULL,
    failure_count integer NOT NULL DEFAULT 0,
    partition smallint NOT NULL DEFAULT 0,
    event_type text COLLATE "C" NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);

-- Finished deliveries, each with its final attempt. A delivery is here or in `queue`, never in both.
CREATE TABLE hookyard.deliveries (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    started_at timestamptz,
    duration_ms integer,
    response_status smallint,
    partition smallint NOT NULL DEFAULT 0,
    -- SUCCEEDED or FAILED.
    status text COLLATE "C" NOT NULL,
    event_type text COLLATE "C" NOT NULL,
    failure text,
    response_body bytea,
    -- The version of the final attempt. Null if that is the event's `version`.
    version text
);

-- Every attempt except the final one of a finished delivery.
CREATE TABLE hookyard.attempts (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    started_at timestamptz NOT NULL,
    duration_ms integer NOT NULL,
    response_status smallint,
    partition smallint NOT NULL DEFAULT 0,
    -- Null for a success.
    failure text,
    response_body bytea
);

ALTER TABLE hookyard.runs ADD COLUMN partition smallint NOT NULL DEFAULT 0;
ALTER TABLE hookyard.run_events ADD COLUMN partition smallint NOT NULL DEFAULT 0;

-- For retention. Only its statement has this expression, so no other one can be planned with the index.
CREATE INDEX endpoint_statistics_hour_idx ON hookyard.endpoint_statistics ((hour AT TIME ZONE 'UTC'));
CREATE INDEX ON hookyard.audit_log (created_at) WHERE created_at IS NOT NULL;

-- Stores events, and queues each for its slice of `all_endpoint_keys`. Returns no row, having stored nothing, if an
-- id is taken. It is a function so that a publish commits in one round trip.
CREATE FUNCTION hookyard.insert_events(
    partitions smallint[], workspace_keys bigint[], ids uuid[], event_types text[], versions text[],
    idempotency_keys text[], fingerprints bytea[], channel_lists text[], holds text[],
    target_endpoint_keys bigint[], run_keys bigint[], test_flags boolean[], payloads bytea[], payload_sizes integer[],
    other_version_lists text[], other_payload_lists bytea[],
    all_endpoint_keys bigint[], slice_starts integer[], slice_ends integer[]
) RETURNS TABLE (seqs bigint[], queued_at timestamptz) LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    -- Citus would otherwise open and close a connection for each partition.
    IF current_setting('citus.max_adaptive_executor_pool_size', true) <> '1' THEN
        SET LOCAL citus.max_adaptive_executor_pool_size = 1;
    END IF;
    seqs := ARRAY(SELECT nextval('hookyard.event_seq') FROM unnest(ids));
    queued_at := now();

    INSERT INTO hookyard.events (
        partition, workspace_key, seq, id, event_type, version, idempotency_key, fingerprint, channels, hold,
        target_endpoint_key, run_key, is_test, payload, other_versions, other_payloads, endpoint_keys)
    SELECT unnest(partitions), unnest(workspace_keys), unnest(seqs), unnest(ids), unnest(event_types),
           unnest(versions), unnest(idempotency_keys), unnest(fingerprints),
           string_to_array(unnest(channel_lists), E'\n'), unnest(holds),
           unnest(target_endpoint_keys), unnest(run_keys), unnest(test_flags), unnest(payloads),
           string_to_array(unnest(other_version_lists), E'\n'), unnest(other_payload_lists),
           all_endpoint_keys[unnest(slice_starts):unnest(slice_ends)];

    INSERT INTO hookyard.queue (
        partition, workspace_key, event_seq, event_type, run_key, payload_size, due_at, endpoint_key)
    SELECT partition, workspace_key, seq, event_type, run_key, payload_size, queued_at,
           unnest(all_endpoint_keys[slice_start:slice_end])
    FROM (SELECT unnest(partitions), unnest(workspace_keys), unnest(seqs), unnest(event_types), unnest(run_keys),
                 unnest(payload_sizes), unnest(slice_starts), unnest(slice_ends))
        AS event (partition, workspace_key, seq, event_type, run_key, payload_size, slice_start, slice_end);
    RETURN NEXT;
EXCEPTION
    WHEN unique_violation OR deadlock_detected THEN
        -- A deadlock means that another transaction is inserting the same ids in another order.
        RETURN;
    WHEN internal_error THEN
        -- Citus reports a worker's unique violation with this code.
        PERFORM id FROM hookyard.events WHERE id = ANY(ids);
        IF NOT FOUND THEN
            RAISE;
        END IF;
END
$$;
