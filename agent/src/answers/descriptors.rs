//! Whether a file descriptor has come to the end of its input, found out without reading from it.

use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt};

use crate::jvm::os;

/// Its files claim the size 0, whatever they hold.
const PROC_FILE_SYSTEM: i64 = 0x9fa0;

pub(super) fn is_at_end(descriptor: i32) -> Option<bool> {
    let path = format!("/proc/self/fd/{descriptor}");
    let metadata = fs::metadata(&path).ok()?;
    let kind = metadata.file_type();
    if kind.is_file() {
        let info = fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).ok()?;
        let position: u64 = info.lines().find_map(|line| line.strip_prefix("pos:"))?.trim().parse().ok()?;
        return (rustix::fs::statfs(&path).ok()?.f_type != PROC_FILE_SYSTEM).then_some(position >= metadata.len());
    }
    if kind.is_char_device() {
        return Some(metadata.rdev() == fs::metadata("/dev/null").ok()?.rdev());
    }
    (kind.is_fifo() || kind.is_socket()).then(|| os::is_drained_and_hung_up(descriptor))
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Seek, Write};
    use std::os::fd::AsRawFd;

    use super::is_at_end;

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
