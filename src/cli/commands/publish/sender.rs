//! Sends batches to `POST /events`, and determines the line to resume from after a failure.

use std::slice;

use anyhow::Result;
use indicatif::{HumanCount, ProgressBar};
use reqwest::StatusCode;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::error::{PublishError, PublishFailure, RequestError};
use super::fields::describe_invalid_field;
use super::reader::{BatchResult, EventLine};
use crate::cli::client::{Client, JsonResponse};
use crate::server::listen_for_shutdown;

/// The numbers of events that the server has acknowledged.
#[derive(Clone, Copy, Default)]
pub struct EventCounts {
    pub stored: u64,
    pub duplicates: u64,
}

/// Sends one batch at a time, so that events are stored in input order.
pub struct BatchSender<'a> {
    client: &'a Client,
    progress: &'a ProgressBar,
    pub counts: EventCounts,
}

impl<'a> BatchSender<'a> {
    pub fn new(client: &'a Client, progress: &'a ProgressBar) -> Self {
        Self {
            client,
            progress,
            counts: EventCounts::default(),
        }
    }

    /// Sends `batches`, which start at `first_line`, until they end or one fails.
    ///
    /// SIGINT and SIGTERM take effect between batches, so that the line to resume from is known.
    pub async fn send_batches(
        &mut self,
        mut batches: mpsc::Receiver<BatchResult>,
        first_line: u64,
    ) -> Result<(), PublishFailure> {
        let mut resume_line = first_line;
        let shutdown = spawn_signal_listener(self.progress.clone()).map_err(|source| {
            let error = PublishError::SignalHandler(source);
            PublishFailure { resume_line, error }
        })?;

        while let Some(received) = shutdown.run_until_cancelled(batches.recv()).await {
            let Some(batch) = received.transpose()? else {
                return Ok(());
            };
            self.send_batch(&batch).await?;
            if let Some(last_line) = batch.last() {
                resume_line = last_line.number + 1;
            }
            let event_count = HumanCount(self.counts.stored + self.counts.duplicates);
            self.progress.set_message(format!("{event_count} events"));
        }
        let error = PublishError::Interrupted;
        Err(PublishFailure { resume_line, error })
    }

    /// Stores `lines`, up to the first one that the server rejects.
    ///
    /// A request is atomic, so after a rejection the preceding lines are sent again.
    async fn send_batch(&mut self, mut lines: &[EventLine]) -> Result<(), PublishFailure> {
        let mut line_count = lines.len();
        while !lines.is_empty() {
            let request_lines = &lines[..line_count];
            let stored_count = match self.post_events(request_lines).await {
                Ok(()) => line_count,
                Err(RequestError::Executor { index: Some(0), .. }) => {
                    self.resend_rejected_line(&lines[0]).await?;
                    1
                }
                Err(RequestError::Executor {
                    index: Some(index), ..
                }) if index < line_count => {
                    line_count = index;
                    continue;
                }
                Err(error) => return Err(build_request_failure(request_lines, error)),
            };
            lines = &lines[stored_count..];
            line_count = lines.len();
        }
        Ok(())
    }

    /// Posts `line` without an array, so that the server's message does not refer to a batch.
    ///
    /// It succeeds if the cause of the rejection has been fixed since the previous request.
    async fn resend_rejected_line(&mut self, line: &EventLine) -> Result<(), PublishFailure> {
        let error = match self.client.post_json("events", line.json.clone()).await {
            Ok(response) if response.status.is_success() && response.body["id"].is_string() => {
                self.count_receipt(&response.body);
                return Ok(());
            }
            Ok(response) => parse_error_response(&response),
            Err(error) => error.into(),
        };
        match error {
            RequestError::Executor {
                status, message, ..
            } if status.is_client_error() => Err(build_rejection_failure(line, status, message)),
            _ => Err(build_request_failure(slice::from_ref(line), error)),
        }
    }

    /// Posts `lines` as one JSON array, and adds the receipts to the counts.
    async fn post_events(&mut self, lines: &[EventLine]) -> Result<(), RequestError> {
        let events: Vec<&str> = lines.iter().map(|line| line.json.as_str()).collect();
        let body = format!("[{}]", events.join(","));
        let response = self.client.post_json("events", body).await?;

        let receipts = match response.body.as_array() {
            Some(receipts) if response.status.is_success() && receipts.len() == lines.len() => {
                receipts
            }
            _ => return Err(parse_error_response(&response)),
        };
        for receipt in receipts {
            self.count_receipt(receipt);
        }
        Ok(())
    }

    fn count_receipt(&mut self, receipt: &Value) {
        if receipt["duplicate"] == true {
            self.counts.duplicates += 1;
        } else {
            self.counts.stored += 1;
        }
    }
}

/// Returns a token that is cancelled on SIGINT or SIGTERM.
fn spawn_signal_listener(progress: ProgressBar) -> Result<CancellationToken> {
    let signal = listen_for_shutdown()?;
    let shutdown = CancellationToken::new();
    let task_shutdown = shutdown.clone();
    tokio::spawn(async move {
        signal.await;
        progress.suspend(|| eprintln!("Stopping after the response to the current batch."));
        task_shutdown.cancel();
    });
    Ok(shutdown)
}

fn parse_error_response(response: &JsonResponse) -> RequestError {
    let Some(message) = response.body["message"].as_str() else {
        return RequestError::UnexpectedResponse(response.status);
    };
    RequestError::Executor {
        status: response.status,
        message: message.to_owned(),
        index: response.body["index"].as_u64().map(|index| index as usize),
    }
}

/// Builds the failure for the server's rejection of `line`.
fn build_rejection_failure(
    line: &EventLine,
    status: StatusCode,
    message: String,
) -> PublishFailure {
    let message = match status {
        StatusCode::BAD_REQUEST => describe_invalid_field(&line.json).unwrap_or(message),
        _ => message,
    };
    PublishFailure {
        resume_line: line.number,
        error: PublishError::EventRejected {
            line: line.number,
            message,
        },
    }
}

/// Builds the failure for an error that applies to all of `lines`, which must not be empty.
fn build_request_failure(lines: &[EventLine], source: RequestError) -> PublishFailure {
    let first_line = lines[0].number;
    let last_line = lines[lines.len() - 1].number;
    let error = if source.is_possibly_stored() {
        PublishError::PossiblyStored {
            first_line,
            last_line,
            source,
        }
    } else {
        PublishError::NotStored(source)
    };
    PublishFailure {
        resume_line: first_line,
        error,
    }
}
