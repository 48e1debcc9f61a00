-- A `key` or `seq` is internal and never reused. An `id` is what users see.
-- The tables that grow with each event have no foreign keys: those would double the cost of a delivery.
-- An index with a condition that always holds is closed to queries that do not name that column. While a table is
-- empty Postgres would pick it for those too, and keep the plan as the table grows.

CREATE TABLE hookyard.installation (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    wrapped_data_key bytea NOT NULL,
    -- Zero until the registry is first filled.
    catalog_revision bigint NOT NULL DEFAULT 0
);

CREATE TABLE hookyard.workspaces (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    name text NOT NULL,
    endpoint_count integer NOT NULL DEFAULT 0,
    workflow_count integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- The first row, so its key is 1.
INSERT INTO hookyard.workspaces (id, name) VALUES ('@operator', 'Operator');

-- A workspace token has a workspace, user, role and access. A service token has a name and scopes.
CREATE TABLE hookyard.tokens (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id uuid NOT NULL UNIQUE,
    hash bytea NOT NULL UNIQUE,
    workspace_key bigint REFERENCES hookyard.workspaces ON DELETE CASCADE,
    user_id text,
    role text CHECK (role IN ('ADMIN', 'MEMBER')),
    access text CHECK (access IN ('READ_WRITE', 'READ_ONLY')),
    name text,
    scopes text[] CHECK (scopes <@ '{PUBLISH,PROVISION,CATALOG,OBSERVE}'),
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    CHECK ((num_nonnulls(workspace_key, user_id, role, access), num_nonnulls(name, scopes)) IN ((4, 0), (0, 2)))
);

CREATE INDEX ON hookyard.tokens (coalesce(workspace_key, 0), key);
CREATE INDEX ON hookyard.tokens (workspace_key, user_id);

-- A portal link. Opening it makes it a session, under a new secret.
CREATE TABLE hookyard.sessions (
    hash bytea PRIMARY KEY,
    token_key bigint NOT NULL REFERENCES hookyard.tokens ON DELETE CASCADE,
    is_open boolean NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE INDEX ON hookyard.sessions (token_key);
CREATE INDEX ON hookyard.sessions (expires_at);

CREATE TABLE hookyard.removed_users (
    workspace_key bigint NOT NULL REFERENCES hookyard.workspaces ON DELETE CASCADE,
    user_id text NOT NULL,
    removed_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_key, user_id)
);

CREATE TABLE hookyard.audit_log (
    workspace_key bigint NOT NULL,
    key bigint GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT now(),
    actor_kind text NOT NULL,
    actor_name text,
    actor_token uuid,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL,
    PRIMARY KEY (workspace_key, key)
);

CREATE TABLE hookyard.event_types (
    name text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    current_version text NOT NULL,
    envelope boolean NOT NULL,
    opt_in boolean NOT NULL,
    deprecated boolean NOT NULL,
    -- The `catalog_revision` at which it or one of its versions last changed.
    revision bigint NOT NULL
);

CREATE TABLE hookyard.event_type_versions (
    name text NOT NULL REFERENCES hookyard.event_types ON DELETE CASCADE,
    version text NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    description text NOT NULL,
    status text NOT NULL,
    task_types text[] NOT NULL,
    -- JSON as text, because jsonb reorders keys and refuses \u0000.
    payload_schema text NOT NULL,
    examples text[] NOT NULL,
    PRIMARY KEY (name, version)
);

CREATE TABLE hookyard.endpoints (
    workspace_key bigint NOT NULL REFERENCES hookyard.workspaces ON DELETE CASCADE,
    key bigint GENERATED ALWAYS AS IDENTITY,
    id uuid NOT NULL,
    url text NOT NULL,
    description text NOT NULL,
    -- Names and families such as task.*; null means every event.
    event_types text[],
    -- Null means every channel, and events that have none.
    channels text[],
    -- Null while it is enabled.
    disabled_reason text CHECK (disabled_reason IN ('PAUSED', 'GONE', 'FAILING')),
    -- A null setting means the server's default.
    timeout_seconds integer,
    retry_schedule integer[],
    max_concurrency integer,
    max_per_second integer,
    ordered boolean NOT NULL,
    body_signature boolean,
    receiver_auth_kind text CHECK (receiver_auth_kind IN ('BEARER', 'API_KEY')),
    header_names text[] NOT NULL DEFAULT '{}',
    -- These two are encrypted. The values are one to a line.
    receiver_credential bytea,
    header_values bytea,
    -- Counts new URLs and enablings. An attempt that began before the latest says nothing of the endpoint now.
    fresh_starts integer NOT NULL DEFAULT 0,
    -- The first failure since the last success.
    failing_since timestamptz,
    -- Set while the receiver is down: when it is next tried.
    probe_at timestamptz,
    -- What else is remembered of its failures. Only the server reads inside it.
    trouble jsonb,
    -- Encrypted, oldest first. Each but the last has its end of grace at the same index of `secret_expiries`.
    secrets bytea[] NOT NULL,
    secret_expiries timestamptz[] NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_key, key),
    CHECK (cardinality(secrets) = cardinality(secret_expiries) + 1)
) WITH (fillfactor = 80);

