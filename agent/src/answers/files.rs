//! Whether the program's own writes can change something that it reads. Whatever cannot be found out counts as a yes.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use hangproof_trace::question::FileName;

/// The major and minor number of `/dev/ptmx`. What is written to it comes back, as an echo or at its terminal.
const TERMINAL_MASTER: (u32, u32) = (5, 2);

pub(super) fn feeds(written: &FileName, source: &FileName) -> bool {
    try_feeds(written, source).unwrap_or(true)
}

fn try_feeds(written: &FileName, source: &FileName) -> Option<bool> {
    let path = path_of(written)?;
    // A file that is written by its name is also made and renamed, which changes its folder.
    let folder = matches!(written, FileName::Path(_)).then(|| folder_of(&path));
    let changed: Vec<Metadata> = [Some(&*path), folder].into_iter().flatten().flat_map(fs::metadata).collect();
    if changed.is_empty() {
        return None;
    }
    if let FileName::Mapping(address) = *source {
        // Under overlayfs the device of a mapping is not that of its file.
        let inode = mapped_inode(address)?;
        return Some(changed.iter().any(|it| it.ino() == inode));
    }
    let source_path = path_of(source)?;
    let read = match fs::metadata(&source_path) {
        Ok(read) => read,
        // The JVM may encode any other name in another way, and a link may lead to a file that is yet to be made.
        Err(error) if error.kind() == ErrorKind::NotFound && matches!(source, FileName::Path(it) if it.is_ascii()) => {
            return Some(folder.is_some() && (source_path.is_symlink() || source_path.file_name() == path.file_name()));
        }
        Err(_) => return None,
    };
    if read.file_type().is_char_device() && matches!(source, FileName::Descriptor(_)) {
        let is_master = |it: &Metadata| (rustix::fs::major(it.rdev()), rustix::fs::minor(it.rdev())) == TERMINAL_MASTER;
        return Some(changed.iter().any(is_master));
    }
    // Those files tell of the process, and so of its writes.
    Some(is_of_process(&source_path)? || changed.iter().any(|it| (it.dev(), it.ino()) == (read.dev(), read.ino())))
}

fn is_of_process(path: &Path) -> Option<bool> {
    Some(rustix::fs::statfs(path).ok()?.f_type == rustix::fs::PROC_SUPER_MAGIC)
}

/// What lies under `/proc` depends on the thread that asks.
pub(super) fn is_missing(path: &str) -> bool {
    let existing = Path::new(path).ancestors().skip(1).map(|it| Path::new(".").join(it)).find(|it| it.exists());
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound)
        && existing.is_some_and(|folder| is_of_process(&folder) != Some(true))
}

/// Whether the address is in memory that no file stands behind.
pub(super) fn is_allocated(address: u64) -> bool {
    mapped_inode(address) == Some(0)
}

fn mapped_inode(address: u64) -> Option<u64> {
    String::from_utf8_lossy(&fs::read("/proc/self/maps").ok()?).lines().find_map(|line| {
        let mut columns = line.split_whitespace();
        let (start, end) = columns.next()?.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        columns.nth(3).filter(|_| range.contains(&address))?.parse().ok()
    })
}

fn path_of(file: &FileName) -> Option<PathBuf> {
    match file {
        FileName::Descriptor(number) => Some(format!("/proc/self/fd/{number}").into()),
        FileName::Path(path) => Some(path.into()),
        FileName::Mapping(_) => None,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    fn open(file: &impl AsRawFd) -> FileName {
        FileName::Descriptor(file.as_raw_fd())
    }

    fn named(path: &Path) -> FileName {
        FileName::Path(path.to_str().unwrap().to_owned())
    }

    #[test]
    fn a_file_is_the_same_by_any_name() {
        let (file, other) = (tempfile::NamedTempFile::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
        assert!(feeds(&open(&file), &named(file.path())));
        assert!(feeds(&open(&file), &open(&file.reopen().unwrap())));
        assert!(!feeds(&open(&file), &named(other.path())));
        assert!(feeds(&open(&file), &FileName::Descriptor(-1)));
    }

    #[test]
    fn a_pipe_feeds_itself_and_a_device_does_not() {
        let ((reader, writer), null) = (std::io::pipe().unwrap(), fs::File::open("/dev/null").unwrap());
        assert!(feeds(&open(&writer), &open(&reader)));
        assert!(!feeds(&open(&null), &open(&null)));
    }

    #[test]
    fn making_a_file_changes_its_name_and_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let log = named(&folder.path().join("log.1"));
        assert!(feeds(&log, &log));
        assert!(feeds(&log, &named(folder.path())));
        assert!(!feeds(&log, &named(&folder.path().join("stop"))));
    }

    #[test]
    fn code_is_mapped_from_a_file_and_the_heap_is_not() {
        let (code, heap) = (folder_of as *const () as u64, Box::new(0u8));
        assert!(is_allocated(&raw const *heap as u64));
        assert!(!is_allocated(code) && !is_allocated(0));
        assert!(feeds(&named(&std::env::current_exe().unwrap()), &FileName::Mapping(code)));
    }
}
