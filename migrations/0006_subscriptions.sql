-- Indexes endpoints by what they subscribe to, so that a publish reads only its subscribers.

-- An endpoint with channels has the topic `#channel` for each. Any other has one for each entry of `event_types`,
-- or `*`. A trigger maintains the rows.
CREATE TABLE hookyard.subscriptions (
    workspace_key bigint NOT NULL,
    endpoint_key bigint NOT NULL,
    topic text COLLATE "C" NOT NULL,
    PRIMARY KEY (topic, workspace_key, endpoint_key)
);

CREATE FUNCTION hookyard.list_topics(event_types text[], channels text[]) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF channels IS NULL THEN
        RETURN coalesce(event_types, '{*}');
    END IF;
    RETURN ARRAY(SELECT '#' || unnest(channels));
END
$$;

-- The settings are those of `Database::begin_indexed`.
CREATE FUNCTION hookyard.update_subscriptions() RETURNS trigger LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM hookyard.subscriptions
        WHERE topic = ANY(hookyard.list_topics(OLD.event_types, OLD.channels))
          AND workspace_key = OLD.workspace_key AND endpoint_key = OLD.key;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO hookyard.subscriptions (workspace_key, endpoint_key, topic)
        SELECT NEW.workspace_key, NEW.key, unnest(hookyard.list_topics(NEW.event_types, NEW.channels));
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER add_or_remove_subscriptions AFTER INSERT OR DELETE ON hookyard.endpoints
    FOR EACH ROW EXECUTE FUNCTION hookyard.update_subscriptions();

CREATE TRIGGER replace_subscriptions AFTER UPDATE OF event_types, channels ON hookyard.endpoints
    FOR EACH ROW WHEN ((OLD.event_types, OLD.channels) IS DISTINCT FROM (NEW.event_types, NEW.channels))
    EXECUTE FUNCTION hookyard.update_subscriptions();

INSERT INTO hookyard.subscriptions (workspace_key, endpoint_key, topic)
SELECT DISTINCT workspace_key, key, unnest(hookyard.list_topics(event_types, channels)) FROM hookyard.endpoints;

-- `subscription` is an endpoint's `event_types`. `selectors` are the entries that match an event's type.
CREATE FUNCTION hookyard.matches_event_type(subscription text[], selectors text[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$ SELECT coalesce(subscription, '{*}') && selectors $$;

-- Returns the candidates for each pair of a workspace and an event's topics, which are separated by line breaks. A
-- candidate that only shares a channel with the event has no `endpoint_key`. It reads at most `max_topic_counts` rows
-- of `subscriptions` for a pair, and returns at least one row if the workspace exists. It is a function so that it has
-- the planner settings without a transaction.
CREATE FUNCTION hookyard.find_subscribers(workspace_ids text[], topic_lists text[], max_topic_counts bigint[])
RETURNS TABLE (ordinal bigint, workspace_key bigint, topic_count bigint, endpoint_key bigint, endpoint_version bigint)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT input.ordinal, workspace.key, candidate.topic_count, subscriber.key, subscriber.version
    FROM unnest(workspace_ids, topic_lists, max_topic_counts) WITH ORDINALITY
        AS input (workspace_id, topic_list, max_topic_count, ordinal)
    CROSS JOIN LATERAL (
        SELECT key, string_to_array(topic_list, E'\n') AS topics FROM hookyard.workspaces
        WHERE id = input.workspace_id LIMIT 1) workspace
    LEFT JOIN LATERAL (
        SELECT matched.endpoint_key, count(*) AS topic_count
        FROM (SELECT subscription.endpoint_key FROM hookyard.subscriptions subscription
              WHERE topic = ANY(topics) AND subscription.workspace_key = workspace.key
              LIMIT max_topic_count) matched
        GROUP BY matched.endpoint_key) candidate ON true
    LEFT JOIN LATERAL (
        SELECT key, xmin::text::bigint AS version FROM hookyard.endpoints endpoint
        WHERE endpoint.workspace_key = workspace.key AND key = candidate.endpoint_key
          AND hookyard.matches_event_type(event_types, topics) LIMIT 1) subscriber ON true;
END
$$;
