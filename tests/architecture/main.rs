//! Checks the rules of `docs/architecture.md` against the source text.

mod imports;
mod source;
mod tables;
