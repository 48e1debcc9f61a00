-- A server of the previous version may still be running. Taking every lock first means that a deadlock with it can
-- only happen now, and not after minutes of copying.
LOCK TABLE hookyard.installation, hookyard.workspaces, hookyard.workflows, hookyard.tokens, hookyard.runs,
    hookyard.run_news, hookyard.replays, hookyard.idempotency_keys, hookyard.events, hookyard.pending,
    hookyard.finished, hookyard.attempts, hookyard.endpoints, hookyard.audit_log, hookyard.erasures, hookyard.tallies,
    hookyard.servers, hookyard.wakes;

-- A table without a primary key needs this, or a publication FOR ALL TABLES makes its deletes fail.
ALTER TABLE hookyard.wakes REPLICA IDENTITY FULL;

-- The end of the pause that the receiver requested with Retry-After.
ALTER TABLE hookyard.endpoints ADD COLUMN throttled_until timestamptz;

CREATE INDEX ON hookyard.tokens (expires_at) WHERE expires_at IS NOT NULL;

-- The run processor takes events from each workspace in turn.
ALTER TABLE hookyard.run_news DROP CONSTRAINT run_news_pkey, ADD PRIMARY KEY (workspace_key, key);

-- The lowest `seq` among the entries that a notification announces, or 0 if it is unknown.
ALTER TABLE hookyard.wakes ADD COLUMN min_seq bigint NOT NULL DEFAULT 0;

-- These functions let a frequent change take one statement instead of a transaction of four.

-- Inserts an audit entry and returns true. An audited change is acknowledged to a user, so its commit
-- waits for the disk even if the database's default is asynchronous commit.
CREATE FUNCTION hookyard.record_audit(
    workspace bigint, kind text, name text, token uuid, action text, subject text, detail text
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO hookyard.audit_log
        (workspace_key, actor_kind, actor_name, actor_token, action, subject, detail)
    VALUES (workspace, kind, name, token, action, subject, detail);
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    RETURN true;
END
$$;

-- Adds to a workspace's counts of endpoints and workflows, and locks its row. Returns false, having
-- changed nothing, if the workspace does not exist or a count would exceed max_count.
CREATE FUNCTION hookyard.add_to_counts(
    workspace bigint, endpoint_delta integer, workflow_delta integer, max_count integer
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE hookyard.workspaces
    SET endpoint_count = endpoint_count + endpoint_delta, workflow_count = workflow_count + workflow_delta
    WHERE key = workspace
      AND (endpoint_delta <= 0 OR endpoint_count + endpoint_delta <= max_count)
      AND (workflow_delta <= 0 OR workflow_count + workflow_delta <= max_count);
    RETURN FOUND;
END
$$;
