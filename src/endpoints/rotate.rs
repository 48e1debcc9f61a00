//! Rotates an endpoint's signing secret, and expires its previous secrets.

use tracing::instrument;

use super::endpoint::EndpointRecord;
use super::{Endpoint, Endpoints};
use crate::audit::Action;
use crate::auth::WorkspaceAdmin;
use crate::crypto::SigningSecret;
use crate::crypto::keyring::Rotation;
use crate::error::Result;

impl Endpoints {
    /// Adds a new secret and returns it. Previous secrets also sign until the grace period ends.
    #[instrument(name = "endpoints.rotate_secret", level = "debug", skip_all)]
    pub async fn rotate_secret(
        &self,
        permission: &WorkspaceAdmin,
        id: &str,
        grace_seconds: Option<i32>,
        supplied_secret: Option<&str>,
    ) -> Result<(Endpoint, SigningSecret)> {
        let rotation = Rotation::new(grace_seconds, supplied_secret)?;
        let rotate = |record: &mut EndpointRecord| {
            record
                .keyring
                .rotate(&self.vault, &rotation, record.loaded_at)?;
            Ok((Action::SecretRotated, rotation.describe()))
        };
        let endpoint = self.edit(permission, id, rotate).await?;
        Ok((endpoint, rotation.new_secret))
    }

    /// Ends the grace period, so that only the current secret signs.
    #[instrument(name = "endpoints.expire_previous_secrets", level = "debug", skip_all)]
    pub async fn expire_previous_secrets(
        &self,
        permission: &WorkspaceAdmin,
        id: &str,
    ) -> Result<Endpoint> {
        let expire = |record: &mut EndpointRecord| {
            record.keyring.expire_previous();
            Ok((Action::PreviousSecretsExpired, String::new()))
        };
        self.edit(permission, id, expire).await
    }
}
