SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA hookyard;
CREATE TYPE hookyard.queued AS (
	workspace_key bigint,
	endpoint_key bigint,
	endpoint_version bigint,
	due_at timestamp with time zone,
	only_seq bigint,
	only_place bigint
);
CREATE FUNCTION hookyard.fan_out(workspaces bigint[], seqs bigint[], types text[], selectors text[], channel_lines text[], sizes integer[]) RETURNS SETOF hookyard.queued
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION hookyard.publish(workspace_ids text[], ids uuid[], keys text[], fingerprints bytea[], types text[], versions text[], selectors text[], channel_lines text[], holds text[], sizes integer[], payloads bytea[]) RETURNS SETOF hookyard.queued
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION hookyard.report_step() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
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
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE hookyard.attempts (
    workspace_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    duration_ms integer NOT NULL,
    response_status smallint,
    failure text,
    response_body bytea
);
CREATE TABLE hookyard.audit_log (
    workspace_key bigint NOT NULL,
    key bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    actor_kind text NOT NULL,
    actor_name text,
    actor_token uuid,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
ALTER TABLE hookyard.audit_log ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.audit_log_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.endpoints (
    workspace_key bigint NOT NULL,
    key bigint NOT NULL,
    id uuid NOT NULL,
    url text NOT NULL,
    description text NOT NULL,
    event_types text[],
    channels text[],
    disabled_reason text,
    timeout_seconds integer,
    retry_schedule integer[],
    max_concurrency integer,
    max_per_second integer,
    ordered boolean NOT NULL,
    body_signature boolean,
    receiver_auth_kind text,
    header_names text[] DEFAULT '{}'::text[] NOT NULL,
    receiver_credential bytea,
    header_values bytea,
    fresh_starts integer DEFAULT 0 NOT NULL,
    failing_since timestamp with time zone,
    probe_at timestamp with time zone,
    trouble jsonb,
    secrets bytea[] NOT NULL,
    secret_expiries timestamp with time zone[] DEFAULT '{}'::timestamp with time zone[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT endpoints_check CHECK ((cardinality(secrets) = (cardinality(secret_expiries) + 1))),
    CONSTRAINT endpoints_disabled_reason_check CHECK ((disabled_reason = ANY (ARRAY['PAUSED'::text, 'GONE'::text, 'FAILING'::text]))),
    CONSTRAINT endpoints_receiver_auth_kind_check CHECK ((receiver_auth_kind = ANY (ARRAY['BEARER'::text, 'API_KEY'::text])))
)
WITH (fillfactor='80');
ALTER TABLE hookyard.endpoints ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.endpoints_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.erasures (
    key bigint NOT NULL,
    workspace_key bigint NOT NULL,
    endpoint_key bigint,
    workflow_key bigint,
    due_at timestamp with time zone NOT NULL
);
ALTER TABLE hookyard.erasures ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.erasures_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.event_type_versions (
    name text NOT NULL,
    version text NOT NULL,
    "position" bigint NOT NULL,
    description text NOT NULL,
    status text NOT NULL,
    task_types text[] NOT NULL,
    payload_schema text NOT NULL,
    examples text[] NOT NULL
);
ALTER TABLE hookyard.event_type_versions ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.event_type_versions_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.event_types (
    name text NOT NULL,
    "position" bigint NOT NULL,
    current_version text NOT NULL,
    envelope boolean NOT NULL,
    opt_in boolean NOT NULL,
    deprecated boolean NOT NULL,
    revision bigint NOT NULL
);
ALTER TABLE hookyard.event_types ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.event_types_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.events (
    workspace_key bigint NOT NULL,
    seq bigint NOT NULL,
    published_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    id uuid NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    idempotency_key text,
    channels text[],
    hold text,
    addressee bigint,
    run_key bigint,
    is_test boolean DEFAULT false NOT NULL,
    payload bytea NOT NULL,
    CONSTRAINT events_hold_check CHECK ((hold = ANY (ARRAY['HELD'::text, 'DISCARDED'::text])))
);
ALTER TABLE ONLY hookyard.events ALTER COLUMN payload SET COMPRESSION lz4;
ALTER TABLE hookyard.events ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.events_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.finished (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    succeeded boolean NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE hookyard.idempotency_keys (
    workspace_key bigint NOT NULL,
    event_id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    fingerprint bytea NOT NULL
);
CREATE TABLE hookyard.installation (
    only_row boolean DEFAULT true NOT NULL,
    wrapped_data_key bytea NOT NULL,
    catalog_revision bigint DEFAULT 0 NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE hookyard.migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE hookyard.pending (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    event_seq bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    payload_size integer NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    event_type text NOT NULL COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate='false');
CREATE TABLE hookyard.removed_users (
    workspace_key bigint NOT NULL,
    user_id text NOT NULL,
    removed_at timestamp with time zone NOT NULL
);
CREATE TABLE hookyard.replays (
    key bigint NOT NULL,
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    first_seq bigint NOT NULL,
    after_seq bigint NOT NULL,
    last_seq bigint NOT NULL,
    since timestamp with time zone NOT NULL,
    until timestamp with time zone,
    only_failed boolean NOT NULL
);
ALTER TABLE hookyard.replays ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.replays_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.run_news (
    key bigint NOT NULL,
    workspace_key bigint NOT NULL,
    run_key bigint NOT NULL,
    endpoint_key bigint,
    body_size integer DEFAULT 0 NOT NULL,
    succeeded boolean
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='10000', vacuum_truncate='false');
ALTER TABLE hookyard.run_news ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.run_news_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.runs (
    workspace_key bigint NOT NULL,
    key bigint NOT NULL,
    workflow_key bigint NOT NULL,
    accepted_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    id uuid NOT NULL,
    version integer NOT NULL,
    status text DEFAULT 'QUEUED'::text NOT NULL COLLATE pg_catalog."C",
    error text,
    step_endpoints bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    step_events bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    step_successes boolean[] DEFAULT '{}'::boolean[] NOT NULL,
    idempotency_key bytea,
    body bytea NOT NULL
);
ALTER TABLE ONLY hookyard.runs ALTER COLUMN body SET COMPRESSION lz4;
ALTER TABLE hookyard.runs ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.runs_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.servers (
    id uuid NOT NULL,
    alive_until timestamp with time zone NOT NULL,
    leaving boolean NOT NULL,
    finishing bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
CREATE TABLE hookyard.sessions (
    hash bytea NOT NULL,
    token_key bigint NOT NULL,
    is_open boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE hookyard.shards (
    number smallint NOT NULL,
    server_id uuid
);
CREATE TABLE hookyard.tallies (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    hour timestamp with time zone NOT NULL,
    successes bigint NOT NULL,
    failures bigint NOT NULL,
    total_ms bigint NOT NULL,
    longest_ms bigint NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE hookyard.tokens (
    key bigint NOT NULL,
    id uuid NOT NULL,
    hash bytea NOT NULL,
    workspace_key bigint,
    user_id text,
    role text,
    access text,
    name text,
    scopes text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT tokens_access_check CHECK ((access = ANY (ARRAY['READ_WRITE'::text, 'READ_ONLY'::text]))),
    CONSTRAINT tokens_check CHECK ((((num_nonnulls(workspace_key, user_id, role, access) = 4) AND (num_nonnulls(name, scopes) = 0)) OR ((num_nonnulls(workspace_key, user_id, role, access) = 0) AND (num_nonnulls(name, scopes) = 2)))),
    CONSTRAINT tokens_role_check CHECK ((role = ANY (ARRAY['ADMIN'::text, 'MEMBER'::text]))),
    CONSTRAINT tokens_scopes_check CHECK ((scopes <@ '{PUBLISH,PROVISION,CATALOG,OBSERVE}'::text[]))
);
ALTER TABLE hookyard.tokens ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.tokens_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.wakes (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    shard smallint NOT NULL
)
WITH (vacuum_truncate='false');
CREATE TABLE hookyard.workflow_versions (
    workspace_key bigint NOT NULL,
    workflow_key bigint NOT NULL,
    number integer NOT NULL,
    trigger text NOT NULL,
    body_type text,
    endpoint_ids uuid[] NOT NULL,
    published_by text NOT NULL,
    published_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE hookyard.workflows (
    workspace_key bigint NOT NULL,
    key bigint NOT NULL,
    id uuid NOT NULL,
    name text NOT NULL,
    state text DEFAULT 'DRAFT'::text NOT NULL,
    visibility text NOT NULL,
    requests_per_minute integer NOT NULL,
    creator text NOT NULL,
    creator_since timestamp with time zone DEFAULT now() NOT NULL,
    address_hash bytea NOT NULL,
    address bytea NOT NULL,
    secrets bytea[] NOT NULL,
    secret_expiries timestamp with time zone[] DEFAULT '{}'::timestamp with time zone[] NOT NULL,
    trigger text DEFAULT 'WEBHOOK'::text NOT NULL,
    body_type text,
    endpoint_ids uuid[] DEFAULT '{}'::uuid[] NOT NULL,
    published_version integer,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT workflows_state_check CHECK ((state = ANY (ARRAY['DRAFT'::text, 'LIVE'::text, 'PAUSED'::text]))),
    CONSTRAINT workflows_trigger_check CHECK ((trigger = ANY (ARRAY['WEBHOOK'::text, 'MANUAL'::text]))),
    CONSTRAINT workflows_visibility_check CHECK ((visibility = ANY (ARRAY['PRIVATE'::text, 'PUBLIC'::text])))
);
ALTER TABLE hookyard.workflows ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.workflows_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE hookyard.workspaces (
    key bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    endpoint_count integer DEFAULT 0 NOT NULL,
    workflow_count integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE hookyard.workspaces ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME hookyard.workspaces_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO hookyard.attempts VALUES
	(3, 1, 1, '2027-01-05 22:24:55.574883+00', 5, 200, NULL, '\x6f6b'),
	(3, 4, 1, '2027-01-05 22:24:55.611725+00', 1, 200, NULL, '\x6f6b'),
	(3, 1, 2, '2027-01-05 22:24:55.574779+00', 5, 500, 'HTTP_STATUS', '\x6e6f'),
	(3, 7, 1, '2027-01-05 22:24:55.672081+00', 1, 200, NULL, '\x6f6b');
INSERT INTO hookyard.audit_log OVERRIDING SYSTEM VALUE VALUES
	(1, 2, '2027-01-05 22:24:55.435744+00', 'OPERATOR', NULL, NULL, 'WORKSPACE_DELETED', 'demo', ''),
	(3, 3, '2027-01-05 22:24:55.45367+00', 'OPERATOR', NULL, NULL, 'TOKEN_CREATED', 'tok_01a2e7f4949d770a99f2e685ef4d4e8c', 'For the user admin: Admin, ReadWrite'),
	(1, 4, '2027-01-05 22:24:55.459682+00', 'OPERATOR', NULL, NULL, 'TOKEN_CREATED', 'tok_01a2e7f494a374b49cd130c330fe5eca', 'For the service backend: [Publish, Observe]'),
	(3, 5, '2027-01-05 22:24:55.469148+00', 'OPERATOR', NULL, NULL, 'TOKEN_CREATED', 'tok_01a2e7f494ad77a5bc6b76e6bc3f676d', 'For the user former: Member, ReadWrite'),
	(3, 6, '2027-01-05 22:24:55.476012+00', 'USER', 'former', '01a2e7f4-94ad-77a5-bc6b-76e6bc3f676d', 'WORKFLOW_CREATED', 'wf_01a2e7f494b3742cab9301574201792e', 'Left behind'),
	(3, 7, '2027-01-05 22:24:55.485178+00', 'OPERATOR', NULL, NULL, 'USER_REMOVED', 'former', 'Tokens revoked: 1'),
	(3, 8, '2027-01-05 22:24:55.491526+00', 'OPERATOR', NULL, NULL, 'TOKEN_CREATED', 'tok_01a2e7f494c377e2a69990fdc2d7658f', 'For the user reader: Member, ReadOnly'),
	(3, 9, '2027-01-05 22:24:55.50196+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'ENDPOINT_CREATED', 'ep_01a2e7f494cd74219adbc73b2a48ac64', 'http://127.0.0.1:33761/good'),
	(3, 10, '2027-01-05 22:24:55.512226+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'ENDPOINT_CREATED', 'ep_01a2e7f494d775c4901cddce491d70c3', 'http://127.0.0.1:33761/bad'),
	(3, 11, '2027-01-05 22:24:55.52326+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'ENDPOINT_CREATED', 'ep_01a2e7f494e270cc9c384eecf27a0545', 'http://127.0.0.1:33761/paused'),
	(3, 12, '2027-01-05 22:24:55.534075+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'SECRET_ROTATED', 'ep_01a2e7f494e270cc9c384eecf27a0545', 'Older secrets sign for up to 86400 s'),
	(3, 13, '2027-01-05 22:24:55.54491+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'ENDPOINT_UPDATED', 'ep_01a2e7f494e270cc9c384eecf27a0545', 'Set enabled to false'),
	(3, 14, '2027-01-05 22:24:55.610084+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'WORKFLOW_CREATED', 'wf_01a2e7f49539769cbce2ee8ce2c3ddcf', 'Orders'),
	(3, 15, '2027-01-05 22:24:55.623202+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'WORKFLOW_PUBLISHED', 'wf_01a2e7f49539769cbce2ee8ce2c3ddcf', 'Version 1'),
	(3, 16, '2027-01-05 22:24:55.633121+00', 'USER', 'admin', '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', 'WORKFLOW_UPDATED', 'wf_01a2e7f49539769cbce2ee8ce2c3ddcf', 'Set state to live');
INSERT INTO hookyard.endpoints OVERRIDING SYSTEM VALUE VALUES
	(3, 1, '01a2e7f4-94cd-7421-9adb-c73b2a48ac64', 'http://127.0.0.1:33761/good', 'Billing é', '{order.*}', NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL, '{}', NULL, NULL, 0, NULL, NULL, NULL, '{"\\x133decb5a2a5c48f5d04923d3bb251ae8cadd7f077f56ec996c34702e7631a8eb55834557e6fc0025fb5aac4a932ef4bc4430d4c1fcd2753af385022"}', '{}', '2027-01-05 22:24:55.50196+00', '2027-01-05 22:24:55.50196+00'),
	(3, 2, '01a2e7f4-94d7-75c4-901c-ddce491d70c3', 'http://127.0.0.1:33761/bad', '', NULL, '{eu}', NULL, NULL, '{}', NULL, NULL, false, NULL, NULL, '{}', NULL, NULL, 0, '2027-01-05 22:24:55.642414+00', NULL, '{"reported": true, "failures_in_a_row": 1, "unanswered_events": [], "failing_noticed_at": "2027-01-05T22:24:55.642414Z", "probe_wait_seconds": 0, "exhausted_noticed_at": "2027-01-05T22:24:55.642414Z", "unreported_exhaustions": 0}', '{"\\x91eb6d5dfc63b0af39679419e42a0ce0fb38be2d3f00ea622d70e576af317ea1d62dcd89ec0a81737be0f48837ec8c10b62cd69063553313c9d697ff"}', '{}', '2027-01-05 22:24:55.512226+00', '2027-01-05 22:24:55.512226+00'),
	(3, 3, '01a2e7f4-94e2-70cc-9c38-4eecf27a0545', 'http://127.0.0.1:33761/paused?a=b', '', NULL, NULL, 'PAUSED', 10, '{60,300}', 5, 50, true, true, 'BEARER', '{X-Team}', '\x8fdf4d9e85044b2d3b6451560a113939fdafcff1c1b6e70a9cacdc1bd76f5cfb87da99e1e1', '\xbe5c659d5a54579f1ef3b0e17a077b85b4f7bbe058caf8d992677e570f9df409765897', 0, NULL, NULL, NULL, '{"\\x78f5a6e5da1e42fd3948ca70ebdb111852492f9b942c0595894802c89cec0ecbe5b2073614b6ca7dfae285ea162337848b16298d70e0d3412f949755","\\x6d06eb345e68cbb9312ae23f40a9cfb8aaee975e61f955cc2d70c7e2916f12471d529470816137b54eeefccc00eb7bd147cf373a1bcad5bf92007a84"}', '{"2126-01-01 00:00:00+00"}', '2027-01-05 22:24:55.52326+00', '2027-01-05 22:24:55.54491+00');
INSERT INTO hookyard.erasures OVERRIDING SYSTEM VALUE VALUES
	(3, 3, 99, NULL, '2027-01-05 22:25:03.92552+00');
INSERT INTO hookyard.event_type_versions OVERRIDING SYSTEM VALUE VALUES
	('order.paid', '1', 1, 'An order was paid.', '', '{}', '{"type":"object","required":["total"],"properties":{"total":{"type":"number"}}}', '{"{\"total\":1}"}'),
	('order.paid', '2', 2, 'An order was paid.', '', '{}', '{"type":"object","required":["total"],"properties":{"total":{"type":"number"}}}', '{"{\"total\":1}"}');
INSERT INTO hookyard.event_types OVERRIDING SYSTEM VALUE VALUES
	('order.paid', 1, '1', true, false, false, 1);
INSERT INTO hookyard.events OVERRIDING SYSTEM VALUE VALUES
	(3, 1, '2027-01-05 22:24:55.561197+00', '01a2e7f4-9504-76d0-bc3c-2ade2268f8df', 'order.paid', '2', 'first', '{eu}', NULL, NULL, NULL, false, '\x7b226964223a2230383339613933622d376265392d353161372d393861372d366331393263333433363632222c226576656e74223a226f726465722e70616964222c2276657273696f6e223a2232222c22776f726b73706163654964223a2261636d65222c22746f74616c223a20312e31302c226e6f7465223a225c753030303020c3a9227d'),
	(3, 2, '2027-01-05 22:24:55.573023+00', '01a2e7f4-950f-748d-8bf2-995e523781f9', 'order.paid', '1', NULL, NULL, 'HELD', NULL, NULL, false, '\x7b226576656e74223a226f726465722e70616964222c2276657273696f6e223a2231222c22776f726b73706163654964223a2261636d65222c22746f74616c223a327d'),
	(3, 3, '2027-01-05 22:24:55.585102+00', '01a2e7f4-951d-773c-ada4-ace8405e0e0a', 'order.paid', '1', NULL, NULL, 'DISCARDED', NULL, NULL, false, '\x7b226576656e74223a226f726465722e70616964222c2276657273696f6e223a2231222c22776f726b73706163654964223a2261636d65222c22746f74616c223a327d'),
	(3, 4, '2027-01-05 22:24:55.599542+00', '01a2e7f4-952e-7634-a810-75e866122e14', 'order.paid', '1', NULL, NULL, NULL, 1, NULL, true, '\x7b22746f74616c223a312c226964223a2263653830396631302d356132332d343136652d386639372d656437326231383534353266222c226576656e74223a226f726465722e70616964222c2276657273696f6e223a2231222c22776f726b73706163654964223a2261636d65227d'),
	(1, 5, '2027-01-05 22:24:55.644757+00', '01a2e7f4-955c-70ec-944a-231edefb0f64', 'hookyard.endpoint.failing', '1', NULL, NULL, NULL, NULL, NULL, false, '\x7b226576656e74223a22686f6f6b796172642e656e64706f696e742e6661696c696e67222c2276657273696f6e223a2231222c226f636375727265644174223a22323032372d30312d30355432323a32343a35352e3634325a222c22776f726b73706163654964223a2261636d65222c22656e64706f696e744964223a2265705f3031613265376634393464373735633439303163646463653439316437306333222c226661696c696e6753696e6365223a22323032372d30312d30355432323a32343a35352e3634325a222c226361757365223a2254686520726563656976657220616e737765726564203530302e204f6e6c792032787820636f756e74732061732064656c6976657265642e2049747320726573706f6e7365206f7220697473206c6f67206d617920736179207768792e227d'),
	(1, 6, '2027-01-05 22:24:55.64489+00', '01a2e7f4-955c-70ec-944a-231f1c29cec7', 'hookyard.delivery.failed', '1', NULL, NULL, NULL, NULL, NULL, false, '\x7b226576656e74223a22686f6f6b796172642e64656c69766572792e6661696c6564222c2276657273696f6e223a2231222c226f636375727265644174223a22323032372d30312d30355432323a32343a35352e3634325a222c22776f726b73706163654964223a2261636d65222c22656e64706f696e744964223a2265705f3031613265376634393464373735633439303163646463653439316437306333222c226576656e744964223a226d73675f3031613265376634393530343736643062633363326164653232363866386466222c226576656e7454797065223a226f726465722e70616964222c22756e7265706f72746564223a302c226361757365223a2254686520726563656976657220616e737765726564203530302e204f6e6c792032787820636f756e74732061732064656c6976657265642e2049747320726573706f6e7365206f7220697473206c6f67206d617920736179207768792e227d'),
	(3, 7, '2027-01-05 22:24:55.661671+00', '01a2e7f4-956b-7252-a22b-161b73f9daaa', 'workflow.triggered', '1', NULL, NULL, NULL, 1, 1, false, '\x7b226576656e74223a22776f726b666c6f772e747269676765726564222c22776f726b666c6f774964223a2277665f3031613265376634393533393736396362636532656538636532633364646366222c2272756e4964223a2272756e5f3031613265376634393535383730386461303235393862393562376233303132222c22747269676765725f626f6479223a7b22746f74616c223a337d7d');
INSERT INTO hookyard.finished VALUES
	(3, 1, 1, true, 'order.paid'),
	(3, 1, 4, true, 'order.paid'),
	(3, 2, 1, false, 'order.paid'),
	(3, 1, 7, true, 'workflow.triggered');
INSERT INTO hookyard.idempotency_keys VALUES
	(3, '01a2e7f4-9504-76d0-bc3c-2ade2268f8df', 'first', '\x5020a0add83ed433d3db2e62af2001db3e7a386eeb162c7406991da3bba14e13');
INSERT INTO hookyard.installation VALUES
	(true, '\x76db4bf852addc43821b9ce9619c0dbc55c209e0123cac4c4e3050265375e2861611e080df75d5f8fa1076262ef570eb3209a9e9060718d2b41b2b5f', 1);
INSERT INTO hookyard.migrations VALUES
	(1, 'tables', '2027-01-05 22:24:54.770147+00', true, '\x586be84994f9819abfc4b9d6217e0518d2c3ece265edd1f8a4f5814484376d7d20d2a4c07e6227f6b65a460077c939fa', 60092731);
INSERT INTO hookyard.pending VALUES
	(3, 3, 1, '2027-01-05 22:24:55.557526+00', 134, 0, 'order.paid');
INSERT INTO hookyard.removed_users VALUES
	(3, 'former', '2027-01-05 22:24:55.485178+00');
INSERT INTO hookyard.replays OVERRIDING SYSTEM VALUE VALUES
	(1, 3, 3, 0, 0, 9, '2027-01-01 00:00:00+00', NULL, false);
INSERT INTO hookyard.run_news OVERRIDING SYSTEM VALUE VALUES
	(4, 3, 1, 1, 0, true);
INSERT INTO hookyard.runs OVERRIDING SYSTEM VALUE VALUES
	(3, 2, 2, '2027-01-05 22:24:55.649623+00', '2027-01-05 22:24:55.655355+00', '01a2e7f4-955f-77dd-bdf4-9fb9dfbcc382', 1, 'FAILED', 'the webhook body does not match the declared type: at "/total", expected a number but got the text "x"', '{}', '{}', '{}', NULL, '\x7b22746f74616c223a2278227d'),
	(3, 1, 2, '2027-01-05 22:24:55.640935+00', '2027-01-05 22:24:55.944037+00', '01a2e7f4-9558-708d-a025-98b95b7b3012', 1, 'SUCCEEDED', NULL, '{1}', '{7}', '{t}', '\x6669727374', '\x7b22746f74616c223a337d');
INSERT INTO hookyard.servers VALUES
	('f5a0c344-4afc-4b3a-90fc-42c378f62875', '2027-01-05 22:25:08.926166+00', false, '{}');
INSERT INTO hookyard.sessions VALUES
	('\xb95a4817cc1dbdcb1ec9fc8c175ba6e48202cca4461c4c2a4645dcab3440ea7c', 2, true, '2126-01-01 00:00:00+00'),
	('\xb410c9e3c4716666cb33e287bf6274e92fca543b6e4e436b83e7d3e265500dd5', 2, false, '2126-01-01 00:00:00+00');
INSERT INTO hookyard.shards VALUES
	(0, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(1, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(2, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(3, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(4, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(5, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(6, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(7, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(8, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(9, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(10, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(11, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(12, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(13, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(14, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(15, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(16, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(17, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(18, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(19, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(20, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(21, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(22, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(23, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(24, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(25, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(26, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(27, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(28, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(29, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(30, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(31, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(32, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(33, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(34, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(35, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(36, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(37, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(38, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(39, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(40, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(41, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(42, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(43, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(44, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(45, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(46, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(47, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(48, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(49, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(50, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(51, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(52, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(53, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(54, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(55, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(56, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(57, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(58, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(59, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(60, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(61, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(62, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(63, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(64, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(65, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(66, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(67, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(68, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(69, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(70, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(71, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(72, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(73, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(74, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(75, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(76, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(77, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(78, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(79, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(80, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(81, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(82, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(83, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(84, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(85, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(86, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(87, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(88, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(89, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(90, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(91, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(92, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(93, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(94, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(95, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(96, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(97, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(98, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(99, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(100, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(101, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(102, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(103, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(104, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(105, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(106, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(107, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(108, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(109, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(110, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(111, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(112, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(113, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(114, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(115, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(116, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(117, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(118, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(119, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(120, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(121, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(122, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(123, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(124, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(125, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(126, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(127, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(128, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(129, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(130, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(131, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(132, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(133, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(134, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(135, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(136, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(137, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(138, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(139, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(140, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(141, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(142, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(143, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(144, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(145, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(146, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(147, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(148, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(149, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(150, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(151, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(152, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(153, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(154, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(155, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(156, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(157, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(158, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(159, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(160, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(161, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(162, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(163, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(164, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(165, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(166, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(167, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(168, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(169, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(170, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(171, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(172, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(173, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(174, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(175, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(176, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(177, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(178, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(179, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(180, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(181, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(182, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(183, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(184, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(185, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(186, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(187, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(188, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(189, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(190, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(191, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(192, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(193, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(194, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(195, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(196, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(197, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(198, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(199, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(200, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(201, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(202, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(203, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(204, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(205, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(206, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(207, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(208, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(209, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(210, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(211, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(212, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(213, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(214, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(215, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(216, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(217, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(218, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(219, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(220, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(221, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(222, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(223, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(224, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(225, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(226, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(227, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(228, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(229, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(230, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(231, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(232, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(233, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(234, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(235, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(236, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(237, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(238, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(239, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(240, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(241, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(242, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(243, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(244, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(245, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(246, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(247, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(248, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(249, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(250, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(251, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(252, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(253, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(254, 'f5a0c344-4afc-4b3a-90fc-42c378f62875'),
	(255, 'f5a0c344-4afc-4b3a-90fc-42c378f62875');
INSERT INTO hookyard.tallies VALUES
	(3, 2, '2027-01-05 22:00:00+00', 0, 1, 5, 5),
	(3, 1, '2027-01-05 22:00:00+00', 2, 0, 6, 5);
INSERT INTO hookyard.tokens OVERRIDING SYSTEM VALUE VALUES
	(2, '01a2e7f4-949d-770a-99f2-e685ef4d4e8c', '\x9189f481cc4661cb051f97403130ccf851b90aeb6f14028274aad086d78f9b5a', 3, 'admin', 'ADMIN', 'READ_WRITE', NULL, NULL, '2027-01-05 22:24:55.45367+00', NULL),
	(3, '01a2e7f4-94a3-74b4-9cd1-30c330fe5eca', '\x87af386b0963703b75463156a7725ffc99afa570ddda098822c0e729fbbc57f7', NULL, NULL, NULL, NULL, 'backend', '{PUBLISH,OBSERVE}', '2027-01-05 22:24:55.459682+00', NULL),
	(5, '01a2e7f4-94c3-77e2-a699-90fdc2d7658f', '\x47e0e2a9ce95be1837785ae5d8ad0106e73a4166fa0c1b1d681f9c4687c66ee2', 3, 'reader', 'MEMBER', 'READ_ONLY', NULL, NULL, '2027-01-05 22:24:55.491526+00', '2090-05-23 01:58:15.491526+00');
INSERT INTO hookyard.wakes VALUES
	(3, 3, '2027-01-05 22:25:03.92552+00', 3);
INSERT INTO hookyard.workflow_versions VALUES
	(3, 2, 1, 'WEBHOOK', '{"kind":"OBJECT","fields":[{"name":"total","type":{"kind":"NUMBER"}}]}', '{01a2e7f4-94cd-7421-9adb-c73b2a48ac64}', 'admin', '2027-01-05 22:24:55.623202+00');
INSERT INTO hookyard.workflows OVERRIDING SYSTEM VALUE VALUES
	(3, 1, '01a2e7f4-94b3-742c-ab93-01574201792e', 'Left behind', 'DRAFT', 'PRIVATE', 60, 'former', '2027-01-05 22:24:55.476012+00', '\x80a6d88130f3eae7fa4396a428d083aade3425608d9a6372ed9d7ea0ec9dcab2', '\xe4e791391bef38d3a43c474009d52224c2ce0475dd1dcedb9b98d9f2582f7948fd3dc44c589d7c175a5baec2db380fd0ca090259fb62a7bc44b8f660e3bab1f9f78b1be28e73466a7b04c0', '{"\\xef0f2acffd5b04af64b04104482382471e4c249205b30db6d3680aeafd1dd3b1d9fe6a0c28fab63704542c197909a6d790e54d417927d2a55f9e0020"}', '{}', 'MANUAL', NULL, '{}', NULL, '2027-01-05 22:24:55.476012+00'),
	(3, 2, '01a2e7f4-9539-769c-bce2-ee8ce2c3ddcf', 'Orders', 'LIVE', 'PUBLIC', 60, 'admin', '2027-01-05 22:24:55.610084+00', '\x8c34081c8d63d6c38112b941903ea811b9d338f58d58465d43ddc75bd3cf4b37', '\x1267b994f43cb6a60b02eebc43fe8596c7c424822a286bc0474a9d61593c6736b382016e54053ece0eb7537bf5055168fafbed9a2113127c6706fd59dd52fb995461b75b35d297294c2260', '{"\\x47885367271021ad1ffee6fc01e74e65339319ab81e0e5e4b990d3ab26e0d1965bc2ad6e284ce82d5980fd9669ebd4cd553e20dcae6301b9501fa884"}', '{}', 'WEBHOOK', '{"kind":"OBJECT","fields":[{"name":"total","type":{"kind":"NUMBER"}}]}', '{01a2e7f4-94cd-7421-9adb-c73b2a48ac64}', 1, '2027-01-05 22:24:55.610084+00');
INSERT INTO hookyard.workspaces OVERRIDING SYSTEM VALUE VALUES
	(1, '@operator', 'Operator', 0, 0, '2027-01-05 22:24:54.770147+00'),
	(3, 'acme', 'Acme Inc', 3, 2, '2027-01-05 22:24:55.446745+00');
SELECT pg_catalog.setval('hookyard.audit_log_key_seq', 16, true);
SELECT pg_catalog.setval('hookyard.endpoints_key_seq', 5, true);
SELECT pg_catalog.setval('hookyard.erasures_key_seq', 3, true);
SELECT pg_catalog.setval('hookyard.event_type_versions_position_seq', 2, true);
SELECT pg_catalog.setval('hookyard.event_types_position_seq', 2, true);
SELECT pg_catalog.setval('hookyard.events_seq_seq', 7, true);
SELECT pg_catalog.setval('hookyard.replays_key_seq', 1, true);
SELECT pg_catalog.setval('hookyard.run_news_key_seq', 4, true);
SELECT pg_catalog.setval('hookyard.runs_key_seq', 2, true);
SELECT pg_catalog.setval('hookyard.tokens_key_seq', 5, true);
SELECT pg_catalog.setval('hookyard.workflows_key_seq', 2, true);
SELECT pg_catalog.setval('hookyard.workspaces_key_seq', 3, true);
ALTER TABLE ONLY hookyard.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (workspace_key, event_seq, endpoint_key, started_at);
ALTER TABLE ONLY hookyard.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (workspace_key, key);
ALTER TABLE ONLY hookyard.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (workspace_key, key);
ALTER TABLE ONLY hookyard.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookyard.event_type_versions
    ADD CONSTRAINT event_type_versions_pkey PRIMARY KEY (name, version);
ALTER TABLE ONLY hookyard.event_types
    ADD CONSTRAINT event_types_pkey PRIMARY KEY (name);
ALTER TABLE ONLY hookyard.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (workspace_key, seq);
ALTER TABLE ONLY hookyard.finished
    ADD CONSTRAINT finished_pkey PRIMARY KEY (workspace_key, endpoint_key, succeeded, event_type, event_seq);
ALTER TABLE ONLY hookyard.idempotency_keys
    ADD CONSTRAINT idempotency_keys_pkey PRIMARY KEY (workspace_key, key);
ALTER TABLE ONLY hookyard.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY hookyard.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY hookyard.pending
    ADD CONSTRAINT pending_pkey PRIMARY KEY (workspace_key, endpoint_key, event_seq);
ALTER TABLE ONLY hookyard.removed_users
    ADD CONSTRAINT removed_users_pkey PRIMARY KEY (workspace_key, user_id);
ALTER TABLE ONLY hookyard.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookyard.run_news
    ADD CONSTRAINT run_news_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookyard.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (workspace_key, key);
ALTER TABLE ONLY hookyard.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY hookyard.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY hookyard.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (number);
ALTER TABLE ONLY hookyard.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (workspace_key, endpoint_key, hour);
ALTER TABLE ONLY hookyard.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY hookyard.tokens
    ADD CONSTRAINT tokens_id_key UNIQUE (id);
ALTER TABLE ONLY hookyard.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (key);
ALTER TABLE ONLY hookyard.workflow_versions
    ADD CONSTRAINT workflow_versions_pkey PRIMARY KEY (workspace_key, workflow_key, number);
ALTER TABLE ONLY hookyard.workflows
    ADD CONSTRAINT workflows_pkey PRIMARY KEY (workspace_key, key);
ALTER TABLE ONLY hookyard.workspaces
    ADD CONSTRAINT workspaces_id_key UNIQUE (id);
ALTER TABLE ONLY hookyard.workspaces
    ADD CONSTRAINT workspaces_pkey PRIMARY KEY (key);
CREATE UNIQUE INDEX endpoints_id_workspace_key_idx ON hookyard.endpoints USING btree (id, workspace_key) WHERE (id IS NOT NULL);
CREATE INDEX endpoints_key_idx ON hookyard.endpoints USING btree (key) WHERE (failing_since IS NOT NULL);
CREATE INDEX erasures_due_at_idx ON hookyard.erasures USING btree (due_at);
CREATE INDEX events_id_idx ON hookyard.events USING btree (id);
CREATE INDEX events_workspace_key_event_type_seq_idx ON hookyard.events USING btree (workspace_key, event_type, seq) WHERE (event_type IS NOT NULL);
CREATE INDEX events_workspace_key_seq_idx ON hookyard.events USING btree (workspace_key, seq) WHERE (hold = 'HELD'::text);
CREATE INDEX finished_workspace_key_endpoint_key_event_seq_idx ON hookyard.finished USING btree (workspace_key, endpoint_key, event_seq) WHERE (NOT succeeded);
CREATE INDEX pending_workspace_key_endpoint_key_due_at_event_seq_idx ON hookyard.pending USING btree (workspace_key, endpoint_key, due_at, event_seq);
CREATE INDEX replays_workspace_key_endpoint_key_idx ON hookyard.replays USING btree (workspace_key, endpoint_key);
CREATE INDEX runs_finished_at_idx ON hookyard.runs USING btree (finished_at) WHERE (finished_at IS NOT NULL);
CREATE INDEX runs_id_idx ON hookyard.runs USING btree (id) WHERE (id IS NOT NULL);
CREATE UNIQUE INDEX runs_workspace_key_workflow_key_idempotency_key_idx ON hookyard.runs USING btree (workspace_key, workflow_key, idempotency_key) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX runs_workspace_key_workflow_key_status_key_idx ON hookyard.runs USING btree (workspace_key, workflow_key, status, key) WHERE (workflow_key IS NOT NULL);
CREATE INDEX sessions_expires_at_idx ON hookyard.sessions USING btree (expires_at);
CREATE INDEX sessions_token_key_idx ON hookyard.sessions USING btree (token_key);
CREATE INDEX tokens_coalesce_key_idx ON hookyard.tokens USING btree (COALESCE(workspace_key, (0)::bigint), key);
CREATE INDEX tokens_workspace_key_user_id_idx ON hookyard.tokens USING btree (workspace_key, user_id);
CREATE INDEX wakes_shard_idx ON hookyard.wakes USING btree (shard);
CREATE UNIQUE INDEX workflows_address_hash_idx ON hookyard.workflows USING btree (address_hash) WHERE (address_hash IS NOT NULL);
CREATE UNIQUE INDEX workflows_id_idx ON hookyard.workflows USING btree (id) WHERE (id IS NOT NULL);
CREATE TRIGGER report_step AFTER DELETE ON hookyard.pending FOR EACH ROW WHEN ((old.event_type = 'workflow.triggered'::text)) EXECUTE FUNCTION hookyard.report_step();
ALTER TABLE ONLY hookyard.endpoints
    ADD CONSTRAINT endpoints_workspace_key_fkey FOREIGN KEY (workspace_key) REFERENCES hookyard.workspaces(key) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.event_type_versions
    ADD CONSTRAINT event_type_versions_name_fkey FOREIGN KEY (name) REFERENCES hookyard.event_types(name) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.removed_users
    ADD CONSTRAINT removed_users_workspace_key_fkey FOREIGN KEY (workspace_key) REFERENCES hookyard.workspaces(key) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.sessions
    ADD CONSTRAINT sessions_token_key_fkey FOREIGN KEY (token_key) REFERENCES hookyard.tokens(key) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.shards
    ADD CONSTRAINT shards_server_id_fkey FOREIGN KEY (server_id) REFERENCES hookyard.servers(id) ON DELETE SET NULL;
ALTER TABLE ONLY hookyard.tokens
    ADD CONSTRAINT tokens_workspace_key_fkey FOREIGN KEY (workspace_key) REFERENCES hookyard.workspaces(key) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.workflow_versions
    ADD CONSTRAINT workflow_versions_workspace_key_workflow_key_fkey FOREIGN KEY (workspace_key, workflow_key) REFERENCES hookyard.workflows(workspace_key, key) ON DELETE CASCADE;
ALTER TABLE ONLY hookyard.workflows
    ADD CONSTRAINT workflows_workspace_key_fkey FOREIGN KEY (workspace_key) REFERENCES hookyard.workspaces(key) ON DELETE CASCADE;