CREATE UNIQUE INDEX ON hookyard.endpoints (id, workspace_key) WHERE id IS NOT NULL;
CREATE INDEX ON hookyard.endpoints (key) WHERE failing_since IS NOT NULL;

CREATE TABLE hookyard.events (
    workspace_key bigint NOT NULL,
    seq bigint GENERATED ALWAYS AS IDENTITY,
    -- Read together with `seq`, so that the two rise together and a search by time needs no index.
    published_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    id uuid NOT NULL,
    event_type text COLLATE "C" NOT NULL,
    version text NOT NULL,
    idempotency_key text,
    channels text[],
    -- Null for an event that was never held, or has been released.
    hold text CHECK (hold IN ('HELD', 'DISCARDED')),
    -- Set for an event that is meant for one endpoint, whatever it subscribes to.
    addressee bigint,
    -- Set for a workflow's step.
    run_key bigint,
    is_test boolean NOT NULL DEFAULT false,
    -- The bytes that receivers get.
    payload bytea NOT NULL,
    PRIMARY KEY (workspace_key, seq)
);

CREATE INDEX ON hookyard.events (id);
CREATE INDEX ON hookyard.events (workspace_key, event_type, seq) WHERE event_type IS NOT NULL;
CREATE INDEX ON hookyard.events (workspace_key, seq) WHERE hold = 'HELD';

CREATE TABLE hookyard.idempotency_keys (
    workspace_key bigint NOT NULL,
    event_id uuid NOT NULL,
    key text COLLATE "C" NOT NULL,
    -- SHA-256 of the event as it was submitted.
    fingerprint bytea NOT NULL,
    PRIMARY KEY (workspace_key, key)
);

-- The queue. A fixed vacuum threshold keeps one endpoint's backlog from putting off the cleaning of the rest.
CREATE TABLE hookyard.pending (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    due_at timestamptz NOT NULL,
    payload_size integer NOT NULL,
    failures integer NOT NULL DEFAULT 0,
    event_type text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_key, endpoint_key, event_seq)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);

CREATE INDEX ON hookyard.pending (workspace_key, endpoint_key, due_at, event_seq);

-- A delivery is in `pending` or here, never in both. The key serves each filter of the log.
CREATE TABLE hookyard.finished (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    succeeded boolean NOT NULL,
    event_type text COLLATE "C" NOT NULL,
    PRIMARY KEY (workspace_key, endpoint_key, succeeded, event_type, event_seq)
);

CREATE INDEX ON hookyard.finished (workspace_key, endpoint_key, event_seq) WHERE NOT succeeded;

-- Every finished delivery has an attempt, so this key also leads from an event to those deliveries.
CREATE TABLE hookyard.attempts (
    workspace_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    started_at timestamptz NOT NULL,
    duration_ms integer NOT NULL,
    response_status smallint,
    -- Null for a success.
    failure text,
    response_body bytea,
    PRIMARY KEY (workspace_key, event_seq, endpoint_key, started_at)
);

-- Each endpoint's attempts, added up by the hour.
CREATE TABLE hookyard.tallies (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    hour timestamptz NOT NULL,
    successes bigint NOT NULL,
    failures bigint NOT NULL,
    total_ms bigint NOT NULL,
    longest_ms bigint NOT NULL,
    PRIMARY KEY (workspace_key, endpoint_key, hour)
) WITH (fillfactor = 70);

-- What one endpoint gained. If that is one event, `only_place` is its place in the arrays, from 1.
CREATE TYPE hookyard.queued AS (
    workspace_key bigint,
    endpoint_key bigint,
    endpoint_version bigint,
    due_at timestamptz,
    only_seq bigint,
    only_place bigint
);

