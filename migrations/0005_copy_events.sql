-- Moves events, deliveries and attempts from the tables of version 1, and then indexes the new tables.

SET LOCAL work_mem = '64MB';
SET LOCAL maintenance_work_mem = '256MB';

-- The server logs a notice. Returns true, so that a statement can call it in a condition.
CREATE FUNCTION hookyard.log_progress(step text) RETURNS boolean LANGUAGE plpgsql
SET client_min_messages = notice AS $$
BEGIN
    IF EXISTS (SELECT FROM hookyard.installation) THEN
        RAISE NOTICE 'upgrading the database: %', step;
    END IF;
    RETURN true;
END
$$;

-- Returns the key of event ids, padded to one block and combined with `mask`, as HMAC-SHA-256 requires.
CREATE FUNCTION hookyard.mask_event_id_key(mask integer) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT string_agg(set_byte('\x00', 0, get_byte(padded_key, index) # mask), '' ORDER BY index)
    FROM (SELECT event_id_key || decode(repeat('00', 32), 'hex') AS padded_key FROM hookyard.installation) key,
         generate_series(0, 63) index
$$;

SELECT setval('hookyard.event_seq', nextval(pg_get_serial_sequence('hookyard.old_events', 'seq')), false);

SELECT hookyard.log_progress('copying events (step 1 of 5)');
INSERT INTO hookyard.events (
    workspace_key, seq, published_at, target_endpoint_key, run_key, id, legacy_id, is_test, event_type, version,
    idempotency_key, fingerprint, channels, hold, endpoint_keys, payload)
SELECT workspace_key, seq, published_at, addressee, run_key,
       coalesce(derived_id, id), CASE WHEN derived_id IS NOT NULL THEN id END, is_test, event_type, version,
       idempotency_key, substr(fingerprint, 1, 16), channels, hold, coalesce(endpoint_keys, '{}'), payload
FROM (
    SELECT event.*, used_key.fingerprint, recipients.endpoint_keys, row_number() OVER () AS row_number,
           encode(substr(
               sha256((SELECT hookyard.mask_event_id_key(92)) || sha256((SELECT hookyard.mask_event_id_key(54))
                   || convert_to(workspace.id || E'\n' || used_key.key, 'UTF8'))),
               1, 16), 'hex')::uuid AS derived_id
    FROM hookyard.old_events event
    LEFT JOIN hookyard.workspaces workspace ON workspace.key = event.workspace_key
    LEFT JOIN hookyard.idempotency_keys used_key
        ON used_key.workspace_key = event.workspace_key AND used_key.event_id = event.id
    LEFT JOIN (SELECT event_seq, array_agg(endpoint_key) AS endpoint_keys
               FROM (SELECT event_seq, endpoint_key FROM hookyard.pending
                     UNION ALL
                     SELECT event_seq, endpoint_key FROM hookyard.finished) delivery
               GROUP BY event_seq) recipients ON recipients.event_seq = event.seq
) event
WHERE CASE WHEN row_number % 500000 = 0 THEN hookyard.log_progress(row_number || ' events copied') ELSE true END;

SELECT hookyard.log_progress('copying pending deliveries (step 2 of 5)');
INSERT INTO hookyard.queue (
    workspace_key, endpoint_key, event_seq, due_at, run_key, payload_size, failure_count, event_type)
SELECT pending.workspace_key, endpoint_key, event_seq, due_at, run_key, payload_size, failures, pending.event_type
FROM hookyard.pending
JOIN hookyard.old_events event ON event.workspace_key = pending.workspace_key AND seq = event_seq;

SELECT hookyard.log_progress('copying finished deliveries (step 3 of 5)');
INSERT INTO hookyard.deliveries (
    workspace_key, endpoint_key, event_seq, status, event_type,
    started_at, duration_ms, response_status, failure, response_body)
SELECT workspace_key, endpoint_key, event_seq, CASE WHEN succeeded THEN 'SUCCEEDED' ELSE 'FAILED' END, event_type,
       started_at, duration_ms, response_status, failure, response_body
FROM hookyard.finished
LEFT JOIN (SELECT DISTINCT ON (workspace_key, event_seq, endpoint_key) * FROM hookyard.old_attempts
           ORDER BY workspace_key DESC, event_seq DESC, endpoint_key DESC, started_at DESC) final_attempt
    USING (workspace_key, endpoint_key, event_seq);

SELECT hookyard.log_progress('copying attempts (step 4 of 5)');
INSERT INTO hookyard.attempts (
    workspace_key, endpoint_key, event_seq, started_at, duration_ms, response_status, failure, response_body)
SELECT workspace_key, endpoint_key, event_seq, started_at, duration_ms, response_status, failure, response_body
FROM hookyard.old_attempts
JOIN (SELECT endpoint_key, event_seq, started_at AS final_started_at FROM hookyard.deliveries
      UNION ALL
      SELECT endpoint_key, event_seq, NULL FROM hookyard.queue) delivery USING (endpoint_key, event_seq)
WHERE started_at IS DISTINCT FROM final_started_at;

DROP TABLE hookyard.old_events, hookyard.idempotency_keys, hookyard.pending, hookyard.finished, hookyard.old_attempts;

-- "Query plans" in docs/storage.md explains the conditions that always hold, and the hashes.
SELECT hookyard.log_progress('building indexes (step 5 of 5)');
ALTER TABLE hookyard.events ADD PRIMARY KEY (workspace_key, seq);
CREATE UNIQUE INDEX events_id_idx ON hookyard.events (id, workspace_key) WHERE id IS NOT NULL;
CREATE INDEX events_legacy_id_idx ON hookyard.events (legacy_id) WHERE legacy_id IS NOT NULL;
CREATE INDEX events_held_idx ON hookyard.events (workspace_key, seq) WHERE hold = 'HELD';
CREATE INDEX events_type_idx ON hookyard.events (hashtextextended(event_type, workspace_key), seq)
    WHERE event_type IS NOT NULL;

ALTER TABLE hookyard.queue ADD PRIMARY KEY (endpoint_key, event_seq);
CREATE INDEX queue_due_idx ON hookyard.queue (endpoint_key, due_at, event_seq) WHERE due_at IS NOT NULL;

ALTER TABLE hookyard.deliveries ADD PRIMARY KEY (endpoint_key, event_seq);
CREATE INDEX deliveries_unsuccessful_idx ON hookyard.deliveries (endpoint_key, event_seq) WHERE status <> 'SUCCEEDED';
CREATE INDEX deliveries_type_idx ON hookyard.deliveries
    (hashtextextended(status || event_type, endpoint_key), event_seq) WHERE event_type IS NOT NULL;

ALTER TABLE hookyard.attempts ADD PRIMARY KEY (endpoint_key, event_seq, started_at);

SELECT hookyard.log_progress('committing');
DROP FUNCTION hookyard.log_progress, hookyard.mask_event_id_key;
