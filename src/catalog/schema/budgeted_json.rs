//! Implements the validator's JSON traits so that each read of the payload is charged to the budget.

use std::borrow::Cow;
use std::iter::Map;

use jsonschema::JsonType;
use jsonschema::json::{
    Array, Json, JsonText, JsonTextDocument, JsonTextNode, Node, NodeIdentity, Object,
};
use jsonschema_value::LazyInstance;
use serde_json::Value;

use super::budget::{charge_error, charge_reads};

/// The reads charged for a string on top of its length, since it may be matched against a pattern.
const READS_PER_STRING: usize = 100;

/// The JSON representation that wraps the nodes of [`JsonText`] in [`Budgeted`].
pub struct BudgetedJson;

/// A node, object or array of the payload whose reads are charged to the budget.
#[derive(Clone)]
pub struct Budgeted<T>(T);

type JsonTextObject<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Object;
type JsonTextArray<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Array;
type Member<'a, T> = (Cow<'a, str>, T);

impl<'a> Budgeted<JsonTextNode<'a>> {
    /// Wraps the root node of `document`.
    pub fn from_document(document: &'a JsonTextDocument) -> Self {
        Self(document.root())
    }
}

impl Json for BudgetedJson {
    type Node<'a> = Budgeted<JsonTextNode<'a>>;
    type PreparedKey = String;
    type StringBuffer = <JsonText as Json>::StringBuffer;
    const KEYS_PER_LOOKUP: usize = JsonText::KEYS_PER_LOOKUP;
    const MEMBERS_PER_PROPERTY: usize = JsonText::MEMBERS_PER_PROPERTY;
    const ACYCLIC: bool = JsonText::ACYCLIC;

    fn prepare_key(key: &str) -> String {
        JsonText::prepare_key(key)
    }

    fn with_string_node<T>(
        buffer: &mut Self::StringBuffer,
        text: &str,
        callback: impl FnOnce(Self::Node<'_>) -> T,
    ) -> T {
        JsonText::with_string_node(buffer, text, |node| callback(Budgeted(node)))
    }
}

/// Implements each listed method by charging one read and delegating to the wrapped value.
macro_rules! delegate_with_charge {
    ($($method:ident($($argument:ident: $argument_type:ty)?) -> $return_type:ty;)*) => {$(
        fn $method(&self, $($argument: $argument_type)?) -> $return_type {
            charge_reads(1);
            self.0.$method($($argument)?)
        }
    )*};
}

impl<'a> Node<'a, BudgetedJson> for Budgeted<JsonTextNode<'a>> {
    type Object = Budgeted<JsonTextObject<'a>>;
    type Array = Budgeted<JsonTextArray<'a>>;
    type Number = <JsonTextNode<'a> as Node<'a, JsonText>>::Number;

    delegate_with_charge! {
        as_number() -> Option<Self::Number>;
        as_boolean() -> Option<bool>;
        is_null() -> bool;
        is_number() -> bool;
        is_string() -> bool;
        json_type() -> JsonType;
        string_length() -> Option<u64>;
        equals_value(expected: &Value) -> bool;
        to_value() -> Cow<'a, Value>;
        identity() -> Option<NodeIdentity>;
    }

    fn as_object(&self) -> Option<Self::Object> {
        charge_reads(1);
        self.0.as_object().map(Budgeted)
    }

    fn as_array(&self) -> Option<Self::Array> {
        charge_reads(1);
        self.0.as_array().map(Budgeted)
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        let text = self.0.as_string()?;
        charge_reads(READS_PER_STRING + text.len());
        Some(text)
    }

    /// Charges one error, because the validator calls this once for each error that it builds.
    fn lazy_value(&self) -> LazyInstance<'a> {
        charge_error();
        self.0.lazy_value()
    }
}

impl<'a> Object<'a, BudgetedJson> for Budgeted<JsonTextObject<'a>> {
    type Node = Budgeted<JsonTextNode<'a>>;
    type MemberName = Cow<'a, str>;
    type MembersIter = Map<
        <JsonTextObject<'a> as Object<'a, JsonText>>::MembersIter,
        fn(Member<'a, JsonTextNode<'a>>) -> Member<'a, Self::Node>,
    >;

    delegate_with_charge! { len() -> usize; }

    fn get(&self, key: &String) -> Option<Self::Node> {
        charge_reads(self.0.len());
        self.0.get(key).map(Budgeted)
    }

    fn members(&self) -> Self::MembersIter {
        self.0.members().map(|(name, value)| {
            charge_reads(name.len());
            (name, Budgeted(value))
        })
    }
}

impl<'a> Array<'a, BudgetedJson> for Budgeted<JsonTextArray<'a>> {
    type Node = Budgeted<JsonTextNode<'a>>;
    type ElementsIter = Map<
        <JsonTextArray<'a> as Array<'a, JsonText>>::ElementsIter,
        fn(JsonTextNode<'a>) -> Self::Node,
    >;

    delegate_with_charge! { len() -> usize; }

    fn elements(&self) -> Self::ElementsIter {
        charge_reads(self.0.len());
        self.0.elements().map(Budgeted)
    }

    fn is_unique(&self) -> bool {
        charge_reads(self.0.len());
        self.0.is_unique()
    }
}
