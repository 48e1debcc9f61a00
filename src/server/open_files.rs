//! Divides the process's file descriptors among the components that open sockets.

use anyhow::{Context, Result};

use crate::worker::MAX_SOCKETS;

const REQUESTED_LIMIT: u64 = 1 << 20;
/// Bounds the memory of connection buffers, and of the bodies that are too small to be budgeted.
const MAX_CLIENT_CONNECTIONS: usize = 4096;

/// The number of descriptors that each component can use. The remaining 8% is for everything else.
pub struct OpenFileBudget {
    pub attempt_sockets: usize,
    pub client_connections: usize,
    pub idle_receiver_connections: usize,
}

impl OpenFileBudget {
    /// Raises the soft limit on open files, often 1,024, as far as allowed, and divides it.
    pub fn raise_limit() -> Result<Self> {
        let limit = rlimit::increase_nofile_limit(REQUESTED_LIMIT)
            .context("cannot raise the limit on open files")? as usize;
        let recommended = 4 * MAX_SOCKETS;
        if limit < recommended {
            tracing::warn!(
                limit,
                recommended,
                "the limit on open files is low, so unresponsive receivers could delay the others"
            );
        }
        Ok(Self {
            // An attempt holds two descriptors while it resolves or connects in both IP families.
            attempt_sockets: limit / 4,
            client_connections: (limit / 4).min(MAX_CLIENT_CONNECTIONS),
            idle_receiver_connections: limit / 6,
        })
    }
}
