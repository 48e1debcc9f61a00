-- Distributes the large tables on `partition`, with one partition in each of `citus.shard_count` shards. The tables
-- may come from a dump of a distributed database.

-- Citus hashes a value to choose its shard, so find the lowest number that it puts in each.
CREATE TABLE hookyard.shard_layout (partition smallint);
SELECT create_distributed_table('hookyard.shard_layout', 'partition', colocate_with => 'none');

DELETE FROM hookyard.partitions;
INSERT INTO hookyard.partitions
SELECT min(number) FROM generate_series(0, 9999) number
GROUP BY get_shard_id_for_distribution_column('hookyard.shard_layout', number::smallint);

DO $$
DECLARE
    -- The same as `Partitions::get`.
    partition_sql text := (
        SELECT format('(%L::smallint[])[workspace_key %% %s + 1]', array_agg(number ORDER BY number), count(*))
        FROM hookyard.partitions);
    large_table regclass;
    unique_index record;
BEGIN
    FOREACH large_table IN ARRAY ARRAY[
        'hookyard.events', 'hookyard.queue', 'hookyard.deliveries', 'hookyard.attempts',
        'hookyard.runs', 'hookyard.run_events']
    LOOP
        PERFORM set_config('client_min_messages', 'notice', true);
        RAISE NOTICE 'distributing %', large_table;
        PERFORM set_config('client_min_messages', 'warning', true);

        -- Changing the type rewrites the table, which unlike an UPDATE leaves no dead rows. The check rejects the
        -- rows of a server that started before this.
        EXECUTE format(
            'ALTER TABLE %1$s DROP CONSTRAINT IF EXISTS partition_matches_workspace,
                 ALTER partition TYPE smallint USING %2$s,
                 ADD CONSTRAINT partition_matches_workspace CHECK (partition = %2$s)',
            large_table, partition_sql);

        -- Citus requires the distribution column in every unique index.
        FOR unique_index IN
            SELECT indexrelid::regclass AS name, conname, pg_get_indexdef(indexrelid) AS index_sql,
                   pg_get_constraintdef(pg_constraint.oid) AS constraint_sql
            FROM pg_index LEFT JOIN pg_constraint ON conindid = indexrelid
            WHERE indrelid = large_table AND indisunique AND pg_get_indexdef(indexrelid) NOT LIKE '%partition%'
        LOOP
            IF unique_index.conname IS NULL THEN
                EXECUTE format('DROP INDEX %s', unique_index.name);
                EXECUTE regexp_replace(unique_index.index_sql, '\)', ', partition)');
            ELSE
                EXECUTE format(
                    'ALTER TABLE %s DROP CONSTRAINT %2$I, ADD CONSTRAINT %2$I %3$s',
                    large_table, unique_index.conname,
                    regexp_replace(unique_index.constraint_sql, '\)', ', partition)'));
            END IF;
        END LOOP;

        PERFORM create_distributed_table(large_table, 'partition', colocate_with => 'hookyard.shard_layout');
        PERFORM truncate_local_data_after_distributing_table(large_table);
    END LOOP;
END
$$;

DROP TABLE hookyard.shard_layout;
