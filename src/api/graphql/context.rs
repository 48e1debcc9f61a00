//! Gives resolvers access to the services and to the state of the current request.

use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use async_graphql::Context;
use async_graphql::dataloader::{DataLoader, Loader};

use super::budget::DatabaseBudget;
use super::loaders::{ServiceLoader, create_data_loader};
use super::row_size::RowSize;
use crate::api::App;
use crate::auth::Principal;
use crate::error::{Error, Result};

/// The state that the resolvers of one request share.
pub struct RequestState {
    caller: Principal,
    /// Created on first use, because most requests do not need it.
    data_loader: OnceLock<DataLoader<ServiceLoader>>,
    budget: Arc<DatabaseBudget>,
}

impl RequestState {
    pub fn new(caller: Principal) -> Self {
        Self {
            caller,
            data_loader: OnceLock::new(),
            budget: Arc::new(DatabaseBudget::new()),
        }
    }
}

impl Drop for RequestState {
    /// Cancels the waiting batches, which run in their own tasks and would outlive the request.
    fn drop(&mut self) {
        self.budget.close();
    }
}

/// Typed accessors for the data that the executor attaches to every [`Context`].
pub trait ContextExt {
    /// Returns the services.
    fn app(&self) -> &Arc<App>;

    /// Returns the principal that sent the request.
    fn caller(&self) -> &Principal;

    /// Loads the value for `key`, in one batch with the concurrent loads of the same key type.
    async fn load<Key>(&self, key: Key) -> Result<Option<<ServiceLoader as Loader<Key>>::Value>>
    where
        Key: Clone + Eq + Hash + Send + Sync + 'static,
        ServiceLoader: Loader<Key, Error = Error>;

    /// Runs a service call that reads the database, within the request's [`DatabaseBudget`].
    ///
    /// Every resolver outside `Mutation` must use either this or [`Self::load`], because such
    /// resolvers run concurrently.
    async fn run_query<T: RowSize>(&self, query: impl Future<Output = Result<T>>) -> Result<T>;

    /// Counts a value of `byte_count` bytes against the [`DatabaseBudget`] before it is loaded.
    fn reserve_bytes(&self, byte_count: usize) -> Result<()>;
}

impl ContextExt for Context<'_> {
    fn app(&self) -> &Arc<App> {
        self.data_unchecked()
    }

    fn caller(&self) -> &Principal {
        &self.data_unchecked::<RequestState>().caller
    }

    async fn load<Key>(&self, key: Key) -> Result<Option<<ServiceLoader as Loader<Key>>::Value>>
    where
        Key: Clone + Eq + Hash + Send + Sync + 'static,
        ServiceLoader: Loader<Key, Error = Error>,
    {
        let state = self.data_unchecked::<RequestState>();
        let data_loader = state
            .data_loader
            .get_or_init(|| create_data_loader(self.app().clone(), state.budget.clone()));
        data_loader.load_one(key).await
    }

    async fn run_query<T: RowSize>(&self, query: impl Future<Output = Result<T>>) -> Result<T> {
        let state = self.data_unchecked::<RequestState>();
        state.budget.run_query(query).await
    }

    fn reserve_bytes(&self, byte_count: usize) -> Result<()> {
        let state = self.data_unchecked::<RequestState>();
        state.budget.reserve_bytes(byte_count)
    }
}
