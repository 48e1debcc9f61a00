//! Finds the binaries of an installed Postgres.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::os_user::OsUser;
use crate::database::MIN_POSTGRES_VERSION;

/// Where Debian, Fedora, Homebrew and Postgres.app install each version: a parent directory, and
/// the name prefix of its subdirectories that contain a `bin`.
const INSTALL_LOCATIONS: [(&str, &str); 5] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

/// Returns the directory of `initdb` and `postgres`: the first match on `PATH`, or else the newest
/// in a standard location. An existing cluster needs exactly its `required_version`.
pub fn find_bin_directory(required_version: Option<u32>, os_user: &OsUser) -> Result<PathBuf> {
    for directory in list_path_directories().chain(list_install_directories()) {
        let Some(version) = get_major_version(&directory, os_user) else {
            continue;
        };
        let is_usable = match required_version {
            Some(required_version) => version == required_version,
            None => version >= MIN_POSTGRES_VERSION,
        };
        if is_usable {
            return Ok(directory);
        }
    }

    if let Some(version) = required_version {
        bail!(
            "the data directory was created by Postgres {version}, which is not installed. Install \
             it with `apt-get install postgresql-{version}` or `brew install postgresql@{version}`, \
             or put its binaries on PATH"
        );
    }
    bail!(
        "Postgres {MIN_POSTGRES_VERSION} or later is not installed. Install it with \
         `apt-get install postgresql` (Debian, Ubuntu), `dnf install postgresql-server` (Fedora) \
         or `brew install postgresql@18` (macOS), or set DATABASE_URL"
    )
}

/// Lists the directory of each `initdb` on `PATH`, after resolving symbolic links.
fn list_path_directories() -> impl Iterator<Item = PathBuf> {
    let initdb_paths = which::which_all("initdb").into_iter().flatten();
    initdb_paths.filter_map(|path| Some(path.canonicalize().ok()?.parent()?.to_owned()))
}

/// Lists the `bin` directories in [`INSTALL_LOCATIONS`], highest version first.
fn list_install_directories() -> Vec<PathBuf> {
    let mut directories = Vec::new();
    for (parent, prefix) in INSTALL_LOCATIONS {
        let Ok(entries) = std::fs::read_dir(parent) else {
            continue;
        };
        for entry in entries.flatten() {
            if entry.file_name().to_string_lossy().starts_with(prefix) {
                directories.push(entry.path().join("bin"));
            }
        }
    }
    directories.sort();
    directories.reverse();
    directories
}

/// Runs `postgres --version` as `os_user`, which also checks that the user can execute it.
fn get_major_version(bin_directory: &Path, os_user: &OsUser) -> Option<u32> {
    let output = os_user
        .build_command(bin_directory.join("postgres"))
        .arg("--version")
        .output()
        .ok()?;
    // The output looks like "postgres (PostgreSQL) 15.4".
    let stdout = str::from_utf8(&output.stdout).ok()?;
    let version = stdout.split_whitespace().nth(2)?;
    let major_version = version
        .split(|character: char| !character.is_ascii_digit())
        .next()?;
    major_version.parse().ok()
}
