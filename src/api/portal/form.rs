//! The values of a form or query string, and its validation error.
//!
//! Fields have the same names as in the API, so a service's error identifies its form field.

use std::str::FromStr;

use url::form_urlencoded;

use super::formatting::replace_api_names;
use crate::error::{Error, Result};
use crate::pagination::PageRequest;

/// The query parameter that contains the pagination cursor.
const CURSOR_FIELD: &str = "after";
/// The hidden field that contains an edit form's initial values.
const INITIAL_VALUES_FIELD: &str = "copy";

#[derive(Clone, Default)]
pub struct Form {
    /// Whether the values came from the body of a POST request.
    pub is_submitted: bool,
    pub error: Option<FormError>,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    name: String,
    value: String,
}

#[derive(Clone)]
pub struct FormError {
    /// Empty if the error concerns no single field. The form may not contain this field.
    pub field: &'static str,
    pub message: String,
}

impl Form {
    pub fn from_query(query: &str) -> Self {
        Self {
            is_submitted: false,
            ..Self::from_body(query.as_bytes())
        }
    }

    pub fn from_body(body: &[u8]) -> Self {
        let entries = form_urlencoded::parse(body).map(|(name, value)| Entry {
            name: name.into_owned(),
            // Browsers submit each line break in a text area as CRLF.
            value: value.replace("\r\n", "\n"),
        });
        Self {
            is_submitted: true,
            error: None,
            entries: entries.collect(),
        }
    }

    /// Returns the first value of a field, or an empty string if it is missing.
    pub fn get(&self, name: &str) -> &str {
        let entry = self.entries.iter().find(|entry| entry.name == name);
        entry.map_or("", |entry| &entry.value)
    }

    pub fn get_all(&self, name: &str) -> Vec<String> {
        self.entries
            .iter()
            .filter(|entry| entry.name == name)
            .map(|entry| entry.value.clone())
            .collect()
    }

    /// Returns the trimmed value of a field, or `None` if it is blank.
    pub fn get_non_blank(&self, name: &str) -> Option<String> {
        let value = self.get(name).trim();
        (!value.is_empty()).then(|| value.to_owned())
    }

    /// Returns the trimmed, non-blank lines of a field.
    pub fn get_lines(&self, name: &str) -> Vec<String> {
        self.get(name)
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }

    /// Parses a field as an integer. Returns `None` if it is blank.
    pub fn parse_integer<N: FromStr>(&self, name: &'static str) -> Result<Option<N>> {
        let Some(text) = self.get_non_blank(name) else {
            return Ok(None);
        };
        let integer = text.parse().map_err(|_| {
            Error::invalid_input(
                name,
                format!("{name} must be a whole number, using only digits"),
            )
        })?;
        Ok(Some(integer))
    }

    /// Returns whether the first value of a field is `value`. A missing field counts as empty.
    pub fn is_selected(&self, name: &str, value: &str) -> bool {
        self.get(name) == value
    }

    /// Returns whether any value of a field is `value`.
    pub fn contains(&self, name: &str, value: &str) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.name == name && entry.value == value)
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.set_all(name, [value]);
    }

    /// Replaces all values of a field. `values` can be an `Option`.
    pub fn set_all(&mut self, name: &str, values: impl IntoIterator<Item: ToString>) {
        self.entries.retain(|entry| entry.name != name);
        for value in values {
            self.entries.push(Entry {
                name: name.to_owned(),
                value: value.to_string(),
            });
        }
    }

    /// Copies the current values to a hidden field. A submission can then update only the fields
    /// that the user edited, which preserves concurrent changes to the others.
    pub fn save_initial_values(&mut self) {
        let encoded_values = self.build_query_with(INITIAL_VALUES_FIELD, "");
        self.set(INITIAL_VALUES_FIELD, encoded_values);
    }

    /// Returns the values that [`Self::save_initial_values`] saved.
    pub fn get_initial_values(&self) -> Self {
        Self::from_query(self.get(INITIAL_VALUES_FIELD))
    }

    /// Logs `error`, and stores it to be shown with the submitted values.
    pub fn set_error(&mut self, error: &Error) {
        error.log("submitting a portal form");
        let field = match error {
            Error::InvalidInput { field, .. } => field,
            _ => "",
        };
        let message = match error {
            Error::Unauthorized { required } => format!("This requires {required}"),
            _ => replace_api_names(&error.to_string()),
        };
        self.error = Some(FormError { field, message });
    }

    pub fn get_field_error(&self, name: &str) -> Option<&str> {
        let error = self.error.as_ref()?;
        (error.field == name).then_some(error.message.as_str())
    }

    pub fn to_page_request(&self) -> PageRequest {
        PageRequest {
            limit: None,
            iterator: self.get_non_blank(CURSOR_FIELD),
        }
    }

    pub fn is_first_page(&self) -> bool {
        self.get_non_blank(CURSOR_FIELD).is_none()
    }

    /// Encodes the values as a query string, with `name` set to `value`. Empty values are omitted.
    pub fn build_query_with(&self, name: &str, value: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for entry in &self.entries {
            if entry.name != name && !entry.value.is_empty() {
                query.append_pair(&entry.name, &entry.value);
            }
        }
        if !value.is_empty() {
            query.append_pair(name, value);
        }
        query.finish()
    }
}

/// Returns `new` if it differs from `old`, as a field of a patch.
pub fn keep_if_changed<T: PartialEq>(new: T, old: &T) -> Option<T> {
    (new != *old).then_some(new)
}
