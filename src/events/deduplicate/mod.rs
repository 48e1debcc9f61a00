//! Classifies each event of a batch as new, duplicate or rejected.
//!
//! Events with the same workspace and idempotency key have the same id, so it compares ids.

mod differences;
pub mod fingerprint;

use std::collections::HashMap;
use std::sync::Arc;

use self::differences::{KeyedEvent, compare_with_stored, compare_with_unstored};
use super::error::{FirstUse, IdempotencyConflict};
use super::validate::{Content, ValidatedEvent};
use super::{PublishError, Published, ValidationError};
use crate::endpoints::Subscribers;
use crate::ids::EventId;

/// An event with its subscribers, which are `None` if its workspace does not exist.
pub struct RoutedEvent<'a> {
    pub event: &'a ValidatedEvent,
    pub subscribers: Option<Arc<Subscribers>>,
}

/// The stored event that first used an idempotency key.
pub struct OriginalEvent {
    /// The id that users see.
    pub id: EventId,
    pub fingerprint: Vec<u8>,
    pub event_type: String,
    pub version: String,
    pub channels: Option<Vec<String>>,
    /// Whether the event is held or discarded. It is `false` after a release.
    pub is_held: bool,
}

/// An event to insert.
pub struct NewEvent<'a> {
    pub event: &'a ValidatedEvent,
    pub content: &'a Content,
    pub subscribers: &'a Subscribers,
}

/// Collects the new events of one batch.
pub struct Deduplicator<'a> {
    pub new_events: Vec<NewEvent<'a>>,
    /// Those of `new_events` that have a key.
    keyed_events: HashMap<EventId, KeyedEvent<'a>>,
    /// By derived id. If it is `None`, no key is assumed to be stored.
    originals: Option<&'a HashMap<EventId, OriginalEvent>>,
}

impl<'a> Deduplicator<'a> {
    pub fn new(originals: Option<&'a HashMap<EventId, OriginalEvent>>) -> Self {
        Self {
            new_events: Vec::new(),
            keyed_events: HashMap::new(),
            originals,
        }
    }

    /// Adds all new events of one request, or none if any is rejected.
    pub fn add_request(
        &mut self,
        request: &'a [RoutedEvent],
    ) -> Result<Vec<Published>, PublishError> {
        let initial_count = self.new_events.len();
        let mut published = Vec::with_capacity(request.len());
        for (index, routed) in request.iter().enumerate() {
            match self.add_event(routed, request) {
                Ok(acknowledgement) => published.push(acknowledgement),
                Err(error) => {
                    self.truncate(initial_count);
                    return Err(PublishError::Rejected { index, error });
                }
            }
        }
        Ok(published)
    }

    fn add_event(
        &mut self,
        RoutedEvent { event, subscribers }: &'a RoutedEvent,
        request: &[RoutedEvent],
    ) -> Result<Published, ValidationError> {
        let Some(subscribers) = subscribers else {
            let workspace_id = event.workspace_id.clone();
            return Err(ValidationError::UnknownWorkspace(workspace_id));
        };

        if let Some(idempotency) = &event.idempotency {
            let original_id = self
                .find_original(KeyedEvent { event, idempotency }, request)
                .map_err(ValidationError::IdempotencyConflict)?;
            if let Some(id) = original_id {
                return Ok(Published {
                    id,
                    duplicate: true,
                });
            }
        }

        let content = event.content.as_ref().map_err(Clone::clone)?;
        if let Some(idempotency) = &event.idempotency {
            self.keyed_events
                .insert(event.id, KeyedEvent { event, idempotency });
        }
        self.new_events.push(NewEvent {
            event,
            content,
            subscribers,
        });
        Ok(Published {
            id: event.id,
            duplicate: false,
        })
    }

    /// Returns the id of the event that `repeat` duplicates, or `None` if its key is new.
    /// `request` is the request that contains `repeat`.
    fn find_original(
        &self,
        repeat: KeyedEvent,
        request: &[RoutedEvent],
    ) -> Result<Option<EventId>, IdempotencyConflict> {
        let id = repeat.event.id;
        let fingerprint = &repeat.idempotency.fingerprint;
        if let Some(original) = self.originals.and_then(|originals| originals.get(&id)) {
            if original.fingerprint == *fingerprint {
                return Ok(Some(original.id));
            }
            return Err(IdempotencyConflict {
                first_use: FirstUse::Stored(original.id),
                fields: compare_with_stored(repeat, original),
            });
        }

        let Some(&original) = self.keyed_events.get(&id) else {
            return Ok(None);
        };
        if original.idempotency.fingerprint == *fingerprint {
            return Ok(Some(id));
        }
        // An event of another request in the batch is committed before this error is returned.
        let is_original = |routed: &RoutedEvent| std::ptr::eq(routed.event, original.event);
        let first_use = match request.iter().position(is_original) {
            Some(index) => FirstUse::SameRequest { index },
            None => FirstUse::Stored(id),
        };
        Err(IdempotencyConflict {
            first_use,
            fields: compare_with_unstored(repeat, original),
        })
    }

    /// Removes the events that were added after the first `count`, and frees their keys.
    fn truncate(&mut self, count: usize) {
        for NewEvent { event, .. } in self.new_events.drain(count..) {
            self.keyed_events.remove(&event.id);
        }
    }
}
