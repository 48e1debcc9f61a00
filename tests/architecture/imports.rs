//! Imports between modules point one way, so there is no cycle.

use crate::source::{SourceFile, get_leading_identifier, read_source_files};

/// The top-level modules. Each may import only those after it.
const MODULE_ORDER: &[&str] = &[
    "cli",
    "server",
    "api",
    "maintenance",
    "worker",
    "workflows",
    "transport",
    "redelivery",
    "events",
    "deliveries",
    "endpoints",
    "catalog",
    "workspaces",
    "auth",
    "audit",
    "background",
    "compute",
    "tenants",
    "config",
    "pagination",
    "crypto",
    "database",
    "data_directory",
    "notifier",
    "validation",
    "error",
    "duration",
    "ids",
    "json",
    "rate_limit",
    "telemetry",
    "text",
];

/// The modules of `api`. Each may import only those after it.
const API_MODULE_ORDER: &[&str] = &[
    "http", "portal", "graphql", "error", "body", "app", "memory",
];

#[test]
fn top_level_modules_import_only_lower_modules() {
    let violations = find_violations(&read_source_files(), &[], MODULE_ORDER);

    assert_eq!(violations, Vec::<String>::new());
}

#[test]
fn api_modules_import_only_lower_modules() {
    let violations = find_violations(&read_source_files(), &["api"], API_MODULE_ORDER);

    assert_eq!(violations, Vec::<String>::new());
}

#[test]
fn upward_import_is_found_in_each_syntax() {
    for code in [
        "use crate::api::App;",
        "use crate::{ids::{A, B},\n    api};",
        "let app = super::super::api::App::new();",
    ] {
        let file = SourceFile {
            path: "events/publish.rs".into(),
            code: code.into(),
        };

        let violations = find_violations(&[file], &[], MODULE_ORDER);

        assert_eq!(violations, ["events/publish.rs imports api"], "{code}");
    }
}

#[test]
fn scheduler_has_no_io_and_no_clock() {
    let forbidden_texts = [
        "crate::transport",
        "crate::database",
        "http::",
        "hyper",
        "sqlx",
        "tokio",
        "Instant::now",
        "Utc::now",
        ".elapsed()",
    ];
    let mut files = read_source_files();
    files.retain(|file| file.path.starts_with("worker/scheduler/") && !file.path.contains("tests"));
    assert!(!files.is_empty());

    for file in files {
        let code = file.code.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for text in forbidden_texts {
            assert!(!code.contains(text), "{} uses {text}", file.path);
        }
    }
}

/// Describes each import between the children of `parent` that does not follow `order`.
fn find_violations(files: &[SourceFile], parent: &[&str], order: &[&str]) -> Vec<String> {
    let mut violations = Vec::new();
    for file in files {
        let module_path = file.get_module_path();
        let Some([child, ..]) = module_path.strip_prefix(parent) else {
            continue;
        };
        let Some(index) = order.iter().position(|module| module == child) else {
            violations.push(format!("{child} is missing from the module order"));
            continue;
        };
        for prefix in list_import_prefixes(parent, module_path.len()) {
            for name in list_names_after(&file.code, &prefix) {
                if order[..index].contains(&name) {
                    violations.push(format!("{} imports {name}", file.path));
                }
            }
        }
    }
    violations
}

/// Returns the absolute and the relative path of `parent`, from a module at `depth`.
fn list_import_prefixes(parent: &[&str], depth: usize) -> [String; 2] {
    let absolute = [&["crate"], parent, &[""]].concat().join("::");
    [absolute, "super::".repeat(depth - parent.len())]
}

/// Lists the path segment after each `prefix` in `code`, or those of a group such as `{a, b::C}`.
fn list_names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        if rest.starts_with('{') {
            names.extend(list_group_names(rest));
        } else {
            names.push(get_leading_identifier(rest));
        }
    }
    names
}

/// Lists the first path segment of each item in the group at the start of `text`.
fn list_group_names(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut depth = 0;
    for (index, character) in text.char_indices() {
        match character {
            '{' => depth += 1,
            '}' if depth == 1 => break,
            '}' => depth -= 1,
            _ => {}
        }
        if depth == 1 && matches!(character, '{' | ',') {
            names.push(get_leading_identifier(text[index + 1..].trim_start()));
        }
    }
    names
}
