//! Builds the query for a paginated GraphQL list, and fetches its pages.

use std::fmt;

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::Client;
use crate::pagination::MAX_LIMIT;

/// A GraphQL field with its arguments.
#[derive(Clone)]
pub struct Field {
    name: &'static str,
    /// Each formatted as `name: value`.
    arguments: Vec<String>,
}

impl Field {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            arguments: Vec::new(),
        }
    }

    /// Adds a string argument, or a null one for `None`.
    pub fn with_string_argument(self, name: &str, value: Option<&str>) -> Self {
        // JSON strings and null are also GraphQL literals.
        self.with_raw_argument(name, &json!(value).to_string())
    }

    /// Adds an argument whose `value` is GraphQL source text, such as an enum value or a variable.
    pub fn with_raw_argument(mut self, name: &str, value: &str) -> Self {
        self.arguments.push(format!("{name}: {value}"));
        self
    }
}

impl fmt::Display for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)?;
        if !self.arguments.is_empty() {
            write!(formatter, "({})", self.arguments.join(", "))?;
        }
        Ok(())
    }
}

/// The member of the `Me` union that a query starts from. It depends on the kind of token.
#[derive(Clone, Copy)]
enum CallerType {
    Operator,
    WorkspaceUser,
}

impl CallerType {
    fn get_type_name(self) -> &'static str {
        match self {
            Self::Operator => "Operator",
            Self::WorkspaceUser => "WorkspaceUser",
        }
    }

    fn describe_required_token(self) -> &'static str {
        match self {
            Self::Operator => "the operator token or a service token",
            Self::WorkspaceUser => "a workspace token, or the --workspace flag",
        }
    }
}

/// A query for a paginated list below `me`.
pub struct ListQuery {
    caller_type: CallerType,
    /// The fields from `me` to the list, inclusive.
    path: Vec<Field>,
    /// The fields to select on each item.
    selection: String,
    max_items: usize,
}

impl ListQuery {
    /// Queries one of the operator's lists, such as `workspaces`.
    pub fn for_operator(list: Field, selection: &str) -> Self {
        Self::new(CallerType::Operator, vec![list], selection)
    }

    /// Queries the list at `path` in the workspace `workspace_id`, or else in the token's workspace.
    pub fn for_workspace(workspace_id: Option<&str>, path: &[Field], selection: &str) -> Self {
        let mut caller_type = CallerType::WorkspaceUser;
        let mut workspace = Field::new("workspace");
        if workspace_id.is_some() {
            caller_type = CallerType::Operator;
            workspace = workspace.with_string_argument("id", workspace_id);
        }
        let mut full_path = vec![workspace];
        full_path.extend_from_slice(path);
        Self::new(caller_type, full_path, selection)
    }

    fn new(caller_type: CallerType, path: Vec<Field>, selection: &str) -> Self {
        Self {
            caller_type,
            path,
            selection: selection.to_owned(),
            max_items: usize::MAX,
        }
    }

    /// Stops fetching after `max_items` items.
    pub fn with_max_items(self, max_items: usize) -> Self {
        Self { max_items, ..self }
    }

    /// Builds the document for one page, with the variables `$limit` and `$iterator`.
    fn build_document(&self) -> String {
        let (list, parents) = self.path.split_last().expect("a path is never empty");
        let list = list
            .clone()
            .with_raw_argument("limit", "$limit")
            .with_raw_argument("iterator", "$iterator");

        let mut selection = format!("{list} {{ data {{ {} }} iterator }}", self.selection);
        for parent in parents.iter().rev() {
            selection = format!("{parent} {{ {selection} }}");
        }
        let type_name = self.caller_type.get_type_name();
        format!(
            "query($limit: Int, $iterator: String) {{
                me {{ ... on {type_name} {{ {selection} }} }}
            }}"
        )
    }

    /// Returns the page in `me`, the response to [`Self::build_document`].
    fn find_page<'a>(&self, me: &'a Value) -> Result<&'a Value> {
        let mut value = me;
        for field in &self.path {
            value = match value.get(field.name) {
                Some(Value::Null) => bail!("{field} was not found"),
                Some(child) => child,
                // The fragment selects nothing if the caller has another type.
                None => bail!(
                    "Permission denied: requires {}",
                    self.caller_type.describe_required_token()
                ),
            };
        }
        Ok(value)
    }
}

impl Client {
    /// Fetches pages until the list ends or the query's maximum is reached, and returns the items.
    pub async fn fetch_list(&self, query: &ListQuery) -> Result<Vec<Value>> {
        let document = query.build_document();
        let mut items = Vec::new();
        let mut iterator = Value::Null;
        while items.len() < query.max_items {
            let remaining_count = query.max_items - items.len();
            let page_size = remaining_count.min(MAX_LIMIT as usize);
            let variables = json!({ "limit": page_size, "iterator": iterator });
            let me = self.execute_operation(&document, variables).await?;

            let page = query.find_page(&me)?;
            if let Some(page_items) = page["data"].as_array() {
                items.extend_from_slice(page_items);
            }
            iterator = page["iterator"].clone();
            if iterator.is_null() {
                break;
            }
        }
        Ok(items)
    }
}
