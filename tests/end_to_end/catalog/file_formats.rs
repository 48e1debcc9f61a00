//! Which files of a catalog directory are read, and how JSON and YAML are parsed.

use std::fmt::Write;

use serde_json::json;

use super::source_files::{apply_and_get_schema, apply_and_query, create_catalog, load_catalog};
use crate::support::{assert_contains, build_definition, collect_field};

/// Builds a YAML definition of `name`, whose last line is the key `payloadSchema` and `schema`.
fn build_yaml_definition(name: &str, schema: &str) -> String {
    format!("name: {name}\nversion: 1\ndescription: Paid.\npayloadSchema: {schema}\n")
}

#[tokio::test]
async fn json_and_yaml_in_subdirectories_are_listed_in_path_order() {
    let windows_yaml =
        format!("\u{feff}{}", build_yaml_definition("b", "{}")).replace('\n', "\r\n");
    let directory = create_catalog(&[
        ("3.json", &build_definition("a", "1", json!(true))),
        ("2/nested/1.YML", &windows_yaml),
        ("1.yaml", &build_yaml_definition("c", "{}")),
    ]);

    let catalog = apply_and_query(&directory, "name").await;

    assert_eq!(collect_field(&catalog, "name"), json!(["c", "b", "a"]));
}

#[tokio::test]
async fn yaml_scalars_are_not_coerced() {
    let schema = "{ enum: [no, on, y, 01234, 2027-01-04, '1', 1, 1.5, true, null] }";
    let directory = create_catalog(&[("paid.yaml", &build_yaml_definition("a", schema))]);

    let expected = json!([
        "no",
        "on",
        "y",
        "01234",
        "2027-01-04",
        "1",
        1,
        1.5,
        true,
        null
    ]);
    assert_eq!(apply_and_get_schema(&directory).await["enum"], expected);
}

#[tokio::test]
async fn yaml_aliases_and_merge_keys_are_expanded() {
    let schema = "{ anyOf: [&text { type: string }, { <<: *text, minLength: 1 }] }";
    let directory = create_catalog(&[("paid.yaml", &build_yaml_definition("a", schema))]);

    let expected = json!([{ "type": "string" }, { "type": "string", "minLength": 1 }]);
    assert_eq!(apply_and_get_schema(&directory).await["anyOf"], expected);
}

#[tokio::test]
async fn exponential_yaml_aliases_are_rejected() {
    let mut yaml = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        let previous = level - 1;
        writeln!(yaml, "a{level}: &a{level} [*a{previous}, *a{previous}]").unwrap();
    }
    let directory = create_catalog(&[("aliases.yaml", &yaml)]);

    let output = load_catalog(&directory).await;

    output.assert_failure("aliases.yaml");
    assert_contains(&output.stderr, "limit");
}

#[tokio::test]
async fn repeated_key_is_reported_with_its_file() {
    for (file_name, contents) in [
        ("common.yaml", "minimum: 1\nminimum: 2\n"),
        ("common.json", r#"{"minimum": 1, "minimum": 2}"#),
    ] {
        let directory = create_catalog(&[(file_name, &contents)]);

        let output = load_catalog(&directory).await;

        output.assert_failure(file_name);
        assert_contains(&output.stderr, "minimum");
    }
}

#[tokio::test]
async fn fractional_version_must_be_quoted() {
    let yaml = build_yaml_definition("a", "{}").replace("version: 1", "version: 1.10");
    let directory = create_catalog(&[("paid.yaml", &yaml)]);

    load_catalog(&directory)
        .await
        .assert_failure("must be in quotes");
}

#[tokio::test]
async fn unused_files_are_named_in_warnings() {
    let directory = create_catalog(&[
        (
            "paid.yaml",
            &build_yaml_definition("a", "{ $ref: used.json }"),
        ),
        ("used.json", &true),
        ("common/unused.json", &json!({ "type": "string" })),
        ("refunded.json5", &"{}"),
    ]);

    let output = load_catalog(&directory).await;

    output.assert_success();
    assert_contains(
        &output.stderr,
        "common/unused.json: it has no payloadSchema",
    );
    assert_contains(&output.stderr, "refunded.json5: its extension");
    assert!(!output.stderr.contains("/used.json"), "{}", output.stderr);
}

#[tokio::test]
async fn every_invalid_definition_is_reported() {
    let misspelt = build_yaml_definition("b", "{}").replace("payloadSchema", "schema");
    let directory = create_catalog(&[
        ("valid.yaml", &build_yaml_definition("a", "{}")),
        ("misspelt.yaml", &misspelt),
        ("empty.yaml", &""),
    ]);

    let output = load_catalog(&directory).await;

    output.assert_failure("misspelt.yaml is not a valid event type");
    assert_contains(&output.stderr, "empty.yaml is not a valid event type");
}
