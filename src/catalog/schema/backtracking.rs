//! Matches the patterns that need a backtracking regex engine, within the budget of a validation.
//!
//! The validator's own `pattern` keyword cannot be interrupted, so it has only a limit on
//! backtracking steps. A limit that bounds the time of any match rejects long valid strings.

use std::borrow::Cow;

use fancy_regex::{Input, Match, Regex, RegexBuilder};
use jsonschema::json::{Json, Node};
use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value};

use super::SchemaIndex;
use super::budget::{abort_validation, charge_reads};
use super::budgeted_json::BudgetedJson;

/// The keyword that replaces `pattern` in the compiled schema. It is never stored.
pub const KEYWORD: &str = "x-hookyard-backtracking-pattern";
/// Ends a match that backtracks without reading the string, which the budget does not observe.
const MAX_BACKTRACKS: usize = 50_000_000;
/// One access can scan the whole string, so it is charged one more read for this many bytes.
const BYTES_PER_READ: usize = 1024;

/// Returns `schema` with [`KEYWORD`] instead of each `pattern` that backtracks.
pub fn substitute_keyword<'a>(schema: &'a Value, index: &SchemaIndex) -> Cow<'a, Value> {
    let mut result = Cow::Borrowed(schema);
    for subschema in index.subschemas() {
        if let Some(pattern) = subschema["pattern"].as_str()
            && may_backtrack(pattern)
            && compile_regex(pattern).is_some()
            && let Some(pointer) = index.get_pointer(subschema)
            && let Some(Value::Object(keywords)) = result.to_mut().pointer_mut(pointer)
        {
            keywords.shift_remove("pattern");
            keywords.insert(KEYWORD.to_owned(), pattern.into());
        }
    }
    result
}

/// Compiles one occurrence of [`KEYWORD`].
pub fn compile_keyword<'a>(
    _keywords: &'a Map<String, Value>,
    value: &'a Value,
    _location: Location,
) -> Result<Box<dyn for<'i> Keyword<'i, BudgetedJson>>, ValidationError<'a>> {
    if let Some(pattern) = value.as_str()
        && let Some(regex) = compile_regex(pattern)
    {
        let pattern = pattern.to_owned();
        return Ok(Box::new(BacktrackingPattern { pattern, regex }));
    }
    Err(ValidationError::custom(format!("{KEYWORD} is reserved")))
}

/// Returns whether `pattern` may have a lookaround, a backreference or a word boundary.
fn may_backtrack(pattern: &str) -> bool {
    let has_lookaround = ["(?=", "(?!", "(?<=", "(?<!"]
        .iter()
        .any(|opening| pattern.contains(opening));
    let mut byte_pairs = pattern.as_bytes().array_windows();
    has_lookaround
        || byte_pairs.any(|pair| matches!(pair, [b'\\', b'1'..=b'9' | b'k' | b'b' | b'B']))
}

fn compile_regex(pattern: &str) -> Option<Regex> {
    let translated = jsonschema_regex::to_rust_regex(pattern).ok()?;
    let mut builder = RegexBuilder::new(&translated);
    builder.backtrack_limit(MAX_BACKTRACKS).build().ok()
}

struct BacktrackingPattern {
    /// The pattern as its author wrote it.
    pattern: String,
    regex: Regex,
}

type PayloadNode<'a> = <BudgetedJson as Json>::Node<'a>;

impl<'i> Keyword<'i, BudgetedJson> for BacktrackingPattern {
    fn validate(&self, instance: PayloadNode<'i>) -> Result<(), ValidationError<'i>> {
        if self.is_valid(instance) {
            return Ok(());
        }
        let message = format!("value does not match \"{}\"", self.pattern);
        Err(ValidationError::custom(message))
    }

    fn is_valid(&self, instance: PayloadNode<'i>) -> bool {
        let Some(text) = instance.as_string() else {
            return true;
        };
        // An unfinished match is not a mismatch, which `not` would turn into a valid payload.
        let result = self.regex.is_match(&BudgetedText(&text));
        result.unwrap_or_else(|_| abort_validation())
    }
}

/// A string whose reads by the regex engine are charged to the budget.
struct BudgetedText<'a>(&'a str);

impl Input for BudgetedText<'_> {
    type Match<'t>
        = Match<'t>
    where
        Self: 't;

    fn len(&self) -> usize {
        charge_reads(1);
        self.0.len()
    }

    fn as_bytes(&self) -> &[u8] {
        charge_reads(1 + self.0.len() / BYTES_PER_READ);
        self.0.as_bytes()
    }

    fn is_char_boundary(&self, index: usize) -> bool {
        self.0.is_char_boundary(index)
    }

    fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    fn prev_codepoint_ix(&self, index: usize) -> usize {
        self.0.prev_codepoint_ix(index)
    }

    fn make_match(&self, start: usize, end: usize) -> Match<'_> {
        self.0.make_match(start, end)
    }

    fn advance_position(&self, index: usize) -> usize {
        self.0.advance_position(index)
    }
}
