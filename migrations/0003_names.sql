-- Renames tables and columns, and the keys within `failure_history`.

ALTER TABLE hookyard.audit_log RENAME at TO created_at;

ALTER TABLE hookyard.endpoints RENAME fresh_starts TO health_generation;
ALTER TABLE hookyard.endpoints RENAME trouble TO failure_history;
UPDATE hookyard.endpoints
SET failure_history = jsonb_strip_nulls(jsonb_build_object(
    'consecutive_failures', failure_history -> 'failures_in_a_row',
    'unreachable_event_seqs', failure_history -> 'unanswered_events',
    'probe_interval_seconds', failure_history -> 'probe_wait_seconds',
    'is_reported', failure_history -> 'reported',
    'failing_reported_at', failure_history -> 'failing_noticed_at',
    'delivery_failure_reported_at', failure_history -> 'exhausted_noticed_at',
    'unreported_delivery_failures', failure_history -> 'unreported_exhaustions'))
WHERE failure_history IS NOT NULL;

ALTER TABLE hookyard.erasures RENAME TO purge_tasks;
ALTER INDEX hookyard.erasures_pkey RENAME TO purge_tasks_pkey;
ALTER INDEX hookyard.erasures_due_at_idx RENAME TO purge_tasks_due_at_idx;

ALTER TABLE hookyard.run_news RENAME TO run_events;
ALTER INDEX hookyard.run_news_pkey RENAME TO run_events_pkey;

ALTER TABLE hookyard.servers RENAME alive_until TO lease_expires_at;
ALTER TABLE hookyard.servers RENAME leaving TO is_draining;
ALTER TABLE hookyard.servers RENAME finishing TO draining_endpoint_keys;

ALTER TABLE hookyard.tallies RENAME TO endpoint_statistics;
ALTER INDEX hookyard.tallies_pkey RENAME TO endpoint_statistics_pkey;

ALTER TABLE hookyard.wakes RENAME TO peer_notifications;
ALTER INDEX hookyard.wakes_shard_idx RENAME TO peer_notifications_shard_idx;

ALTER TABLE hookyard.workflows RENAME address_hash TO trigger_token_hash;
ALTER TABLE hookyard.workflows RENAME address TO encrypted_trigger_token;
ALTER INDEX hookyard.workflows_address_hash_idx RENAME TO workflows_trigger_token_hash_idx;
