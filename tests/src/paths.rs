//! Where the sources, the product and the test jars are.

use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

/// A path below the project's root.
pub fn project(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").join(relative)
}

pub fn executable() -> PathBuf {
    prepared(target().join("release/hangproof"))
}

pub fn agent() -> PathBuf {
    prepared(target().join("release/libhangproof.so"))
}

/// One of the pinned jars, or else one of Debian's.
pub fn jar(name: &str) -> PathBuf {
    let pinned = target().join("test-jars").join(name);
    prepared(if pinned.exists() { pinned } else { Path::new("/usr/share/java").join(name) })
}

/// The Gradle that the scripts chose.
pub fn gradle() -> PathBuf {
    prepared(target().join("java/gradle"))
}

/// The tests' own local Maven repository, which has the extension and the plugin.
pub fn maven_repository() -> PathBuf {
    prepared(target().join("java/repository"))
}

/// An empty folder on the product's file system, removed when dropped.
pub fn scratch() -> TempDir {
    TempDir::new_in(cache("test-scratch")).unwrap()
}

/// The entries of a folder, sorted.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut entries: Vec<_> = listing.map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

pub(crate) fn cache(name: &str) -> PathBuf {
    let folder = target().join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// A test executable is `<target>/<profile>/deps/<name>`.
fn target() -> PathBuf {
    env::current_exe().unwrap().ancestors().nth(3).unwrap().to_owned()
}

fn prepared(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: run scripts/test, which builds and installs everything", path.display());
    path
}
