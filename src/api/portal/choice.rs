//! The fixed options of a select element, radio group or tab list.

/// One option, and the Rust value that it stands for.
#[derive(Clone, Copy)]
pub struct Choice<T> {
    /// The value in the form or query string.
    pub value: &'static str,
    pub label: &'static str,
    pub data: T,
}

impl<T> Choice<T> {
    pub const fn new(value: &'static str, label: &'static str, data: T) -> Self {
        Self { value, label, data }
    }
}

/// Finds the choice that a submitted `value` selects.
pub fn find_choice<T: Copy>(choices: &[Choice<T>], value: &str) -> Option<Choice<T>> {
    choices.iter().find(|choice| choice.value == value).copied()
}
