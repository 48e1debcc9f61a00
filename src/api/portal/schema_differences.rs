//! Lists the fields that differ between two versions of an event type.

use std::collections::HashMap;

use super::schema_fields::{Field, FieldTable};

/// One field that was added, removed or changed.
pub struct FieldDifference {
    pub path: String,
    /// `None` if the old version lacks the field.
    pub old_summary: Option<String>,
    /// `None` if the new version lacks the field.
    pub new_summary: Option<String>,
}

/// Compares the fields of `old` in order, and then lists those that only `new` has. Descriptions
/// are ignored.
pub fn compare_fields(old: &FieldTable, new: &FieldTable) -> Vec<FieldDifference> {
    let mut new_summaries: HashMap<_, _> = new
        .rows
        .iter()
        .map(|field| (format_path(field), summarize_field(field)))
        .collect();

    let mut differences = Vec::new();
    for field in &old.rows {
        let path = format_path(field);
        let old_summary = Some(summarize_field(field));
        let new_summary = new_summaries.remove(&path);
        if old_summary != new_summary {
            differences.push(FieldDifference {
                path,
                old_summary,
                new_summary,
            });
        }
    }
    for field in &new.rows {
        let path = format_path(field);
        if let Some(summary) = new_summaries.remove(&path) {
            differences.push(FieldDifference {
                path,
                old_summary: None,
                new_summary: Some(summary),
            });
        }
    }
    differences
}

fn format_path(field: &Field) -> String {
    format!("{}{}", field.parent_path, field.name)
}

/// Describes a field's types, presence, values and constraints, regardless of their order.
fn summarize_field(field: &Field) -> String {
    let mut parts = Vec::new();
    if !field.types.is_empty() {
        parts.push(join_sorted(&field.types, " or "));
    }
    if !field.allowed_values.is_empty() {
        parts.push(join_sorted(&field.allowed_values, " or "));
    }
    if !field.constraints.is_empty() {
        parts.push(join_sorted(&field.constraints, ", "));
    }
    if parts.is_empty() {
        parts.push("any value".to_owned());
    }
    if field.is_optional() {
        parts.push("optional".to_owned());
    }
    parts.join(", ")
}

fn join_sorted(items: &[String], separator: &str) -> String {
    let mut items = items.to_vec();
    items.sort_unstable();
    items.join(separator)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::api::portal::schema_fields::build_field_table;

    fn format_differences(old: &Value, new: &Value) -> Vec<String> {
        let differences = compare_fields(&build_field_table(old), &build_field_table(new));
        let format_difference = |difference: FieldDifference| {
            let old = difference.old_summary.unwrap_or_default();
            let new = difference.new_summary.unwrap_or_default();
            format!("{}: {old} -> {new}", difference.path)
        };
        differences.into_iter().map(format_difference).collect()
    }

    #[test]
    fn removed_changed_and_added_fields_are_listed() {
        let old = json!({
            "required": ["id", "total"],
            "properties": { "id": { "type": "integer" }, "total": { "type": "integer" } },
        });
        let new = json!({
            "required": ["id"],
            "properties": { "amount": { "type": "string" }, "id": { "type": "string" } },
        });

        let expected = [
            "id: integer -> string",
            "total: integer -> ",
            "amount:  -> string, optional",
        ];
        assert_eq!(format_differences(&old, &new), expected);
    }

    #[test]
    fn order_and_descriptions_are_ignored() {
        let old = json!({ "properties": { "state": { "enum": ["a", "b"] } } });
        let new =
            json!({ "properties": { "state": { "enum": ["b", "a"], "description": "New." } } });

        assert_eq!(format_differences(&old, &new), Vec::<String>::new());
    }
}
