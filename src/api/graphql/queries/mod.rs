//! The fields of the `Query` root type. The fields below them are in `types`.

mod catalog;
mod me;

use async_graphql::MergedObject;

/// The root type of all queries.
#[derive(MergedObject, Default)]
pub struct Query(catalog::CatalogQuery, me::MeQuery);
