//! Expands a payload that repeats a key into variants that do not.
//!
//! Receivers get the payload's bytes, and their parsers disagree on which value of a repeated key
//! applies. The validator reads only the last, so each of the others needs a variant of its own.

use std::collections::BTreeMap;

use jsonschema::json::{Array, JsonTextDocument, JsonTextNode, Node, Object};
use serde_json::Value;

use super::Violation;
use crate::json::JsonTree;

/// Limits the validations of one payload. A key that occurs n times needs n variants.
const MAX_VARIANTS: usize = 8;

/// Returns whether an object in `json` repeats a key. `document` is the parsed `json`.
///
/// `document` hides all but one occurrence of a key, so it then has fewer strings than the text.
/// Counting them is several times faster than parsing again.
pub fn has_repeated_key(json: &str, document: &JsonTextDocument) -> bool {
    count_text_strings(json) > count_node_strings(document.root())
}

/// Counts the keys and string values in the JSON text `json`.
fn count_text_strings(json: &str) -> usize {
    let mut quote_count = 0;
    // A sum that fits in one byte compiles to vector instructions.
    for chunk in json.as_bytes().chunks(128) {
        let chunk_count: u8 = chunk.iter().map(|byte| u8::from(*byte == b'"')).sum();
        quote_count += usize::from(chunk_count);
    }

    let mut escape_end = 0;
    for (index, _) in json.match_indices('\\') {
        if index >= escape_end {
            escape_end = index + 2;
            quote_count -= usize::from(json.as_bytes()[index + 1] == b'"');
        }
    }
    quote_count / 2
}

/// Counts the keys and string values in `node`.
fn count_node_strings(node: JsonTextNode) -> usize {
    if let Some(object) = node.as_object() {
        let members = object.members();
        members
            .map(|(_, value)| 1 + count_node_strings(value))
            .sum()
    } else if let Some(array) = node.as_array() {
        array.elements().map(count_node_strings).sum()
    } else {
        usize::from(node.is_string())
    }
}

/// Returns JSON texts without repeated keys, such that each value in `payload` is in at least one.
///
/// The first variant has the first value of every key, and the last variant the last.
pub fn list_variants(payload: &JsonTree) -> Result<Vec<String>, Violation> {
    let payload = GroupedValue::new(payload);
    if payload.variant_count > MAX_VARIANTS {
        return Err(Violation::at_root(format!(
            "a repeated key has more than {MAX_VARIANTS} values, counting those of the repeated \
             keys inside them"
        )));
    }
    let indexes = 0..payload.variant_count;
    Ok(indexes
        .map(|index| payload.build_variant(index).to_string())
        .collect())
}

/// A JSON value whose object members are grouped by key.
struct GroupedValue<'a> {
    content: Content<'a>,
    /// The number of variants that it takes to include each nested value.
    variant_count: usize,
}

enum Content<'a> {
    Scalar(&'a Value),
    Array(Vec<GroupedValue<'a>>),
    Object(BTreeMap<&'a str, Vec<GroupedValue<'a>>>),
}

impl<'a> GroupedValue<'a> {
    fn new(tree: &'a JsonTree) -> Self {
        let mut variant_count = 1;
        let content = match tree {
            JsonTree::Scalar(value) => Content::Scalar(value),
            JsonTree::Array(items) => {
                let items: Vec<_> = items.iter().map(Self::new).collect();
                for item in &items {
                    variant_count = variant_count.max(item.variant_count);
                }
                Content::Array(items)
            }
            JsonTree::Object(members) => {
                let mut groups = BTreeMap::<_, Vec<_>>::new();
                for (key, member) in members {
                    let occurrences = groups.entry(key.as_str()).or_default();
                    occurrences.push(Self::new(member));
                }
                for occurrences in groups.values() {
                    let counts = occurrences.iter().map(|value| value.variant_count);
                    variant_count = variant_count.max(counts.sum());
                }
                Content::Object(groups)
            }
        };
        Self {
            content,
            variant_count,
        }
    }

    /// Builds the variant at `index`, or the last one if there are fewer.
    fn build_variant(&self, index: usize) -> Value {
        match &self.content {
            Content::Scalar(value) => (*value).clone(),
            Content::Array(items) => items.iter().map(|item| item.build_variant(index)).collect(),
            Content::Object(groups) => groups
                .iter()
                .map(|(key, occurrences)| (*key, build_member_variant(occurrences, index)))
                .collect(),
        }
    }
}

/// Builds the variant at `index` among those of all `occurrences` of one key.
fn build_member_variant(occurrences: &[GroupedValue], mut index: usize) -> Value {
    let (last, earlier) = occurrences.split_last().expect("a key has a value");
    for occurrence in earlier {
        if index < occurrence.variant_count {
            return occurrence.build_variant(index);
        }
        index -= occurrence.variant_count;
    }
    last.build_variant(index)
}

#[cfg(test)]
mod tests {
    use jsonschema::json::JsonText;

    use super::*;

    #[test]
    fn repeated_key_is_detected_among_escapes() {
        for (json, expected) in [
            (r#"{"a": "\"\"", "b": ["\\", "\\\"", {"a": 1}]}"#, false),
            (r#""\\\\""#, false),
            (r#"{"a": "\\", "b": "\\", "a": 1}"#, true),
            (r#"[{"a\"": 1, "a\u0022": 2}]"#, true),
        ] {
            let document = JsonText::parse(json.as_bytes()).unwrap();
            assert_eq!(has_repeated_key(json, &document), expected, "{json}");
        }
    }

    #[test]
    fn variants_include_each_nested_value() {
        let json = r#"{"a": [{"b": 1, "b": 2}], "c": 3, "a": 4, "c": 5}"#;

        let variants = list_variants(&serde_json::from_str(json).unwrap()).unwrap();

        let expected = [
            r#"{"a":[{"b":1}],"c":3}"#,
            r#"{"a":[{"b":2}],"c":5}"#,
            r#"{"a":4,"c":5}"#,
        ];
        assert_eq!(variants, expected);
    }
}
