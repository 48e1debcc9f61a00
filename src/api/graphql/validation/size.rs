//! Limits the size that a query has after its fragments are expanded.
//!
//! Unauthenticated clients can send queries, so the traversal stops at the first exceeded limit.

use apollo_compiler::ExecutableDocument;
use apollo_compiler::executable::{Field, Selection, SelectionSet};

use crate::error::{Error, Result};

/// The limit on nested fields and fragments. The standard introspection query has depth 18.
pub const MAX_DEPTH: usize = 32;
const MAX_SELECTIONS: usize = 5000;
const MAX_ALIASES: usize = 100;
/// Aliases are limited in length because the path of every error below a field repeats its alias.
const MAX_ALIAS_CHARS: usize = 255;

/// Checks the total size of all operations. The document need not be valid.
pub fn check_document(document: &ExecutableDocument) -> Result<()> {
    let mut checker = SizeChecker {
        document,
        selection_count: 0,
        alias_count: 0,
    };
    for operation in document.operations.iter() {
        checker.visit_selection_set(&operation.selection_set, 1)?;
    }
    Ok(())
}

pub fn check_selection_count(selection_count: usize) -> Result<()> {
    if selection_count > MAX_SELECTIONS {
        return Err(Error::LimitExceeded(format!(
            "Query exceeds the limit of {MAX_SELECTIONS} selections after its fragments are \
             expanded"
        )));
    }
    Ok(())
}

struct SizeChecker<'a> {
    document: &'a ExecutableDocument,
    selection_count: usize,
    alias_count: usize,
}

impl SizeChecker<'_> {
    fn visit_selection_set(&mut self, selection_set: &SelectionSet, depth: usize) -> Result<()> {
        for selection in &selection_set.selections {
            self.visit_selection(selection, depth)?;
        }
        Ok(())
    }

    fn visit_selection(&mut self, selection: &Selection, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::LimitExceeded(format!(
                "Query exceeds the limit of {MAX_DEPTH} levels of nested fields and fragments. A \
                 fragment must not spread itself"
            )));
        }
        self.selection_count += 1;
        check_selection_count(self.selection_count)?;

        let children = match selection {
            Selection::Field(field) => {
                self.check_alias(field)?;
                &field.selection_set
            }
            Selection::InlineFragment(fragment) => &fragment.selection_set,
            Selection::FragmentSpread(spread) => {
                // Validation reports an undefined fragment later.
                let Some(fragment) = spread.fragment_def(self.document) else {
                    return Ok(());
                };
                &fragment.selection_set
            }
        };
        self.visit_selection_set(children, depth + 1)
    }

    fn check_alias(&mut self, field: &Field) -> Result<()> {
        let Some(alias) = &field.alias else {
            return Ok(());
        };
        if alias.len() > MAX_ALIAS_CHARS {
            let message = format!("Alias exceeds the limit of {MAX_ALIAS_CHARS} characters");
            return Err(Error::LimitExceeded(message));
        }
        self.alias_count += 1;
        if self.alias_count > MAX_ALIASES {
            let message = format!("Query exceeds the limit of {MAX_ALIASES} aliases");
            return Err(Error::LimitExceeded(message));
        }
        Ok(())
    }
}
