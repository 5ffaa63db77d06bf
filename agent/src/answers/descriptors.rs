//! Whether a file descriptor has come to the end of its input or takes more output, found out without using it.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use hangproof_trace::fact::Position;
use rustix::process::{Resource, getrlimit};

use crate::jvm::os;

/// Its files claim the size 0, whatever they hold.
const PROC_FILE_SYSTEM: i64 = 0x9fa0;

pub(super) fn is_at_end(descriptor: i32) -> Option<bool> {
    let path = format!("/proc/self/fd/{descriptor}");
    let metadata = fs::metadata(&path).ok()?;
    let kind = metadata.file_type();
    if kind.is_file() {
        let position = info(descriptor, "pos:", 10)?;
        return (rustix::fs::statfs(&path).ok()?.f_type != PROC_FILE_SYSTEM).then_some(position >= metadata.len());
    }
    if kind.is_char_device() {
        return Some(metadata.rdev() == fs::metadata("/dev/null").ok()?.rdev());
    }
    (kind.is_fifo() || kind.is_socket()).then(|| os::is_drained_and_hung_up(descriptor))
}

pub(super) fn position(descriptor: i32) -> Option<Position> {
    let metadata = fs::metadata(format!("/proc/self/fd/{descriptor}")).ok().filter(fs::Metadata::is_file)?;
    Some(Position { offset: info(descriptor, "pos:", 10)?, length: metadata.len() })
}

/// None for a device of which that cannot be told.
pub(super) fn accepts_writes(descriptor: i32) -> Option<bool> {
    let path = format!("/proc/self/fd/{descriptor}");
    let Some(flags) = info(descriptor, "flags:", 8).map(|flags| flags as i32) else { return Some(false) };
    let metadata = fs::metadata(&path).ok()?;
    let (kind, is_device) =
        (metadata.file_type(), |name| fs::metadata(name).is_ok_and(|it| it.rdev() == metadata.rdev()));
    if flags & libc::O_ACCMODE == libc::O_RDONLY || os::is_broken(descriptor) {
        return Some(false);
    }
    if kind.is_file() {
        let (space, limit) = (rustix::fs::statvfs(&path).ok()?, getrlimit(Resource::Fsize).current);
        let is_full = (space.f_blocks > 0 && space.f_bavail == 0) || limit.is_some_and(|limit| metadata.len() >= limit);
        // A write to a file system without blocks, such as /proc, is a command that may be turned down.
        return (is_full || (limit.is_none() && space.f_blocks > 0)).then_some(!is_full);
    }
    if kind.is_char_device() && is_device("/dev/full") {
        return Some(false);
    }
    // Without blocking, a write fails whenever the reader lags behind.
    let is_known = kind.is_fifo() || kind.is_socket() || is_device("/dev/null") || os::is_terminal(descriptor);
    (is_known && flags & libc::O_NONBLOCK == 0).then_some(true)
}

pub(super) fn may_block(descriptor: i32) -> bool {
    let kind = fs::metadata(format!("/proc/self/fd/{descriptor}")).map(|metadata| metadata.file_type());
    !kind.is_ok_and(|kind| !kind.is_fifo() && !kind.is_socket())
}

fn info(descriptor: i32, label: &str, radix: u32) -> Option<u64> {
    let info = fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).ok()?;
    u64::from_str_radix(info.lines().find_map(|line| line.strip_prefix(label))?.trim(), radix).ok()
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Seek, Write};
    use std::os::fd::AsRawFd;

    use super::{accepts_writes, is_at_end};

    #[test]
    fn writes_fail_on_a_full_device_a_file_for_reading_and_a_broken_pipe() {
        let device = |name| std::fs::OpenOptions::new().write(true).open(name).unwrap();
        assert_eq!(accepts_writes(device("/dev/null").as_raw_fd()), Some(true));
        assert_eq!(accepts_writes(device("/dev/full").as_raw_fd()), Some(false));
        assert_eq!(accepts_writes(tempfile::tempfile().unwrap().as_raw_fd()), Some(true));
        assert_eq!(accepts_writes(std::fs::File::open("/dev/null").unwrap().as_raw_fd()), Some(false));
        let (reader, writer) = std::io::pipe().unwrap();
        assert_eq!(accepts_writes(writer.as_raw_fd()), Some(true));
        drop(reader);
        assert_eq!(accepts_writes(writer.as_raw_fd()), Some(false));
    }

    #[test]
    fn a_file_ends_at_its_size() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(b"text").unwrap();
        assert_eq!(is_at_end(file.as_raw_fd()), Some(true));
        file.rewind().unwrap();
        assert_eq!(is_at_end(file.as_raw_fd()), Some(false));
        assert_eq!(is_at_end(std::fs::File::open("/proc/self/maps").unwrap().as_raw_fd()), None);
    }

    #[test]
    fn a_socket_ends_when_it_is_closed_and_empty() {
        let (mut ours, mut theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        assert_eq!(is_at_end(ours.as_raw_fd()), Some(false));
        theirs.write_all(b"x").unwrap();
        theirs.shutdown(std::net::Shutdown::Write).unwrap();
        assert_eq!(is_at_end(ours.as_raw_fd()), Some(false));
        ours.read_exact(&mut [0]).unwrap();
        assert_eq!(is_at_end(ours.as_raw_fd()), Some(true));
    }
}
