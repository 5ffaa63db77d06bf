//! Finding a project's configuration files, and replacing one whole or not at all.

use std::collections::HashSet;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::{fs, str};

use anyhow::{Context, ensure};
use rustix::fs::{Access, access};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::toggle::Ide;

/// Large, and any configuration in them is a copy or somebody else's.
const SKIPPED_FOLDERS: [&str; 4] = [".git", ".gradle", "node_modules", "target"];

const MOST_MEBIBYTES: u64 = 16;

pub struct File {
    pub ide: Ide,
    pub path: PathBuf,
}

pub fn files(project: &Path, is_wanted: impl Fn(Ide) -> bool) -> io::Result<Vec<File>> {
    fs::read_dir(project)?;
    let named = [(Ide::IntelliJ, ".idea/workspace.xml"), (Ide::VsCode, ".vscode/launch.json")];
    let mut files: Vec<_> = named.into_iter().map(|(ide, path)| File { ide, path: project.join(path) }).collect();
    files.retain(|file| is_wanted(file.ide) && !file.path.symlink_metadata().is_err_and(|error| is_absent(&error)));

    let mut add = |folder: &Path, kinds: &[(&str, Ide)]| {
        let kinds: Vec<_> = kinds.iter().copied().filter(|&(_, ide)| is_wanted(ide)).collect();
        if kinds.is_empty() {
            return;
        }
        for path in walk(folder) {
            let name = path.as_os_str().as_encoded_bytes();
            let kind = kinds.iter().find(|(suffix, _)| name.ends_with(suffix.as_bytes()));
            files.extend(kind.map(|&(_, ide)| File { ide, path }));
        }
    };
    add(&project.join(".idea/runConfigurations"), &[(".xml", Ide::IntelliJ)]);
    // A walk follows no link but its root, and `.run` may be one.
    add(&project.join(".run"), &[(".run.xml", Ide::IntelliJ)]);
    add(project, &[(".run.xml", Ide::IntelliJ), (".launch", Ide::Eclipse)]);

    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())));
    files.sort_by(|left, right| (left.ide.id(), &left.path).cmp(&(right.ide.id(), &right.path)));
    Ok(files)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Leaves out the folders that cannot be read, as the IDE cannot read them either.
fn walk(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name));
    entries.flatten().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path())
}

impl File {
    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn read(&self) -> anyhow::Result<String> {
        let metadata = self.path.metadata().context("cannot read it")?;
        // Reading a pipe would never end.
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MOST_MEBIBYTES << 20, "it is larger than {MOST_MEBIBYTES} MiB");
        let bytes = fs::read(&self.path).context("cannot read it")?;
        // UTF-16 without a byte order mark passes for UTF-8, but has zeros.
        let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
        Ok(text.context("it is not UTF-8; save it as UTF-8")?.to_owned())
    }

    /// Does not touch a file that stays the same.
    pub fn update(&self, change: impl FnOnce(&str) -> anyhow::Result<String>) -> anyhow::Result<()> {
        let old = self.read()?;
        let new = change(&old)?;
        if new == old {
            return Ok(());
        }
        // A link stays a link: the file that it names is replaced.
        let path = self.path.canonicalize().context("cannot read it")?;
        let metadata = path.metadata().context("cannot read it")?;
        ensure!(!metadata.permissions().readonly() && access(&path, Access::WRITE_OK).is_ok(), "it is read-only");
        // An IDE that is open saves its files at any moment.
        ensure!(self.read()? == old, "another program has just changed it; try again");
        replace(&path, &metadata, &new).context("cannot write it")
    }
}

fn replace(path: &Path, old: &fs::Metadata, text: &str) -> io::Result<()> {
    let mut new = NamedTempFile::with_prefix_in(".hangproof-", path.parent().unwrap_or(path))?;
    new.write_all(text.as_bytes())?;
    // Only root can give a file away. Anybody else keeps at least the group, if they are in it.
    let _ = fchown(&new, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&new, None, Some(old.gid())));
    new.as_file().set_permissions(old.permissions())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
