//! Reads JSON Lines, validates each line and groups the lines into batches.

use std::io::{self, BufRead, BufReader, Read};
use std::{mem, thread};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::error::{PublishError, PublishFailure};
use super::syntax::find_mistake;
use crate::events::{MAX_EVENT_VERSIONS, MAX_EVENTS_PER_REQUEST, MAX_PAYLOAD_BYTES};
use crate::text;

/// A batch is sent once its lines have this total size.
const TARGET_BATCH_BYTES: usize = 1024 * 1024;
const MAX_LINE_BYTES: usize = (MAX_EVENT_VERSIONS + 1) * MAX_PAYLOAD_BYTES;

/// A line that contains exactly one JSON object, so that lines can be joined into an array.
pub struct EventLine {
    pub number: u64,
    pub json: String,
}

/// A batch, or the failure that ends the input.
pub type BatchResult = Result<Vec<EventLine>, PublishFailure>;

/// The result of reading one line.
enum Line {
    Event(EventLine),
    /// A blank line, or one before `--from-line`.
    Skipped,
    EndOfInput,
}

/// Starts a thread that reads `input` from the line `first_line`, and returns its batches.
pub fn spawn_reader(
    input: impl Read + Send + 'static,
    first_line: u64,
) -> mpsc::Receiver<BatchResult> {
    let (channel, batches) = mpsc::channel(1);
    let reader = BatchReader {
        input: BufReader::with_capacity(TARGET_BATCH_BYTES, input),
        first_line,
        batch: Vec::new(),
        batch_bytes: 0,
        channel,
    };
    thread::spawn(move || reader.run());
    batches
}

/// Accumulates lines, and sends each complete batch to `channel`.
struct BatchReader<R> {
    input: BufReader<R>,
    first_line: u64,
    batch: Vec<EventLine>,
    batch_bytes: usize,
    channel: mpsc::Sender<BatchResult>,
}

impl<R: Read> BatchReader<R> {
    /// Reads to the end of the input, or to the first invalid line.
    fn run(mut self) {
        for line_number in 1.. {
            match self.read_line(line_number) {
                Ok(Line::Event(line)) => {
                    self.batch_bytes += line.json.len();
                    self.batch.push(line);
                }
                Ok(Line::Skipped) => {}
                Ok(Line::EndOfInput) => {
                    self.flush_batch();
                    return;
                }
                Err(error) => {
                    self.flush_batch();
                    let resume_line = line_number.max(self.first_line);
                    self.send(Err(PublishFailure { resume_line, error }));
                    return;
                }
            }
            if self.should_flush() {
                self.flush_batch();
            }
        }
    }

    /// Returns whether the batch is full, or the next read may block. The second condition
    /// publishes the events of a slow stream as they arrive.
    fn should_flush(&self) -> bool {
        self.batch.len() == MAX_EVENTS_PER_REQUEST
            || self.batch_bytes >= TARGET_BATCH_BYTES
            || !self.input.buffer().contains(&b'\n')
    }

    fn flush_batch(&mut self) {
        let batch = mem::take(&mut self.batch);
        self.batch_bytes = 0;
        if !batch.is_empty() {
            self.send(Ok(batch));
        }
    }

    fn send(&self, result: BatchResult) {
        // The channel is closed only when the command is about to exit.
        let _ = self.channel.blocking_send(result);
    }

    fn read_line(&mut self, line: u64) -> Result<Line, PublishError> {
        let wrap_error = |source| PublishError::Read { line, source };
        if line < self.first_line {
            return match self.input.skip_until(b'\n').map_err(wrap_error)? {
                0 => Ok(Line::EndOfInput),
                _ => Ok(Line::Skipped),
            };
        }

        let mut bytes = Vec::new();
        let mut limited_input = self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        match limited_input
            .read_until(b'\n', &mut bytes)
            .map_err(wrap_error)?
        {
            0 => Ok(Line::EndOfInput),
            1..=MAX_LINE_BYTES => parse_line(line, &bytes),
            _ => Err(PublishError::LineTooLong {
                line,
                max_bytes: MAX_LINE_BYTES,
            }),
        }
    }
}

fn parse_line(line: u64, bytes: &[u8]) -> Result<Line, PublishError> {
    // Leading whitespace is kept, so that columns in errors match the file.
    let Ok(json) = str::from_utf8(text::strip_bom(bytes).trim_ascii_end()) else {
        return Err(PublishError::InvalidUtf8 { line });
    };
    let first_byte = match json.trim_ascii_start().bytes().next() {
        None => return Ok(Line::Skipped),
        Some(b'[') => return Err(PublishError::Array { line }),
        Some(byte) => byte,
    };
    if let Err(error) = serde_json::from_str::<&RawValue>(json) {
        return Err(convert_syntax_error(line, json, error));
    }
    if first_byte != b'{' {
        return Err(PublishError::NotAnObject { line });
    }
    Ok(Line::Event(EventLine {
        number: line,
        json: json.to_owned(),
    }))
}

fn convert_syntax_error(line: u64, json: &str, error: serde_json::Error) -> PublishError {
    if let Some((mistake, column)) = find_mistake(json, &error) {
        return PublishError::Syntax {
            line,
            column,
            mistake,
        };
    }
    let source = locate_syntax_error(line, json).unwrap_or(error);
    PublishError::InvalidJson { line, source }
}

/// Parses the invalid `json` again after blank lines, so that the parser's error reports `line`
/// instead of line 1.
fn locate_syntax_error(line: u64, json: &str) -> Option<serde_json::Error> {
    let blank_lines = io::repeat(b'\n').take(line - 1);
    serde_json::from_reader::<_, IgnoredAny>(blank_lines.chain(json.as_bytes())).err()
}
