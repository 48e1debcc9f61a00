//! Compares two GraphQL schemas for `hookyard schema check`.
//!
//! Order, formatting and descriptions are ignored. A difference is breaking if it can break a
//! client that was written for the old schema.

mod declarations;
mod differences;
mod signature;
#[cfg(test)]
mod tests;

pub use self::declarations::Declarations;
