//! `hookyard catalog check --base`, which needs no server.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::source_files::{
    NO_DIFFERENCES, build_referring_definition, check_against_base, create_catalog,
};
use crate::support::{assert_contains, build_definition, merge_json};

fn create_catalog_with_total(total_schema: &Value) -> TempDir {
    create_catalog(&[
        (
            "paid.json",
            &build_referring_definition("common/total.json"),
        ),
        ("common/total.json", total_schema),
    ])
}

fn create_catalog_with_flags(flags: Value) -> TempDir {
    let definition = merge_json(build_definition("order.paid", "1", json!(true)), flags);
    create_catalog(&[("paid.json", &definition)])
}

#[tokio::test]
async fn compatible_change_is_listed() {
    let base = create_catalog_with_total(&json!({ "type": "number" }));
    let changed = create_catalog_with_total(&json!({ "type": "integer" }));

    let output = check_against_base(changed, base).await;

    output.assert_success();
    assert_eq!(
        output.stdout,
        "order.paid version 1: revised (payloadSchema)\n"
    );
}

#[tokio::test]
async fn breaking_change_in_a_referenced_file_fails() {
    let base = create_catalog_with_total(&json!({ "type": "integer" }));
    let changed = create_catalog_with_total(&json!({ "type": ["integer", "null"] }));

    let output = check_against_base(changed, base).await;

    assert_eq!(output.exit_code, 1);
    assert_contains(&output.stdout, "may now be null");
}

#[tokio::test]
async fn flags_that_the_base_omits_have_their_defaults() {
    let defaults = json!({ "current": true, "envelope": false, "optIn": false });
    let changed = create_catalog_with_flags(defaults);

    let output = check_against_base(changed, create_catalog_with_flags(json!({}))).await;

    assert_eq!(output.stdout, NO_DIFFERENCES);
}
