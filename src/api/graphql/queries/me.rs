//! The `me` query, which is the entry point to all data that requires a token.

use async_graphql::{Context, Object};

use crate::api::graphql::context::ContextExt;
use crate::api::graphql::nullable::Nullable;
use crate::api::graphql::types::{Me, Operator, WorkspaceUser};
use crate::auth::Principal;
use crate::error::Error;

#[derive(Default)]
pub struct MeQuery;

#[Object]
impl MeQuery {
    /// The authenticated caller. Without a valid bearer token it is null, with the error
    /// `Unauthorized`.
    async fn me(&self, context: &Context<'_>) -> Nullable<Me> {
        let result = match context.caller() {
            Principal::Anonymous => Err(Error::Unauthorized {
                required: "a bearer token that is neither expired nor revoked",
            }),
            Principal::Operator | Principal::Service(_) => Ok(Me::Operator(Operator)),
            Principal::User(user) => Ok(Me::WorkspaceUser(WorkspaceUser(user.clone()))),
        };
        Some(result)
    }
}
