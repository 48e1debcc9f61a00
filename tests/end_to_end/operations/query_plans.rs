//! The generic plan of every query in `.sqlx`.
//!
//! Postgres keeps a plan that was made on an empty table as the table grows, so that plan must
//! already use the right index.

use std::collections::HashMap;
use std::fs;

use serde_json::Value;
use sqlx::Row;

use crate::support::{Database, as_array, as_str, run_cli};

/// The planner settings of the server's transactions.
const PLANNER_SETTINGS: &str = "
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET enable_sort = off";

/// The tables whose size is unbounded.
const LARGE_TABLES: [&str; 10] = [
    "endpoints",
    "events",
    "subscriptions",
    "queue",
    "deliveries",
    "attempts",
    "audit_log",
    "workflows",
    "runs",
    "run_events",
];

/// The key columns of each index, by index name.
type IndexColumns = HashMap<String, Vec<String>>;

/// Creates the tables, without distributing them: Citus makes no generic plans.
async fn create_migrated_database() -> Database {
    let database = Database::create().await;
    let output = run_cli("database migrate", &[("DATABASE_URL", &database.url())]).await;
    output.assert_success();
    database
}

/// Reads the key columns of every index in the `hookyard` schema. An expression is named by its
/// first word.
async fn query_index_columns(database: &Database) -> IndexColumns {
    let sql = r"
        SELECT relname || ' ' || string_agg(
            substring(pg_get_indexdef(indexrelid, number, true) FROM '\w+'), ', ' ORDER BY number)
        FROM pg_index
        JOIN pg_class ON oid = indexrelid
        CROSS JOIN generate_series(1, indnkeyatts) number
        WHERE relnamespace = 'hookyard'::regnamespace
        GROUP BY relname";
    let mut index_columns = HashMap::new();
    for row in database.query_strings(sql).await {
        let (index_name, column_list) = row.split_once(' ').unwrap();
        let columns = column_list.split(", ").map(String::from).collect();
        index_columns.insert(index_name.to_owned(), columns);
    }
    index_columns
}

/// Returns the root node of the generic plan of `sql`.
async fn explain_query(database: &Database, sql: &str, parameter_count: usize) -> Value {
    let arguments = if parameter_count == 0 {
        String::new()
    } else {
        format!("({})", vec!["NULL"; parameter_count].join(", "))
    };
    let statements = format!(
        "{PLANNER_SETTINGS};
         PREPARE query AS {sql};
         EXPLAIN (FORMAT JSON) EXECUTE query {arguments}"
    );
    let rows = database.execute_sql(&statements).await;
    let mut explanation: Value = rows[0].get(0);
    explanation[0]["Plan"].take()
}

/// Asserts that `node` and its descendants read large tables only by a prefix of an index.
fn assert_uses_index_prefix(node: &Value, index_columns: &IndexColumns, sql: &str) {
    if let Some(children) = node["Plans"].as_array() {
        for child in children {
            assert_uses_index_prefix(child, index_columns, sql);
        }
    }
    let table = node["Relation Name"].as_str().unwrap_or_default();
    if !LARGE_TABLES.contains(&table) {
        return;
    }
    assert_ne!(
        node["Node Type"], "Seq Scan",
        "sequential scan of {table} in:\n{sql}"
    );

    if let Some(index_name) = node["Index Name"].as_str()
        && let Some(condition) = node["Index Cond"].as_str()
    {
        let tokens: Vec<_> = condition.split([' ', '(', ')', ',']).collect();
        let is_in_condition = |column: &&String| tokens.contains(&column.as_str());
        let skips_column = index_columns[index_name]
            .iter()
            .skip_while(is_in_condition)
            .any(|column| is_in_condition(&column));
        assert!(
            !skips_column,
            "condition {condition} skips a column of index {index_name} in:\n{sql}"
        );
    }
}

/// Checks the plan of every query in `.sqlx`.
async fn check_all_query_plans(database: &Database) {
    let index_columns = query_index_columns(database).await;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.sqlx")).unwrap() {
        let contents = fs::read(entry.unwrap().path()).unwrap();
        let metadata: Value = serde_json::from_slice(&contents).unwrap();
        let sql = as_str(&metadata["query"]);
        let parameter_count = as_array(&metadata["describe"]["parameters"]["Left"]).len();
        let plan = explain_query(database, sql, parameter_count).await;
        assert_uses_index_prefix(&plan, &index_columns, sql);
    }
}

#[tokio::test]
async fn query_plan_without_statistics_uses_index_prefix() {
    let database = create_migrated_database().await;
    check_all_query_plans(&database).await;
}

#[tokio::test]
async fn query_plan_after_analyze_uses_index_prefix() {
    let database = create_migrated_database().await;
    database.execute_sql("VACUUM ANALYZE").await;
    check_all_query_plans(&database).await;
}
