use serde_json::{Value, json};

use super::{PreparedRequest, Rejection, RequestValidator};

const SDL: &str = "
    type Query { webhookEventCatalog: [String], items(limit: Int = 20): ItemPage }
    type Mutation { create: Int }
    type ItemPage { data: [Item] }
    type Item { id: ID, items(limit: Int = 20): ItemPage }";

const NESTED_PAGES_QUERY: &str = "query($limit: Int) {
    items(limit: $limit) { data { items(limit: $limit) { data {
        items(limit: $limit) { data { id } }
    } } } }
}";

fn create_validator() -> RequestValidator {
    RequestValidator::new(SDL, false)
}

fn prepare(validator: &RequestValidator, request: Value) -> Result<PreparedRequest, Rejection> {
    validator.prepare(serde_json::from_value(request).unwrap())
}

fn prepare_query(query: &str) -> Result<PreparedRequest, Rejection> {
    prepare(&create_validator(), json!({ "query": query }))
}

#[track_caller]
fn assert_rejected(result: Result<PreparedRequest, Rejection>, expected_text: &str) {
    let errors = result.err().expect("the request is rejected");
    let message = &errors[0].message;
    assert!(message.contains(expected_text), "message: {message}");
}

#[test]
fn cost_of_cached_document_is_checked_with_each_requests_variables() {
    let validator = create_validator();
    let build_request =
        |limit: i32| json!({ "query": NESTED_PAGES_QUERY, "variables": { "limit": limit } });

    assert!(prepare(&validator, build_request(5)).is_ok());
    assert_rejected(prepare(&validator, build_request(100)), "cost limit");
}

#[test]
fn out_of_range_page_size_is_left_to_the_resolver() {
    let request = json!({ "query": NESTED_PAGES_QUERY, "variables": { "limit": 101 } });
    assert!(prepare(&create_validator(), request).is_ok());
}

#[test]
fn recursive_fragment_is_rejected() {
    let result = prepare_query("{ ...F } fragment F on Query { ...F }");
    assert_rejected(result, "32 levels");
}

#[test]
fn repeated_field_is_charged_once() {
    let selections = "items(limit: 100) { data { id } } ".repeat(200);
    assert!(prepare_query(&format!("{{ {selections} }}")).is_ok());
}

#[test]
fn skipped_field_is_not_charged() {
    let query =
        "{ items(limit: 100) { data { items(limit: 100) @skip(if: true) { data { id } } } } }";
    assert!(prepare_query(query).is_ok());
}

#[test]
fn disabled_introspection_is_rejected() {
    let result = prepare_query("{ __schema { description } }");
    assert_rejected(result, "Introspection is disabled");
}

#[test]
fn validation_error_has_its_location() {
    let errors = prepare_query("{\n  unknown\n}").err().unwrap();
    assert_eq!(errors[0].locations, [(2, 3).into()]);
}

#[test]
fn only_catalog_query_without_variables_is_cacheable() {
    for (query, is_cacheable) in [
        ("{ webhookEventCatalog __typename }", true),
        ("{ webhookEventCatalog items { data { id } } }", false),
        (
            "query($skip: Boolean = false) { webhookEventCatalog @skip(if: $skip) }",
            false,
        ),
    ] {
        let prepared = prepare_query(query).unwrap();
        assert_eq!(prepared.cacheable_query.is_some(), is_cacheable, "{query}");
    }
}
