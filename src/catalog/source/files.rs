//! Lists the files of a catalog directory, and keeps all access inside it.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// The directory that contains all files of a catalog.
pub struct RootDirectory {
    /// Absolute, and without symbolic links.
    pub canonical_path: PathBuf,
    /// As the user wrote it, for messages.
    pub display_path: PathBuf,
}

/// A file inside the root directory.
#[derive(Clone)]
pub struct SourceFile {
    pub canonical_path: PathBuf,
    pub display_path: PathBuf,
}

impl RootDirectory {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            canonical_path: canonicalize_path(path)?,
            display_path: path.to_owned(),
        })
    }

    /// Opens the directory that contains the file at `path`, and also returns that file.
    pub fn open_parent(path: &Path) -> Result<(Self, SourceFile)> {
        let file = SourceFile {
            canonical_path: canonicalize_path(path)?,
            display_path: path.to_owned(),
        };
        let root = Self {
            canonical_path: file.canonical_path.with_file_name(""),
            display_path: path.with_file_name(""),
        };
        Ok((root, file))
    }

    /// Lists the visible files of the directory and its subdirectories, sorted by path.
    pub fn list_files(&self) -> Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        // Symbolic links can form a cycle, or give one file several paths.
        let mut visited_paths = HashSet::new();
        let mut pending_paths = vec![self.display_path.clone()];
        while let Some(path) = pending_paths.pop() {
            let file = self.resolve_links(&path, path.clone())?;
            if !visited_paths.insert(file.canonical_path.clone()) {
                continue;
            }
            if file.canonical_path.is_dir() {
                pending_paths.extend(list_visible_entries(&path)?.into_iter().rev());
            } else {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// Returns the file at the absolute `path`, or `None` if it does not exist.
    pub fn find_file(&self, path: &Path) -> Result<Option<SourceFile>> {
        let relative_path = path
            .strip_prefix(&self.canonical_path)
            .ok()
            // Percent-encoded slashes can hide `..` from the normalization of a URI.
            .filter(|path| !path.components().any(|part| part == Component::ParentDir))
            .with_context(|| format!("it is outside {}", self.describe_directory()))?;
        if !path.exists() {
            return Ok(None);
        }
        let display_path = self.display_path.join(relative_path);
        self.resolve_links(path, display_path).map(Some)
    }

    /// Follows the symbolic links in `path`. Fails if they lead out of the directory.
    fn resolve_links(&self, path: &Path, display_path: PathBuf) -> Result<SourceFile> {
        let canonical_path = canonicalize_path(path)?;
        ensure!(
            canonical_path.starts_with(&self.canonical_path),
            "{} is a symbolic link to a path outside {}",
            display_path.display(),
            self.describe_directory()
        );
        Ok(SourceFile {
            canonical_path,
            display_path,
        })
    }

    fn describe_directory(&self) -> String {
        format!("the catalog directory {}", self.canonical_path.display())
    }
}

fn canonicalize_path(path: &Path) -> Result<PathBuf> {
    fs::canonicalize(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Lists the entries of `directory` by name. Hidden ones are omitted, because editors, Git, macOS
/// and Kubernetes create them next to the real files.
pub fn list_visible_entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let describe_failure = || format!("cannot read the directory {}", directory.display());
    let mut paths = Vec::new();
    for entry in fs::read_dir(directory).with_context(describe_failure)? {
        let entry = entry.with_context(describe_failure)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
