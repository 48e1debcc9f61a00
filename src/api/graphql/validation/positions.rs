//! Converts the byte offsets of a query's fields and arguments to lines and columns.
//!
//! apollo-compiler's conversion scans a line for each lookup, which is quadratic for a long line.

use apollo_compiler::ExecutableDocument;
use apollo_compiler::executable::{Selection, SelectionSet};
use apollo_compiler::parser::SourceSpan;
use async_graphql::Pos;

/// The position of each response key and argument value of a query, sorted by byte offset.
pub struct PositionTable(Vec<(usize, Pos)>);

impl PositionTable {
    /// Builds the table in one pass over `query`, which is the source text of `document`.
    pub fn new(query: &str, document: &ExecutableDocument) -> Self {
        let mut offsets = Vec::new();
        for operation in document.operations.iter() {
            collect_offsets(&operation.selection_set, &mut offsets);
        }
        for fragment in document.fragments.values() {
            collect_offsets(&fragment.selection_set, &mut offsets);
        }
        offsets.sort_unstable();

        let mut entries = Vec::with_capacity(offsets.len());
        let mut position = Pos { line: 1, column: 1 };
        let mut previous_offset = 0;
        for offset in offsets {
            advance_position(&mut position, &query[previous_offset..offset]);
            entries.push((offset, position));
            previous_offset = offset;
        }
        Self(entries)
    }

    /// Returns the position at which `span` starts.
    pub fn get_position(&self, span: Option<SourceSpan>) -> Pos {
        let Some(span) = span else {
            return Pos::default();
        };
        match self.0.binary_search_by_key(&span.offset(), |entry| entry.0) {
            Ok(index) => self.0[index].1,
            Err(_) => Pos::default(),
        }
    }
}

fn collect_offsets(selection_set: &SelectionSet, offsets: &mut Vec<usize>) {
    for selection in &selection_set.selections {
        match selection {
            Selection::Field(field) => {
                offsets.extend(field.response_key().location().map(|span| span.offset()));
                for argument in &field.arguments {
                    offsets.extend(argument.value.location().map(|span| span.offset()));
                }
                collect_offsets(&field.selection_set, offsets);
            }
            Selection::InlineFragment(fragment) => {
                collect_offsets(&fragment.selection_set, offsets);
            }
            Selection::FragmentSpread(_) => {}
        }
    }
}

/// Moves `position` past `text`. A line ends with LF, CR or CRLF.
fn advance_position(position: &mut Pos, text: &str) {
    let mut follows_carriage_return = false;
    for character in text.chars() {
        match character {
            '\n' if follows_carriage_return => {}
            '\n' | '\r' => {
                position.line += 1;
                position.column = 1;
            }
            _ => position.column += 1,
        }
        follows_carriage_return = character == '\r';
    }
}
