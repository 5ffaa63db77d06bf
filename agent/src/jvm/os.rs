//! The few things that the agent needs from the C library.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{io, mem};

/// The path from which this library was loaded.
pub fn library_path() -> Option<PathBuf> {
    // SAFETY: Zero suits every field. On success the name belongs to the loader, and lasts as long as this code.
    unsafe {
        let mut info: libc::Dl_info = mem::zeroed();
        let is_found = libc::dladdr(library_path as *const libc::c_void, &mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

/// The address of something that the JVM's own library exports.
pub fn jvm_symbol(name: &CStr) -> Option<usize> {
    // SAFETY: Nothing is loaded, the names end in a zero byte, and the JVM keeps its library open.
    unsafe {
        let library = libc::dlopen(c"libjvm.so".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return None;
        }
        let address = libc::dlsym(library, name.as_ptr()).addr();
        libc::dlclose(library);
        (address != 0).then_some(address)
    }
}

/// Whether the other end of a pipe or socket has stopped writing, and left nothing unread.
pub fn is_drained_and_hung_up(descriptor: i32) -> bool {
    let (mut polled, mut unread) = (libc::pollfd { fd: descriptor, events: libc::POLLRDHUP, revents: 0 }, 1);
    // SAFETY: Neither call changes the descriptor, whatever it is by now, and both write to local variables.
    let is_known =
        unsafe { libc::poll(&mut polled, 1, 0) == 1 && libc::ioctl(descriptor, libc::FIONREAD, &mut unread) == 0 };
    is_known
        && unread == 0
        && polled.revents & (libc::POLLHUP | libc::POLLRDHUP) != 0
        && polled.revents & libc::POLLERR == 0
}

/// Whether a pipe, socket or terminal has lost its other end.
pub fn is_broken(descriptor: i32) -> bool {
    let mut polled = libc::pollfd { fd: descriptor, events: 0, revents: 0 };
    // SAFETY: The call does not change the descriptor, whatever it is by now, and writes to a local variable.
    unsafe { libc::poll(&mut polled, 1, 0) != 0 }
}

/// The descriptor's own position stays where it is.
pub fn read_at(descriptor: i32, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    // SAFETY: The call does not change the descriptor, whatever it is by now, and writes to one slice.
    let count = unsafe { libc::pread(descriptor, buffer.as_mut_ptr().cast(), buffer.len(), position as libc::off_t) };
    count.try_into().map_err(|_| io::Error::last_os_error())
}

pub fn is_terminal(descriptor: i32) -> bool {
    // SAFETY: The call only asks about the descriptor, whatever it is by now.
    unsafe { libc::isatty(descriptor) == 1 }
}

pub fn is_open_for_writing(descriptor: i32) -> bool {
    // SAFETY: The call only asks about the descriptor, whatever it is by now.
    let flags = unsafe { libc::fcntl(descriptor, libc::F_GETFL) };
    flags >= 0 && flags & libc::O_ACCMODE != libc::O_RDONLY
}

/// How many threads want each processor now, and at least 1.
pub fn crowding() -> u32 {
    let load = std::fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = load.split([' ', '/']).nth(3).and_then(|count| count.parse::<u32>().ok()).unwrap_or(0);
    // SAFETY: The call has no effect. It counts the whole machine's processors, as that file does its threads.
    let processors = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as u32;
    (runnable / processors).max(1)
}

/// Copies as much as is mapped, and says how much that was.
pub fn read_own_memory(address: usize, buffer: &mut [u8]) -> Option<usize> {
    let to = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let from = libc::iovec { iov_base: std::ptr::without_provenance_mut(address), iov_len: buffer.len() };
    // SAFETY: The system checks the source, and the destination is one slice.
    unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) }.try_into().ok()
}

/// Whether the page with this address takes up memory now.
pub fn is_in_memory(address: usize) -> bool {
    let mut state = 0;
    // SAFETY: The page is not touched, and its one byte of state goes to a local variable.
    unsafe {
        let page = address - address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::mincore(std::ptr::without_provenance_mut(page), 1, &mut state) == 0 && state & 1 != 0
    }
}

/// Ends the process without running the destructors of a JVM whose threads are still at work.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: `_exit` may be called at any time.
    unsafe { libc::_exit(status) }
}
