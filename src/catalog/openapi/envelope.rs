//! Derives the schema that a publisher must satisfy when Hookyard adds the envelope.

use std::collections::HashMap;

use serde_json::Value;

use super::components::Components;
use super::{DRAFT7_PREFIX, build_reference, get_component_name};

const ENVELOPE_FIELDS: [&str; 4] = ["id", "event", "version", "workspaceId"];

struct InputBuilder<'a> {
    components: &'a mut Components,
    /// The input component of each component that was visited.
    input_names: HashMap<String, String>,
}

/// Adds a copy of the component `root_name` in which the envelope fields are optional, and returns
/// its name. Returns `root_name` if they already are.
pub fn add_input_component(components: &mut Components, root_name: &str) -> String {
    let mut builder = InputBuilder {
        components,
        input_names: HashMap::new(),
    };
    builder.add_input(root_name, &format!("{root_name}_Input"))
}

impl InputBuilder<'_> {
    fn add_input(&mut self, name: &str, preferred_name: &str) -> String {
        if let Some(input_name) = self.input_names.get(name) {
            return input_name.clone();
        }
        let mut schema = self.components.schemas[name].clone();
        self.remove_requirements(&mut schema);

        let mut input_name = name.to_owned();
        if schema != self.components.schemas[name] {
            if let Some(members) = schema.as_object_mut() {
                members.retain(|keyword, _| !keyword.starts_with(DRAFT7_PREFIX));
            }
            input_name = self.components.names.allocate(preferred_name.to_owned());
            self.components.schemas.insert(input_name.clone(), schema);
        }
        self.input_names.insert(name.to_owned(), input_name.clone());
        input_name
    }

    /// Makes the envelope fields optional in `schema`, and in the subschemas for the same value.
    /// Registration limits their depth, and rejects a cycle among them.
    fn remove_requirements(&mut self, schema: &mut Value) {
        if let Some(name) = get_component_name(schema) {
            let input_name = self.add_input(name, &format!("{name}Input"));
            schema["$ref"] = build_reference(&input_name)["$ref"].take();
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|field| !ENVELOPE_FIELDS.iter().any(|name| field == name));
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            if let Some(Value::Array(branches)) = schema.get_mut(keyword) {
                for branch in branches {
                    self.remove_requirements(branch);
                }
            }
        }
    }
}
