//! Assembles the schema from its root types.

use async_graphql::{EmptySubscription, SDLExportOptions, SchemaBuilder};

use super::mutations::Mutation;
use super::queries::Query;

pub type Schema = async_graphql::Schema<Query, Mutation, EmptySubscription>;

pub fn create_builder() -> SchemaBuilder<Query, Mutation, EmptySubscription> {
    Schema::build(Query::default(), Mutation::default(), EmptySubscription)
}

/// Returns the schema in the schema definition language: the content of `schema.graphql`.
pub fn generate_sdl() -> String {
    let options = SDLExportOptions::new().use_space_ident().indent_width(2);
    create_builder().finish().sdl_with_options(options)
}
