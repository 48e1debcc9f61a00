//! Names the common mistakes that make a line invalid JSON.
//!
//! The parser reports only the token that it expected, such as "expected value" for a comment.

use serde::de::IgnoredAny;

/// A recognized mistake. Its message includes the fix.
#[derive(Debug, thiserror::Error)]
pub enum SyntaxMistake {
    #[error("JSON does not allow comments. Remove the comment")]
    Comment,
    #[error("NaN and Infinity are not JSON numbers. Use null or a string")]
    NonFiniteNumber,
    #[error("JSON does not allow a trailing comma. Remove the comma")]
    TrailingComma,
    #[error("JSON does not allow single quotes. Use double quotes (\")")]
    SingleQuote,
    #[error("JSON does not allow typographic quotes. Use double quotes (\")")]
    TypographicQuote,
    #[error("a property name is not quoted. Put it in double quotes (\")")]
    UnquotedKey,
    #[error("the only JSON literals are true, false and null, in lowercase")]
    ForeignLiteral,
    #[error("JSON does not allow non-ASCII whitespace outside a string. Use a space")]
    NonAsciiWhitespace,
    #[error("the line contains a NUL byte, as UTF-16 text does. Save the file as UTF-8")]
    NulByte,
    #[error("lines are separated by CR only. Save the file with LF or CRLF line endings")]
    CarriageReturn,
    #[error("a second value follows the first. Put each event on its own line")]
    MultipleValues,
    #[error("the line ends inside a value. Put each event on one line, for example with `jq -c .`")]
    Incomplete,
    #[error("the line does not start with {{. Each line must be one JSON object")]
    NotAnObject,
}

/// Returns the mistake that caused `error` in the line `json`, and its 1-based character column.
pub fn find_mistake(json: &str, error: &serde_json::Error) -> Option<(SyntaxMistake, usize)> {
    let index = json.floor_char_boundary(error.column().saturating_sub(1));
    let (before, after) = json.split_at(index);
    let column = before.chars().count() + 1;

    if json.contains('\0') {
        return Some((SyntaxMistake::NulByte, column));
    }
    if error.is_eof() {
        return Some((SyntaxMistake::Incomplete, column));
    }
    if ends_inside_string(before) {
        return None;
    }

    // The parser can fail in the middle of a word that starts like a literal, such as `nan`.
    let word_start = before.trim_end_matches(is_word_character).len();
    let column = column - (index - word_start);
    let mistake = classify_punctuation(before, after).or_else(|| classify_word(json, word_start));
    Some((mistake?, column))
}

/// Classifies an error at the first character of `after`.
fn classify_punctuation(before: &str, after: &str) -> Option<SyntaxMistake> {
    let is_after_object = before.trim_end().ends_with('}');
    let is_after_value = is_after_object && serde_json::from_str::<IgnoredAny>(before).is_ok();
    let mistake = match after.chars().next()? {
        '#' => SyntaxMistake::Comment,
        '/' if after.starts_with("//") || after.starts_with("/*") => SyntaxMistake::Comment,
        '\'' => SyntaxMistake::SingleQuote,
        '“' | '”' | '„' | '‘' | '’' => SyntaxMistake::TypographicQuote,
        '}' | ']' if before.trim_end().ends_with(',') => SyntaxMistake::TrailingComma,
        ',' if is_after_value && after == "," => SyntaxMistake::TrailingComma,
        '{' if is_after_value && before.ends_with('\r') => SyntaxMistake::CarriageReturn,
        '{' | ',' if is_after_value => SyntaxMistake::MultipleValues,
        character if character.is_whitespace() && !character.is_ascii() => {
            SyntaxMistake::NonAsciiWhitespace
        }
        _ => return None,
    };
    Some(mistake)
}

/// Classifies an error in the word that starts at the byte `word_start` of `json`.
fn classify_word(json: &str, word_start: usize) -> Option<SyntaxMistake> {
    if !json.trim_start().starts_with('{') {
        return Some(SyntaxMistake::NotAnObject);
    }
    let (before, text) = json.split_at(word_start);
    let after = text.trim_start_matches(is_word_character);
    let word = &text[..text.len() - after.len()];

    let is_key = before.trim_end().ends_with(['{', ',']) && after.trim_start().starts_with(':');
    match word.to_ascii_lowercase().as_str() {
        "" => None,
        _ if is_key => Some(SyntaxMistake::UnquotedKey),
        "nan" | "inf" | "infinity" => Some(SyntaxMistake::NonFiniteNumber),
        // A valid literal is not the mistake, even if the error is next to it.
        _ if matches!(word, "true" | "false" | "null") => None,
        "true" | "false" | "null" | "none" | "nil" | "undefined" => {
            Some(SyntaxMistake::ForeignLiteral)
        }
        _ => None,
    }
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Returns whether the JSON text `prefix` ends between the quotes of a string.
fn ends_inside_string(prefix: &str) -> bool {
    let mut is_inside = false;
    let mut bytes = prefix.bytes();
    while let Some(byte) = bytes.next() {
        if byte == b'"' {
            is_inside = !is_inside;
        } else if byte == b'\\' {
            bytes.next();
        }
    }
    is_inside
}
