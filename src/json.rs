//! Deserializes JSON more strictly than serde does by default.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Number, Value};

use crate::text;

/// Deserializes `T` from a JSON object only. serde would also accept an array of its fields.
pub struct JsonObject<T>(pub T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for JsonObject<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_map(ObjectVisitor(PhantomData))
            .map(Self)
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(fields))
    }
}

/// A JSON value in which no object repeats a key. `Value` silently keeps the last occurrence.
pub struct StrictValue(pub Value);

impl<'de> Deserialize<'de> for StrictValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let tree = JsonTree::deserialize(deserializer)?;
        match tree.into_value() {
            Ok(value) => Ok(Self(value)),
            Err(repeated) => Err(de::Error::custom(repeated)),
        }
    }
}

/// Deserializes a field as a [`StrictValue`], and then as `T`. It is for `deserialize_with`.
pub fn deserialize_strictly<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: de::DeserializeOwned,
{
    let StrictValue(value) = StrictValue::deserialize(deserializer)?;
    serde_json::from_value(value).map_err(de::Error::custom)
}

/// A JSON value that keeps every occurrence of a repeated key.
pub enum JsonTree {
    Scalar(Value),
    Array(Vec<Self>),
    Object(Vec<(String, Self)>),
}

/// A key that occurs more than once in one object.
struct RepeatedKey {
    key: String,
    /// The JSON Pointer of the object.
    pointer: String,
}

impl RepeatedKey {
    fn prefix_pointer(mut self, segment: &str) -> Self {
        let segment = segment.replace('~', "~0").replace('/', "~1");
        self.pointer = format!("/{segment}{}", self.pointer);
        self
    }
}

impl fmt::Display for RepeatedKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let key = text::truncate(&self.key);
        let pointer = text::truncate(&self.pointer);
        write!(formatter, "the key \"{key}\" is repeated in \"{pointer}\"")
    }
}

impl JsonTree {
    fn into_value(self) -> Result<Value, RepeatedKey> {
        match self {
            Self::Scalar(value) => Ok(value),
            Self::Array(items) => {
                let mut values = Vec::with_capacity(items.len());
                for (index, item) in items.into_iter().enumerate() {
                    match item.into_value() {
                        Ok(value) => values.push(value),
                        Err(repeated) => return Err(repeated.prefix_pointer(&index.to_string())),
                    }
                }
                Ok(Value::Array(values))
            }
            Self::Object(members) => {
                let mut object = Map::with_capacity(members.len());
                for (key, member) in members {
                    if object.contains_key(&key) {
                        let pointer = String::new();
                        return Err(RepeatedKey { key, pointer });
                    }
                    match member.into_value() {
                        Ok(value) => object.insert(key, value),
                        Err(repeated) => return Err(repeated.prefix_pointer(&key)),
                    };
                }
                Ok(Value::Object(object))
            }
        }
    }
}

impl<'de> Deserialize<'de> for JsonTree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TreeVisitor)
    }
}

struct TreeVisitor;

impl<'de> Visitor<'de> for TreeVisitor {
    type Value = JsonTree;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<JsonTree, E> {
        Ok(JsonTree::Scalar(Value::Null))
    }

    fn visit_none<E: de::Error>(self) -> Result<JsonTree, E> {
        self.visit_unit()
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<JsonTree, E> {
        Ok(JsonTree::Scalar(value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<JsonTree, E> {
        Ok(JsonTree::Scalar(value.into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<JsonTree, E> {
        Ok(JsonTree::Scalar(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<JsonTree, E> {
        match Number::from_f64(value) {
            Some(number) => Ok(JsonTree::Scalar(number.into())),
            None => Err(E::invalid_value(de::Unexpected::Float(value), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<JsonTree, E> {
        Ok(JsonTree::Scalar(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<JsonTree, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = elements.next_element()? {
            items.push(item);
        }
        Ok(JsonTree::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<JsonTree, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = entries.next_entry()? {
            members.push(member);
        }
        Ok(JsonTree::Object(members))
    }
}

/// The number of values that an array or object counts as, in proportion to its parsed size.
pub const CONTAINER_WEIGHT: usize = 3;

/// Estimates the number of values in `json` without parsing it. See [`CONTAINER_WEIGHT`].
pub fn count_values(json: &[u8]) -> usize {
    let mut value_count = 1;
    let mut is_in_string = false;
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => {
                bytes.next();
            }
            b',' if !is_in_string => value_count += 1,
            // The container is already counted once, and its first member is not.
            b'[' | b'{' if !is_in_string => value_count += CONTAINER_WEIGHT,
            _ => {}
        }
    }
    value_count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn count_values_ignores_punctuation_in_strings() {
        assert_eq!(
            count_values(br#"{"a,[": ["\",{", "\\", 1]}"#),
            3 + 2 * CONTAINER_WEIGHT
        );
    }

    #[test]
    fn strict_value_preserves_values_and_key_order() {
        let json = r#"{"z":[null,true,-1,18446744073709551615,1.5,"é"],"a":{"z":{}}}"#;

        let StrictValue(value) = serde_json::from_str(json).unwrap();

        assert_eq!(value.to_string(), json);
    }

    #[test]
    fn strict_value_names_repeated_key_and_its_object() {
        let json = r#"{"a/b": [0, {"type": 1, "t\u0079pe": 1}]}"#;

        let error = serde_json::from_str::<StrictValue>(json).err().unwrap();

        let message = error.to_string();
        let expected = r#"the key "type" is repeated in "/a~1b/1""#;
        assert!(message.starts_with(expected), "{message}");
    }
}
