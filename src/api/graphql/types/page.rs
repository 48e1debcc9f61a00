//! The page types of paginated lists.

/// Defines the GraphQL type `name`, a page of `item`, and its conversion from a service's
/// `Page<source>`. `convert` turns one `source` into an `item`.
macro_rules! define_page {
    (
        $(#[$description:meta])*
        name: $name:ident,
        item: $item:ty,
        source: $source:ty,
        convert: $convert:expr,
    ) => {
        $(#[$description])*
        #[derive(async_graphql::SimpleObject)]
        pub struct $name {
            /// The items of this page, newest first.
            data: Vec<$item>,
            /// Whether this is the last page.
            done: bool,
            /// The cursor to pass as `iterator` to get the next page. Null on the last page.
            iterator: Option<String>,
        }

        impl From<$crate::pagination::Page<$source>> for $name {
            fn from(page: $crate::pagination::Page<$source>) -> Self {
                Self {
                    data: page.items.into_iter().map($convert).collect(),
                    done: page.iterator.is_none(),
                    iterator: page.iterator,
                }
            }
        }
    };
}

pub(super) use define_page;