-- Queues each event for the endpoints that subscribe to it now. Selectors are words, and channels are lines.
CREATE FUNCTION hookyard.fan_out(
    workspaces bigint[], seqs bigint[], types text[], selectors text[], channel_lines text[], sizes integer[]
) RETURNS SETOF hookyard.queued LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    WITH wanted AS (
        SELECT workspace, subscriber.*, seq, type, size, place
        FROM unnest(workspaces, seqs, types, selectors, channel_lines, sizes) WITH ORDINALITY
                 AS event (workspace, seq, type, words, lines, size, place),
             LATERAL (SELECT key, xmin::text::bigint AS version FROM hookyard.endpoints
                      WHERE workspace_key = workspace
                        AND coalesce(event_types, '{*}') && (SELECT string_to_array(words, ' '))
                        AND (channels IS NULL OR channels && (SELECT string_to_array(lines, E'\n')))
                      OFFSET 0) subscriber
    ), queued AS (
        INSERT INTO hookyard.pending (workspace_key, endpoint_key, event_seq, due_at, payload_size, event_type)
        SELECT workspace, key, seq, now(), size, type FROM wanted
    )
    SELECT workspace, key, version, now(), CASE count(*) WHEN 1 THEN min(seq) END, min(place)
    FROM wanted GROUP BY 1, 2, 3;
END
$$;

-- Stores and queues all of the events. If a workspace is missing or a key is taken, it stores nothing and returns
-- a row of nulls. It is a function so that a publish is one round trip, with the settings of every transaction.
CREATE FUNCTION hookyard.publish(
    workspace_ids text[], ids uuid[], keys text[], fingerprints bytea[], types text[], versions text[],
    selectors text[], channel_lines text[], holds text[], sizes integer[], payloads bytea[]
) RETURNS SETOF hookyard.queued LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    workspaces bigint[] := ARRAY(
        SELECT (SELECT key FROM hookyard.workspaces WHERE id = asked) FROM unnest(workspace_ids) asked);
    seqs bigint[];
BEGIN
    IF array_position(workspaces, NULL) IS NOT NULL THEN
        RETURN NEXT NULL;
        RETURN;
    END IF;
    BEGIN
        -- Sorted, so that two transactions with the same keys cannot deadlock.
        INSERT INTO hookyard.idempotency_keys (workspace_key, event_id, key, fingerprint)
        SELECT * FROM unnest(workspaces, ids, keys, fingerprints) AS claimed (workspace, id, key, fingerprint)
        WHERE key IS NOT NULL ORDER BY workspace, key COLLATE "C";
    EXCEPTION WHEN unique_violation THEN
        RETURN NEXT NULL;
        RETURN;
    END;
    WITH stored AS (
        INSERT INTO hookyard.events (workspace_key, id, idempotency_key, event_type, version, channels, hold, payload)
        SELECT unnest(workspaces), unnest(ids), unnest(keys), unnest(types), unnest(versions),
               string_to_array(unnest(channel_lines), E'\n'), unnest(holds), unnest(payloads)
        RETURNING seq
    )
    SELECT array_agg(seq) INTO seqs FROM stored;
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    RETURN QUERY SELECT * FROM hookyard.fan_out(workspaces, seqs, types, selectors, channel_lines, sizes);
END
$$;

-- What is left of the replays that were too large for one request.
CREATE TABLE hookyard.replays (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    first_seq bigint NOT NULL,
    after_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    since timestamptz NOT NULL,
    until timestamptz,
    only_failed boolean NOT NULL
);

CREATE INDEX ON hookyard.replays (workspace_key, endpoint_key);

CREATE TABLE hookyard.servers (
    id uuid PRIMARY KEY,
    alive_until timestamptz NOT NULL,
    leaving boolean NOT NULL,
    -- Endpoints in shards that it has handed over, to which it still has attempts in flight.
    finishing bigint[] NOT NULL DEFAULT '{}'
);

-- An endpoint belongs to the shard `key % 256`, and only the shard's server delivers to it.
CREATE TABLE hookyard.shards (
    number smallint PRIMARY KEY,
    server_id uuid REFERENCES hookyard.servers ON DELETE SET NULL
);

INSERT INTO hookyard.shards (number) SELECT generate_series(0, 255);

-- Word from one server to another that an endpoint has work.
CREATE TABLE hookyard.wakes (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    due_at timestamptz NOT NULL,
    shard smallint NOT NULL
) WITH (vacuum_truncate = false);

CREATE INDEX ON hookyard.wakes (shard);

-- What a deleted endpoint or workflow left behind, or with neither, a deleted workspace.
CREATE TABLE hookyard.erasures (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_key bigint NOT NULL,
    endpoint_key bigint,
    workflow_key bigint,
    due_at timestamptz NOT NULL
);

CREATE INDEX ON hookyard.erasures (due_at);

