//! Where the agent is: installed with this executable, or carried inside it and unpacked.

use std::env;
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use rustix::fs::Mode;
use rustix::process::{getegid, geteuid};
use tempfile::NamedTempFile;

pub const AGENT: &str = "libhangproof.so";

/// Empty if the agent was built beside this executable. See `build.rs`.
static CARRIED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/carried-agent"));

const PRIVATE: u32 = 0o700;

/// The absolute path of an agent that will find its analyzer with no `analyzer=` option.
pub fn find_agent() -> anyhow::Result<PathBuf> {
    let executable = env::current_exe().context("cannot find this executable")?;
    if !CARRIED.is_empty() {
        let data = data_home().context("cannot unpack the agent: set HOME or XDG_DATA_HOME")?;
        let context = || format!("cannot unpack the agent into {}", data.join("hangproof").display());
        return unpack(CARRIED, &executable, &data).with_context(context);
    }
    let beside = executable.with_file_name(AGENT);
    let in_lib = executable.ancestors().nth(2).map(|prefix| prefix.join("lib").join(AGENT));
    let found = [Some(beside.clone()), in_lib].into_iter().flatten().find(|path| path.is_file());
    found.with_context(|| format!("cannot find the agent {}; build it with 'cargo build --release'", beside.display()))
}

/// Not the cache: a JVM does not start if the agent in its run configuration has been cleaned away.
fn data_home() -> Option<PathBuf> {
    let candidates =
        [env::var_os("XDG_DATA_HOME").map(PathBuf::from), env::home_dir().map(|home| home.join(".local/share"))];
    candidates.into_iter().flatten().find(|path| path.is_absolute())
}

/// The agent finds its analyzer beside itself. That is a copy and not a link, so that an upgrade cannot pair the old
/// agent with the new analyzer.
fn unpack(agent: &[u8], executable: &Path, data: &Path) -> anyhow::Result<PathBuf> {
    // Checked first too, so that root leaves nothing behind in the home of whoever ran `sudo`.
    check_ancestors(data.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(data))?;
    DirBuilder::new().recursive(true).mode(PRIVATE).create(data)?;
    let mut folder = check_ancestors(data)?;
    for name in ["hangproof", &folder_name(executable)] {
        folder.push(name);
        make_private(&folder)?;
    }
    store(&folder.join("hangproof"), &fs::read(executable)?)?;
    store(&folder.join(AGENT), agent)?;
    Ok(folder.join(AGENT))
}

/// The same for every version that is installed at one path, so FNV-1a and not a library's hash, which may change.
fn folder_name(executable: &Path) -> String {
    let step = |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", executable.as_os_str().as_encoded_bytes().iter().fold(0x811c_9dc5, step))
}

/// Whoever can rename a folder above the agent can have the JVM run their code. Returns the path without links.
fn check_ancestors(folder: &Path) -> anyhow::Result<PathBuf> {
    let folder = folder.canonicalize()?;
    for ancestor in folder.ancestors() {
        let metadata = ancestor.metadata()?;
        let mode = Mode::from_raw_mode(metadata.mode());
        let is_owner_trusted = metadata.uid() == 0 || metadata.uid() == geteuid().as_raw();
        // Many systems give each user a group of their own, and let it write.
        let is_foreign_group = mode.contains(Mode::WGRP) && metadata.gid() != getegid().as_raw();
        let is_open = (mode.contains(Mode::WOTH) || is_foreign_group) && !mode.contains(Mode::SVTX);
        if is_open || !is_owner_trusted {
            bail!("another user can change {}; set XDG_DATA_HOME to a folder of your own", ancestor.display());
        }
    }
    Ok(folder)
}

fn make_private(folder: &Path) -> anyhow::Result<()> {
    match DirBuilder::new().mode(PRIVATE).create(folder) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error.into()),
        _ => {}
    }
    let metadata = folder.symlink_metadata()?;
    let is_private = metadata.is_dir() && metadata.uid() == geteuid().as_raw() && metadata.mode() & 0o777 == PRIVATE;
    ensure!(is_private, "{} is not a folder of yours with mode 700; remove it", folder.display());
    Ok(())
}

/// By renaming, since a running JVM may have the old file mapped.
fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|stored| stored == bytes) {
        return Ok(());
    }
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(PRIVATE))?;
    file.as_file().sync_all()?;
    // A file that is still open for writing cannot be executed.
    Ok(file.into_temp_path().persist(path)?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{chown, symlink};

    use tempfile::TempDir;

    use super::*;

    /// A home with an executable in it.
    fn home() -> (TempDir, PathBuf) {
        let home = TempDir::new().unwrap();
        let executable = home.path().join("executable");
        fs::write(&executable, "analyzer 1").unwrap();
        (home, executable)
    }

    #[track_caller]
    fn check_refusal(prepare: impl FnOnce(&Path), reason: &str) {
        let (home, executable) = home();
        prepare(home.path());
        let error = unpack(b"agent", &executable, home.path()).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert!(!home.path().join("hangproof").join(folder_name(&executable)).exists());
    }

    #[test]
    fn an_upgrade_replaces_both_files_at_the_same_private_path() {
        let (home, executable) = home();
        let data = home.path().join("new/share");
        let agent = unpack(b"agent 1", &executable, &data).unwrap();
        assert_eq!(agent.parent().unwrap().metadata().unwrap().mode() & 0o777, 0o700);

        let inode = || agent.metadata().unwrap().ino();
        let first = inode();
        unpack(b"agent 1", &executable, &data).unwrap();
        assert_eq!(inode(), first);

        fs::write(&executable, "analyzer 2").unwrap();
        assert_eq!(unpack(b"agent 2", &executable, &data).unwrap(), agent);
        assert_ne!(inode(), first);
        assert_eq!(fs::read(&agent).unwrap(), b"agent 2");
        assert_eq!(fs::read(agent.with_file_name("hangproof")).unwrap(), b"analyzer 2");
    }

    #[test]
    fn the_folders_name_never_changes() {
        assert_eq!(folder_name(Path::new("foobar")), "bf9cf968");
    }

    #[test]
    fn a_folder_that_others_could_have_filled_is_refused() {
        let open = |folder: &Path| fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
        let open_folder = |home: &Path| {
            fs::create_dir(home.join("hangproof")).unwrap();
            open(&home.join("hangproof"));
        };
        check_refusal(open, "another user can change");
        check_refusal(open_folder, "not a folder of yours");
        check_refusal(|home| symlink(".", home.join("hangproof")).unwrap(), "not a folder of yours");
        // Only root can make a folder for somebody else.
        if geteuid().is_root() {
            let give_away = |folder: &Path| chown(folder, Some(1), None).unwrap();
            let foreign_folder = |home: &Path| {
                make_private(&home.join("hangproof")).unwrap();
                give_away(&home.join("hangproof"));
            };
            check_refusal(give_away, "another user can change");
            check_refusal(foreign_folder, "not a folder of yours");
        }
    }
}
