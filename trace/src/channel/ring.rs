//! A byte ring with one writer and one reader, in different processes.
//!
//! Each side keeps its own position in private memory and only publishes it. The other side's position is checked
//! before use, and every index is reduced to the ring's size, so no content of the memory leads outside it.

use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};
use std::{hint, io, ptr};

use memmap2::MmapRaw;
use rustix::fs::{self, MemfdFlags, Mode, SealFlags};
use rustix::thread::futex;

use super::ChannelError;

pub(super) const CAPACITY: usize = 1 << 20;
const HEADER_SIZE: usize = 4096;
const MEMORY_SIZE: usize = HEADER_SIZE + 2 * CAPACITY;
/// Changes with the layout and with the trace format.
const SIGNATURE: u32 = 0x4850_0100 + crate::file::FORMAT_VERSION;
const SEALS: SealFlags = SealFlags::SHRINK.union(SealFlags::GROW).union(SealFlags::SEAL);

const LONGEST_SPIN: Duration = Duration::from_micros(60);
/// After spinning has stopped paying, it is tried again once in this many waits.
const SPIN_RETRY_INTERVAL: u32 = 64;

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Events,
    Commands,
}

#[repr(C)]
struct Header {
    signature: AtomicU32,
    written: [Counter; 2],
    read: [Counter; 2],
}

/// A count of bytes that wraps around, on a cache line of its own.
#[repr(C, align(128))]
struct Counter {
    bytes: AtomicU32,
    has_sleeper: AtomicU32,
}

pub(super) struct Memory(MmapRaw);

impl Memory {
    pub(super) fn create() -> io::Result<(Memory, OwnedFd)> {
        let file = fs::memfd_create("hangproof", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?;
        fs::fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        fs::ftruncate(&file, MEMORY_SIZE as u64)?;
        // If the file could shrink, touching the mapping would kill the JVM with SIGBUS.
        fs::fcntl_add_seals(&file, SEALS)?;
        let memory = Memory(MmapRaw::map_raw(&file)?);
        memory.header().signature.store(SIGNATURE, Ordering::SeqCst);
        Ok((memory, file))
    }

    pub(super) fn open(file: &OwnedFd) -> Result<Memory, ChannelError> {
        let is_sealed = fs::fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SEALS));
        if !is_sealed || !fs::fstat(file).is_ok_and(|status| status.st_size == MEMORY_SIZE as i64) {
            return Err(ChannelError::NotInherited);
        }
        let memory = Memory(MmapRaw::map_raw(file)?);
        let is_ours = memory.header().signature.load(Ordering::SeqCst) == SIGNATURE;
        is_ours.then_some(memory).ok_or(ChannelError::NotInherited)
    }

    fn header(&self) -> &Header {
        // SAFETY: The mapping is page-aligned and larger than a header, which is made of atomics that any bits suit.
        unsafe { &*self.0.as_ptr().cast() }
    }
}

/// One side of a ring: it is either only written or only read.
pub(super) struct Ring {
    memory: Arc<Memory>,
    index: usize,
    position: u32,
    spinner: Spinner,
}

impl Ring {
    pub(super) fn new(memory: Arc<Memory>, direction: Direction) -> Ring {
        Ring { memory, index: direction as usize, position: 0, spinner: Spinner { budget: LONGEST_SPIN, waits: 0 } }
    }

    /// Writes what fits before the ring is full or wraps, and says how much that was.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<usize, ChannelError> {
        let header = self.memory.header();
        let used = distance(header.read[self.index].bytes.load(Ordering::Acquire), self.position)?;
        let (start, count) = self.span(bytes.len().min(CAPACITY - used));
        // SAFETY: `span` stays inside this ring, `count` is at most `bytes.len()`, and `bytes` is private memory.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), start, count) };
        self.position = self.position.wrapping_add(count as u32);
        header.written[self.index].publish(self.position);
        Ok(count)
    }

    /// Appends at most `most` bytes to `sink`, and says how many.
    pub(super) fn read(&mut self, sink: &mut Vec<u8>, most: usize) -> Result<usize, ChannelError> {
        let header = self.memory.header();
        let available = distance(self.position, header.written[self.index].bytes.load(Ordering::Acquire))?;
        let (start, count) = self.span(available.min(most));
        if count > 0 {
            let old_length = sink.len();
            sink.resize(old_length + count, 0);
            // SAFETY: `span` stays inside this ring, and `sink` has just grown by `count`. Only the copy is parsed.
            unsafe { ptr::copy_nonoverlapping(start, sink[old_length..].as_mut_ptr(), count) };
            self.position = self.position.wrapping_add(count as u32);
            header.read[self.index].publish(self.position);
        }
        Ok(count)
    }

    pub(super) fn wait_for_bytes(&mut self, timeout: Duration) -> bool {
        self.memory.header().written[self.index].wait_while(self.position, timeout, &mut self.spinner)
    }

    pub(super) fn wait_for_room(&mut self, timeout: Duration) -> bool {
        let when_full = self.position.wrapping_sub(CAPACITY as u32);
        self.memory.header().read[self.index].wait_while(when_full, timeout, &mut self.spinner)
    }

    /// The address of this side's position, and how many of `wanted` bytes lie between it and the ring's end.
    fn span(&self, wanted: usize) -> (*mut u8, usize) {
        let offset = self.position as usize % CAPACITY;
        let start = self.memory.0.as_mut_ptr().wrapping_add(HEADER_SIZE + self.index * CAPACITY + offset);
        (start, wanted.min(CAPACITY - offset))
    }
}

fn distance(read: u32, written: u32) -> Result<usize, ChannelError> {
    Some(written.wrapping_sub(read) as usize).filter(|&bytes| bytes <= CAPACITY).ok_or(ChannelError::Malformed)
}

impl Counter {
    fn publish(&self, bytes: u32) {
        self.bytes.store(bytes, Ordering::SeqCst);
        if self.has_sleeper.load(Ordering::SeqCst) != 0 && self.has_sleeper.swap(0, Ordering::SeqCst) != 0 {
            // A sleeper that is not woken still times out.
            let _ = futex::wake(&self.bytes, futex::Flags::empty(), 1);
        }
    }

    /// Says whether the count has moved on from `old`.
    fn wait_while(&self, old: u32, timeout: Duration, spinner: &mut Spinner) -> bool {
        let has_moved = || self.bytes.load(Ordering::SeqCst) != old;
        if spinner.spin_until(has_moved) {
            return true;
        }
        self.has_sleeper.store(1, Ordering::SeqCst);
        let timeout = futex::Timespec { tv_sec: timeout.as_secs() as _, tv_nsec: timeout.subsec_nanos() as _ };
        // Whatever ended the wait, the count tells what happened.
        let _ = futex::wait(&self.bytes, futex::Flags::empty(), old, Some(&timeout));
        self.has_sleeper.store(0, Ordering::SeqCst);
        has_moved()
    }
}

/// Spins while that pays. It does not when the other side needs this core.
struct Spinner {
    budget: Duration,
    waits: u32,
}

impl Spinner {
    fn spin_until(&mut self, is_done: impl Fn() -> bool) -> bool {
        self.waits = self.waits.wrapping_add(1);
        let budget = if self.waits.is_multiple_of(SPIN_RETRY_INTERVAL) { LONGEST_SPIN } else { self.budget };
        let start = Instant::now();
        while start.elapsed() < budget {
            if is_done() {
                self.budget = LONGEST_SPIN;
                return true;
            }
            hint::spin_loop();
        }
        self.budget /= 2;
        false
    }
}
