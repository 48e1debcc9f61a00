//! Reads the crate's source files.

use std::fs;
use std::path::Path;

pub struct SourceFile {
    /// Relative to `src`, such as `endpoints/store/health.rs`.
    pub path: String,
    /// The text, without comment lines.
    pub code: String,
}

impl SourceFile {
    /// Returns the file's module path, such as `["endpoints", "store", "health"]`.
    pub fn get_module_path(&self) -> Vec<&str> {
        let path = self.path.trim_end_matches(".rs").trim_end_matches("/mod");
        path.split('/').collect()
    }
}

/// Reads every Rust file under `src`, except the two crate roots.
pub fn read_source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    let mut directories = vec![root.clone()];
    while let Some(directory) = directories.pop() {
        for entry in fs::read_dir(directory).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                directories.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push(SourceFile {
                    path: path.strip_prefix(&root).unwrap().display().to_string(),
                    code: remove_comment_lines(&fs::read_to_string(&path).unwrap()),
                });
            }
        }
    }
    files.retain(|file| file.path != "lib.rs" && file.path != "main.rs");
    files
}

/// Returns the identifier at the start of `text`, which may be empty.
pub fn get_leading_identifier(text: &str) -> &str {
    let is_separator = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    text.split(is_separator).next().unwrap_or_default()
}

fn remove_comment_lines(text: &str) -> String {
    let is_code = |line: &&str| !line.trim_start().starts_with("//");
    let lines: Vec<_> = text.lines().filter(is_code).collect();
    lines.join("\n")
}
