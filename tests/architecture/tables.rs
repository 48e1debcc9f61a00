//! SQL is only in `store` modules, and each table is written by one top-level module.

use std::collections::{BTreeMap, BTreeSet};

use crate::source::{get_leading_identifier, read_source_files};

#[test]
fn sql_is_only_in_store_modules() {
    let mut paths_with_sql = Vec::new();
    for file in read_source_files() {
        let module_path = file.get_module_path();
        let is_allowed = module_path[0] == "database" || module_path.contains(&"store");
        let has_sql = file.code.contains("sqlx::query") || file.code.contains("sqlx::raw_sql");
        if has_sql && !is_allowed {
            paths_with_sql.push(file.path);
        }
    }

    assert_eq!(paths_with_sql, Vec::<String>::new());
}

#[test]
fn each_table_is_written_by_one_module() {
    let files = read_source_files();
    let mut writers_by_table = BTreeMap::<&str, BTreeSet<&str>>::new();
    for file in &files {
        for keyword in ["INSERT INTO", "UPDATE", "DELETE FROM"] {
            for statement in file.code.split(keyword).skip(1) {
                if let Some(rest) = statement.trim_start().strip_prefix("hookyard.") {
                    let table = get_leading_identifier(rest);
                    let writers = writers_by_table.entry(table).or_default();
                    writers.insert(file.get_module_path()[0]);
                }
            }
        }
    }

    assert_eq!(writers_by_table["queue"], BTreeSet::from(["deliveries"]));
    for (table, writers) in writers_by_table {
        assert_eq!(writers.len(), 1, "{table} is written by {writers:?}");
    }
}
