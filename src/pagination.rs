//! Keyset pagination of lists, newest first.
//!
//! A cursor is the encrypted key of a page's last row. It reveals nothing about other workspaces'
//! volume, and a cursor that is corrupt or belongs to another list fails to decrypt.

use std::fmt::Display;

use base64::prelude::*;

use crate::crypto::Cipher;
use crate::error::{Error, Result};

pub const DEFAULT_LIMIT: i32 = 20;
pub const MAX_LIMIT: i32 = 100;

/// The pagination arguments of a list, as the client sent them.
pub struct PageRequest {
    pub limit: Option<i32>,
    /// The cursor of the previous page.
    pub iterator: Option<String>,
}

/// One page of a list.
#[derive(Clone)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The cursor for the next page, or `None` on the last page.
    pub iterator: Option<String>,
}

/// A validated [`PageRequest`]: the rows to fetch.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PageRange {
    /// The exclusive upper bound on row keys.
    pub before_key: i64,
    page_size: usize,
    /// Identifies the list. It is the associated data of the list's cursors.
    list_id: String,
}

impl PageRequest {
    /// Validates the limit and decrypts the cursor.
    ///
    /// `item_name` names the rows in error messages. Together with `owner` it identifies the list,
    /// so changing either invalidates the cursors that clients hold.
    pub fn into_range(
        self,
        cipher: &Cipher,
        item_name: &str,
        owner: impl Display,
    ) -> Result<PageRange> {
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Error::invalid_input_with_detail(
                "limit",
                format!("{item_name} limit must be between 1 and {MAX_LIMIT}"),
                format!("limit is {limit}"),
            ));
        }

        let list_id = format!("{item_name}/{owner}");
        let before_key = match self.iterator {
            None => i64::MAX,
            Some(cursor) => decode_cursor(cipher, &cursor, &list_id).ok_or_else(|| {
                Error::invalid_input(
                    "iterator",
                    "iterator is invalid or belongs to another list. \
                     Pass it exactly as it was returned, or omit it",
                )
            })?,
        };
        Ok(PageRange {
            before_key,
            page_size: limit as usize,
            list_id,
        })
    }
}

impl PageRange {
    /// Returns the SQL `LIMIT`: one more than the page size, to detect whether a next page exists.
    pub fn fetch_limit(&self) -> i64 {
        self.page_size as i64 + 1
    }

    /// Builds the page from the fetched rows, which are in descending order of `get_key`.
    pub fn build_page<T>(
        &self,
        cipher: &Cipher,
        mut items: Vec<T>,
        get_key: impl Fn(&T) -> i64,
    ) -> Page<T> {
        let mut iterator = None;
        if items.len() > self.page_size {
            items.truncate(self.page_size);
            let last_key = get_key(&items[self.page_size - 1]);
            iterator = Some(encode_cursor(cipher, last_key, &self.list_id));
        }
        Page { items, iterator }
    }
}

impl<T> Page<T> {
    /// Converts the items and drops those that convert to `None`. The cursor is unchanged.
    pub fn filter_map<U>(self, convert: impl FnMut(T) -> Option<U>) -> Page<U> {
        Page {
            items: self.items.into_iter().filter_map(convert).collect(),
            iterator: self.iterator,
        }
    }
}

impl<T> Default for Page<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            iterator: None,
        }
    }
}

fn encode_cursor(cipher: &Cipher, key: i64, list_id: &str) -> String {
    let ciphertext = cipher.encrypt_deterministic(&key.to_be_bytes(), list_id.as_bytes());
    BASE64_URL_SAFE_NO_PAD.encode(ciphertext)
}

fn decode_cursor(cipher: &Cipher, cursor: &str, list_id: &str) -> Option<i64> {
    let ciphertext = BASE64_URL_SAFE_NO_PAD.decode(cursor).ok()?;
    let key_bytes = cipher.decrypt_deterministic(&ciphertext, list_id.as_bytes())?;
    Some(i64::from_be_bytes(key_bytes.try_into().ok()?))
}
