//! Checks the syntax of a regular expression, and rewrites in standard ECMA-262 syntax the forms
//! that come from JavaScript without the `u` flag, from Python and from Rust.

use std::borrow::Cow;

use jsonschema::Validator;
use serde_json::{Value, json};

const PYTHON_GROUP_OPENING: &str = "(?P<";

/// Matches strings against one pattern, in the regex dialect of payload validation.
pub struct PatternMatcher(Validator);

impl PatternMatcher {
    /// Compiles `pattern`, or returns `None` if it is invalid.
    pub fn compile(pattern: &str) -> Option<Self> {
        let validator = jsonschema::draft7::new(&json!({ "pattern": pattern }));
        validator.ok().map(Self)
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.0.is_valid(&Value::from(text))
    }
}

/// Returns `pattern` in a syntax that the validator accepts, or else the reason why it is invalid.
///
/// A pattern that the validator accepts is returned unchanged.
pub fn normalize_pattern(pattern: &str) -> Result<Cow<'_, str>, String> {
    if is_supported(pattern) {
        return Ok(Cow::Borrowed(pattern));
    }
    let rewritten = scope_leading_flags(rewrite_tokens(pattern));
    if is_supported(&rewritten) {
        return Ok(Cow::Owned(rewritten));
    }
    let default_cause = || "it has an escape or a group that ECMA-262 does not define".to_owned();
    Err(describe_engine_error(&rewritten).unwrap_or_else(default_cause))
}

/// Returns why the regex engine cannot compile `pattern`, or `None` if it can.
pub fn describe_engine_error(pattern: &str) -> Option<String> {
    let translated = jsonschema_regex::to_rust_regex(pattern).unwrap_or(Cow::Borrowed(pattern));
    let error = fancy_regex::Regex::new(&translated).err()?;
    Some(error.to_string())
}

fn is_supported(pattern: &str) -> bool {
    jsonschema_regex::is_valid_ecma_regex(pattern)
}

/// Rewrites `\A`, `\z`, `\Z` and `(?P<`, and escapes the characters that are literals only without
/// the `u` flag: a hyphen next to a class escape, as in `[\w-.]`, and an unpaired brace or bracket.
fn rewrite_tokens(pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut rest = pattern;
    let mut previous_token = "";
    let mut is_in_class = false;
    while !rest.is_empty() {
        let (token, remainder) = rest.split_at(measure_token(rest, is_in_class));
        let is_next_to_class_escape =
            starts_with_class_escape(previous_token) || starts_with_class_escape(remainder);
        rewritten.push_str(match (token, is_in_class) {
            ("-", true) if is_next_to_class_escape => r"\-",
            ("]", false) => r"\]",
            ("{", false) => r"\{",
            ("}", false) => r"\}",
            (r"\A", false) => "^",
            (r"\z" | r"\Z", false) => "$",
            (PYTHON_GROUP_OPENING, false) => "(?<",
            // A backslash before a non-ASCII character has no effect.
            _ if !token.is_ascii() => token.trim_start_matches('\\'),
            _ => token,
        });
        if token == "[" || token == "]" {
            is_in_class = token == "[";
        }
        previous_token = token;
        rest = remainder;
    }
    rewritten
}

/// Rewrites flags at the start of `pattern`, as in `(?i)a`, as a group with modifiers: `(?i:a)`.
fn scope_leading_flags(pattern: String) -> String {
    if let Some(rest) = pattern.strip_prefix("(?")
        && let Some((flags, body)) = rest.split_once(')')
        && !flags.is_empty()
        && flags.chars().all(|flag| "ims".contains(flag))
    {
        return format!("(?{flags}:{body})");
    }
    pattern
}

/// Returns the length in bytes of the escape, counted quantifier or character that starts `text`.
fn measure_token(text: &str, is_in_class: bool) -> usize {
    if !is_in_class && text.starts_with(PYTHON_GROUP_OPENING) {
        return PYTHON_GROUP_OPENING.len();
    }
    let measure_braces = |prefix_length: usize, is_content: fn(&u8) -> bool| {
        let content = &text.as_bytes()[prefix_length..];
        let length = content.iter().take_while(|byte| is_content(byte)).count();
        (content.get(length) == Some(&b'}')).then_some(prefix_length + length + 1)
    };
    let braces_length = match text.as_bytes() {
        [b'\\', b'p' | b'P' | b'u', b'{', ..] => measure_braces(3, |byte| {
            byte.is_ascii_alphanumeric() || b"_=".contains(byte)
        }),
        // `{,n}` is a quantifier in Python and a literal in JavaScript, so it stays invalid.
        [b'{', b'0'..=b'9' | b',', ..] if !is_in_class => {
            measure_braces(1, |byte| byte.is_ascii_digit() || *byte == b',')
        }
        _ => None,
    };
    let character_count = if text.starts_with('\\') { 2 } else { 1 };
    braces_length.unwrap_or_else(|| text.chars().take(character_count).map(char::len_utf8).sum())
}

fn starts_with_class_escape(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'\\', b'd' | b'D' | b's' | b'S' | b'w' | b'W', ..]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewritten_pattern_keeps_its_meaning() {
        for (pattern, matching, other) in [
            (r"^[\w-.]+$", "a-b.c", "a,b"),
            (r"^[+-\d]{2,3}$", "+-1", "+,1"),
            (r"^[\s-\d\p{Lu}]$", "-", "a"),
            (r"^{{\w+}}$", "{{a}}", "a"),
            (r"^{[a-c]{2}]$", "{ab]", "{a-]"),
            (r"^(?!-)[\w-.]\é$", "aé", "-é"),
            (r"\A(?P<id>a+)\Z", "aa", "Aa"),
            (r"(?i)^a$|^b\z", "B", "Bz"),
        ] {
            let matcher = PatternMatcher::compile(&normalize_pattern(pattern).unwrap()).unwrap();
            assert!(matcher.is_match(matching), "{pattern}");
            assert!(!matcher.is_match(other), "{pattern}");
        }
    }

    #[test]
    fn supported_pattern_is_unchanged() {
        for pattern in [r"^[\w-]+\_$", r"^(?=a)\p{L}{1,2}$"] {
            assert_eq!(normalize_pattern(pattern).unwrap(), pattern);
        }
    }
}
