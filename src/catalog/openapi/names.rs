//! Names schemas. Generators use the name of a component as the name of its type.

use std::collections::HashMap;

/// Makes names unique.
#[derive(Default)]
pub struct NameAllocator {
    /// The number of times that each name was requested.
    request_counts: HashMap<String, usize>,
}

impl NameAllocator {
    /// Returns `name`, with a suffix if it is already in use.
    pub fn allocate(&mut self, name: String) -> String {
        // Generators derive file names from type names, and some file systems ignore case.
        let request_count = self.request_counts.entry(name.to_lowercase()).or_default();
        *request_count += 1;
        match *request_count {
            1 => name,
            count => self.allocate(format!("{name}Alt{count}")),
        }
    }
}

/// Converts `text` to an identifier that starts with a letter: `order.paid` becomes `OrderPaid`.
pub fn format_identifier(text: &str) -> String {
    let identifier = join_words(text);
    if identifier.starts_with(|character: char| character.is_ascii_alphabetic()) {
        identifier
    } else {
        format!("Type{identifier}")
    }
}

/// Returns the identifier of one version, such as `OrderPaidV1` or `OrderPaidV2027_01_31`.
pub fn format_version_identifier(name: &str, version: &str) -> String {
    format!("{}V{}", format_identifier(name), join_words(version))
}

/// Joins the words of `text` in Pascal case, with an underscore between two numbers.
fn join_words(text: &str) -> String {
    let is_digit = |character: char| character.is_ascii_digit();
    let mut joined = String::new();
    for word in text.split(|character: char| !character.is_ascii_alphanumeric()) {
        let Some((first_letter, remainder)) = word.split_at_checked(1) else {
            continue;
        };
        if joined.ends_with(is_digit) && word.starts_with(is_digit) {
            joined.push('_');
        }
        joined.push_str(&first_letter.to_ascii_uppercase());
        joined.push_str(remainder);
    }
    joined
}
