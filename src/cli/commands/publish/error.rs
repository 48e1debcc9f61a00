//! The errors that stop `hookyard publish`.

use std::io;

use reqwest::StatusCode;

use super::syntax::SyntaxMistake;
use crate::cli::client::TransportError;

/// An error, and the line to resume from. Every event before `resume_line` is stored.
pub struct PublishFailure {
    pub resume_line: u64,
    pub error: PublishError,
}

/// Why publishing stopped before the end of the input.
#[derive(Debug, thiserror::Error)]
pub enum PublishError {
    #[error("cannot read line {line}")]
    Read { line: u64, source: io::Error },

    #[error("line {line} exceeds the limit of {max_bytes} bytes. Put each event on its own line")]
    LineTooLong { line: u64, max_bytes: usize },

    #[error("line {line} is not valid UTF-8. Save the file as UTF-8")]
    InvalidUtf8 { line: u64 },

    #[error(
        "line {line} starts a JSON array. \
         Put each event on its own line, for example with `jq -c '.[]'`"
    )]
    Array { line: u64 },

    #[error("line {line} is not a JSON object. Each line must be one event")]
    NotAnObject { line: u64 },

    #[error("line {line} is not valid JSON at column {column}: {mistake}")]
    Syntax {
        line: u64,
        column: usize,
        mistake: SyntaxMistake,
    },

    /// A syntax error that is not a [`SyntaxMistake`].
    #[error("line {line} is not valid JSON")]
    InvalidJson {
        line: u64,
        source: serde_json::Error,
    },

    /// The server rejected one event.
    #[error("line {line} was rejected: {message}")]
    EventRejected { line: u64, message: String },

    /// The request for a batch failed, and stored nothing.
    #[error(transparent)]
    NotStored(RequestError),

    /// The request for a batch failed, possibly after the server had stored it.
    #[error(
        "lines {first_line} to {last_line} may have been stored, \
         so resuming may duplicate those without an idempotencyKey"
    )]
    PossiblyStored {
        first_line: u64,
        last_line: u64,
        source: RequestError,
    },

    #[error("cannot install the signal handlers")]
    SignalHandler(#[source] anyhow::Error),

    #[error("interrupted")]
    Interrupted,
}

/// Why the request for a batch failed.
#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error(transparent)]
    Transport(#[from] TransportError),

    /// An error response from the API. `index` identifies the invalid event in the batch.
    #[error("{message}")]
    Executor {
        status: StatusCode,
        message: String,
        index: Option<usize>,
    },

    /// A response that is neither a list of receipts nor an API error, such as one from a proxy.
    #[error("the server responded with {0}")]
    UnexpectedResponse(StatusCode),
}

impl RequestError {
    /// Returns whether the server may have stored the batch despite this error.
    pub fn is_possibly_stored(&self) -> bool {
        match self {
            Self::Transport(error) => !error.is_connect(),
            Self::Executor { status, .. } | Self::UnexpectedResponse(status) => {
                !status.is_client_error()
            }
        }
    }
}
