//! Validates text fields that clients supply. `field` is always the name that the API uses.

use crate::error::{Error, Result};

const MAX_LABEL_CHARS: usize = 255;
const MAX_WORKSPACE_ID_CHARS: usize = 64;

/// Validates free text, which may be empty. NUL is rejected because Postgres cannot store it.
pub fn validate_text(field: &'static str, text: &str, max_chars: usize) -> Result<()> {
    if text.contains('\0') {
        let message = format!("{field} must not contain a NUL character");
        return Err(Error::invalid_input(field, message));
    }
    if text.chars().count() > max_chars {
        let message = format!("{field} must be at most {max_chars} characters long");
        return Err(Error::invalid_input(field, message));
    }
    Ok(())
}

/// Validates a name or key: one line of text that is not blank.
pub fn validate_label(field: &'static str, label: &str) -> Result<()> {
    validate_text(field, label, MAX_LABEL_CHARS)?;
    if label.trim().is_empty() {
        let message = format!("{field} must not be blank");
        return Err(Error::invalid_input(field, message));
    }
    if label.contains(char::is_control) {
        let message = format!("{field} must not contain control characters");
        return Err(Error::invalid_input(field, message));
    }
    Ok(())
}

/// Validates a list of at most `max_count` labels.
pub fn validate_labels(field: &'static str, labels: &[String], max_count: usize) -> Result<()> {
    if labels.len() > max_count {
        let message = format!("{field} must have at most {max_count} entries");
        return Err(Error::invalid_input(field, message));
    }
    for label in labels {
        validate_label(field, label)?;
    }
    Ok(())
}

/// Validates an identifier that is safe in a header, a URL path and a file name.
pub fn validate_identifier(field: &'static str, identifier: &str, max_chars: usize) -> Result<()> {
    let has_valid_length = (1..=max_chars).contains(&identifier.len());
    let has_valid_characters = identifier
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    if has_valid_length && has_valid_characters {
        return Ok(());
    }
    let message = format!("{field} must be 1 to {max_chars} of the characters A-Z a-z 0-9 _ . -");
    Err(Error::invalid_input(field, message))
}

/// Validates the public id of a workspace.
pub fn validate_workspace_id(id: &str) -> Result<()> {
    if id == crate::ids::OPERATOR_WORKSPACE_ID {
        return Ok(());
    }
    validate_identifier("id", id, MAX_WORKSPACE_ID_CHARS)
}

/// Returns whether a workspace could have this id. Check it before a lookup, because Postgres
/// rejects a query parameter that contains NUL.
pub fn is_valid_workspace_id(id: &str) -> bool {
    validate_workspace_id(id).is_ok()
}