CREATE TABLE hookyard.workflows (
    workspace_key bigint NOT NULL REFERENCES hookyard.workspaces ON DELETE CASCADE,
    key bigint GENERATED ALWAYS AS IDENTITY,
    id uuid NOT NULL,
    name text NOT NULL,
    state text NOT NULL DEFAULT 'DRAFT' CHECK (state IN ('DRAFT', 'LIVE', 'PAUSED')),
    visibility text NOT NULL CHECK (visibility IN ('PRIVATE', 'PUBLIC')),
    requests_per_minute integer NOT NULL,
    -- A removal of this user counts if it came after `creator_since`.
    creator text NOT NULL,
    creator_since timestamptz NOT NULL DEFAULT now(),
    -- The address is found by its hash, and is encrypted so that it can be shown.
    address_hash bytea NOT NULL,
    address bytea NOT NULL,
    -- As for an endpoint.
    secrets bytea[] NOT NULL,
    secret_expiries timestamptz[] NOT NULL DEFAULT '{}',
    -- These three are the draft.
    trigger text NOT NULL DEFAULT 'WEBHOOK' CHECK (trigger IN ('WEBHOOK', 'MANUAL')),
    body_type text,
    endpoint_ids uuid[] NOT NULL DEFAULT '{}',
    published_version integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_key, key)
);

CREATE UNIQUE INDEX ON hookyard.workflows (id) WHERE id IS NOT NULL;
CREATE UNIQUE INDEX ON hookyard.workflows (address_hash) WHERE address_hash IS NOT NULL;

CREATE TABLE hookyard.workflow_versions (
    workspace_key bigint NOT NULL,
    workflow_key bigint NOT NULL,
    number integer NOT NULL,
    trigger text NOT NULL,
    body_type text,
    endpoint_ids uuid[] NOT NULL,
    published_by text NOT NULL,
    published_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace_key, workflow_key, number),
    FOREIGN KEY (workspace_key, workflow_key) REFERENCES hookyard.workflows ON DELETE CASCADE
);

CREATE TABLE hookyard.runs (
    workspace_key bigint NOT NULL,
    key bigint GENERATED ALWAYS AS IDENTITY,
    workflow_key bigint NOT NULL,
    accepted_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    id uuid NOT NULL,
    version integer NOT NULL,
    status text COLLATE "C" NOT NULL DEFAULT 'QUEUED',
    error text,
    -- One entry for each endpoint of its version, once it has started. Zero where that was already deleted.
    step_endpoints bigint[] NOT NULL DEFAULT '{}',
    step_events bigint[] NOT NULL DEFAULT '{}',
    step_successes boolean[] NOT NULL DEFAULT '{}',
    idempotency_key bytea,
    body bytea NOT NULL,
    PRIMARY KEY (workspace_key, key)
);

CREATE INDEX ON hookyard.runs (id) WHERE id IS NOT NULL;
CREATE INDEX ON hookyard.runs (workspace_key, workflow_key, status, key) WHERE workflow_key IS NOT NULL;
CREATE UNIQUE INDEX ON hookyard.runs (workspace_key, workflow_key, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX ON hookyard.runs (finished_at) WHERE finished_at IS NOT NULL;

-- With no endpoint, a run was accepted. With one, its step there has ended: `succeeded` is null if it was dropped.
CREATE TABLE hookyard.run_news (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_key bigint NOT NULL,
    run_key bigint NOT NULL,
    endpoint_key bigint,
    body_size integer NOT NULL DEFAULT 0,
    succeeded boolean
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);

-- A step leaves the queue by being delivered, failing, expiring or losing its endpoint. This sees all four.
CREATE FUNCTION hookyard.report_step() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO hookyard.run_news (workspace_key, run_key, endpoint_key, succeeded)
    SELECT OLD.workspace_key, run_key, OLD.endpoint_key,
           (SELECT outcome FROM unnest('{t,f}'::boolean[]) outcome,
                LATERAL (SELECT FROM hookyard.finished
                         WHERE workspace_key = OLD.workspace_key AND endpoint_key = OLD.endpoint_key
                           AND succeeded = outcome AND event_type = OLD.event_type AND event_seq = OLD.event_seq
                         LIMIT 1) finished
            LIMIT 1)
    FROM hookyard.events WHERE workspace_key = OLD.workspace_key AND seq = OLD.event_seq;
    RETURN NULL;
END
$$;

CREATE TRIGGER report_step AFTER DELETE ON hookyard.pending
    FOR EACH ROW WHEN (OLD.event_type = 'workflow.triggered') EXECUTE FUNCTION hookyard.report_step();

DO $$
BEGIN
    ALTER TABLE hookyard.events ALTER payload SET COMPRESSION lz4;
    ALTER TABLE hookyard.runs ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    RAISE NOTICE 'this Postgres was built without lz4, so payloads keep the default compression';
END
$$;
