//! The saved trace: both sides of a conversation, in order.
//!
//! A file is the magic line, the format version, the entries (each a length and its postcard bytes), the end marker,
//! and a checksum of all that comes before it. Numbers are little-endian.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::event::{Command, Event, Recorder};
use crate::fact::{Datum, Fact};

pub const FORMAT_VERSION: u32 = 2;
/// The size in bytes of the largest trace that is written or read.
pub const SIZE_LIMIT: u64 = 512 << 20;

const MAGIC: &[u8; 16] = b"hangproof trace\n";
const END_MARKER: &[u8; 8] = b"\nthe end";
const HEADER_SIZE: usize = MAGIC.len() + size_of::<u32>();
const TRAILER_SIZE: usize = END_MARKER.len() + size_of::<u64>();

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Event(Event),
    Command(Command),
}

/// Each variant prints as one line, to follow the file's name and a colon.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a hangproof trace")]
    Foreign,
    #[error(
        "the trace has format {0}, and this hangproof reads formats 1 to {FORMAT_VERSION}; use the one that saved it"
    )]
    OtherVersion(u32),
    #[error("the trace is truncated")]
    Truncated,
    #[error("the trace is damaged")]
    Damaged,
    #[error("the trace is larger than the limit of {} MiB", SIZE_LIMIT >> 20)]
    TooLarge,
}

/// Streams entries to a file, which reads as truncated until it is finished.
pub struct Writer {
    file: BufWriter<File>,
    checksum: Checksum,
    size: u64,
}

impl Writer {
    pub fn create(path: impl AsRef<Path>) -> Result<Writer, FileError> {
        let mut writer = Writer { file: BufWriter::new(File::create(path)?), checksum: Checksum::EMPTY, size: 0 };
        writer.write(MAGIC)?;
        writer.write(&FORMAT_VERSION.to_le_bytes())?;
        Ok(writer)
    }

    pub fn append(&mut self, entry: &Entry) -> Result<(), FileError> {
        let bytes = postcard::to_stdvec(entry).map_err(io::Error::other)?;
        if self.size + (size_of::<u32>() + bytes.len() + TRAILER_SIZE) as u64 > SIZE_LIMIT {
            return Err(FileError::TooLarge);
        }
        self.write(&(bytes.len() as u32).to_le_bytes())?;
        self.write(&bytes)
    }

    pub fn finish(mut self) -> Result<(), FileError> {
        self.write(END_MARKER)?;
        self.file.write_all(&self.checksum.0.to_le_bytes())?;
        Ok(self.file.flush()?)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), FileError> {
        self.checksum = self.checksum.with(bytes);
        self.size += bytes.len() as u64;
        Ok(self.file.write_all(bytes)?)
    }
}

/// The entries of an older format are brought up to date.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<Entry>, FileError> {
    let file = File::open(path)?;
    let mut bytes = Vec::new();
    (&file).take(HEADER_SIZE as u64).read_to_end(&mut bytes)?;
    let version = check_header(&bytes)?;
    if file.metadata()?.len() > SIZE_LIMIT {
        return Err(FileError::TooLarge);
    }
    // A pipe has no length to ask for.
    file.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(FileError::TooLarge);
    }
    let mut entries = decode(&bytes)?;
    if version == 1 {
        migrate_format_1(&mut entries);
    }
    Ok(entries)
}

/// In format 1, the `ahead` recorder gave `Null` for a slot that it could not read, and `Bits(0)` for every null.
fn migrate_format_1(entries: &mut [Entry]) {
    let mut is_ahead = false;
    for entry in entries {
        match entry {
            Entry::Event(Event::Check(check)) => is_ahead = check.recorder == Recorder::Ahead,
            Entry::Event(Event::Answer(facts)) if is_ahead => {
                for fact in facts {
                    let Fact::Frames(frames) = fact else { continue };
                    let slots = frames.iter_mut().flat_map(|frame| frame.locals.iter_mut().chain(&mut frame.operands));
                    slots.filter(|slot| **slot == Datum::Null).for_each(|slot| *slot = Datum::Unread);
                }
            }
            _ => {}
        }
    }
}

/// Gives the format version.
fn check_header(header: &[u8]) -> Result<u32, FileError> {
    let (magic, version) = header.split_at(header.len().min(MAGIC.len()));
    if magic.is_empty() || !MAGIC.starts_with(magic) {
        return Err(FileError::Foreign);
    }
    match u32::from_le_bytes(version.try_into().map_err(|_| FileError::Truncated)?) {
        version @ 1..=FORMAT_VERSION => Ok(version),
        other => Err(FileError::OtherVersion(other)),
    }
}

fn decode(bytes: &[u8]) -> Result<Vec<Entry>, FileError> {
    let (summed, checksum) = bytes.split_last_chunk().ok_or(FileError::Truncated)?;
    let body = summed.strip_suffix(END_MARKER).and_then(|body| body.get(HEADER_SIZE..));
    let mut rest = body.ok_or(FileError::Truncated)?;
    if Checksum::EMPTY.with(summed).0 != u64::from_le_bytes(*checksum) {
        return Err(FileError::Damaged);
    }
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let (length, tail) = rest.split_first_chunk().ok_or(FileError::Damaged)?;
        let (entry, tail) = tail.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(FileError::Damaged)?;
        entries.push(postcard::from_bytes(entry).map_err(|_| FileError::Damaged)?);
        rest = tail;
    }
    Ok(entries)
}

/// FNV-1a, 64 bits wide. It finds accidents, not forgeries.
#[derive(Clone, Copy)]
struct Checksum(u64);

impl Checksum {
    const EMPTY: Checksum = Checksum(0xcbf2_9ce4_8422_2325);

    fn with(self, bytes: &[u8]) -> Checksum {
        Checksum(bytes.iter().fold(self.0, |sum, &byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }
}

#[cfg(test)]
mod tests {
    use tempfile::NamedTempFile;

    use fastrand::Rng;

    use super::*;
    use crate::question::Question;
    use crate::samples::random_steps;

    fn sample() -> (Vec<Entry>, Vec<u8>) {
        let mut random = Rng::with_seed(2);
        let mut entries: Vec<_> = (0..8).map(|_| Entry::Event(random_steps(&mut random, 20))).collect();
        entries.push(Entry::Command(Command::Ask(Question::Reach)));
        let file = NamedTempFile::new().unwrap();
        let mut writer = Writer::create(&file).unwrap();
        entries.iter().for_each(|entry| writer.append(entry).unwrap());
        writer.finish().unwrap();
        (entries, std::fs::read(&file).unwrap())
    }

    fn read_bytes(bytes: &[u8]) -> Result<Vec<Entry>, FileError> {
        let file = NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        read(&file)
    }

    #[test]
    fn entries_come_back() {
        let (entries, bytes) = sample();
        assert_eq!(read_bytes(&bytes).unwrap(), entries);
    }

    #[test]
    fn every_prefix_is_truncated() {
        let (_, bytes) = sample();
        for length in 1..bytes.len() {
            assert!(matches!(read_bytes(&bytes[..length]), Err(FileError::Truncated)), "at {length}");
        }
    }

    #[test]
    fn every_changed_byte_is_damage() {
        let (_, bytes) = sample();
        let mut random = Rng::with_seed(3);
        for index in HEADER_SIZE..bytes.len() - TRAILER_SIZE {
            let mut damaged = bytes.clone();
            damaged[index] ^= 1 << random.usize(..8);
            assert!(matches!(read_bytes(&damaged), Err(FileError::Damaged)), "at {index}");
        }
    }

    #[test]
    fn foreign_newer_and_huge_files_are_refused() {
        assert!(matches!(read_bytes(b""), Err(FileError::Foreign)));
        assert!(matches!(read_bytes(b"{\"format\": 1}"), Err(FileError::Foreign)));
        let (_, mut bytes) = sample();
        let huge = NamedTempFile::new().unwrap();
        std::fs::write(&huge, &bytes).unwrap();
        huge.as_file().set_len(SIZE_LIMIT + 1).unwrap();
        assert!(matches!(read(&huge), Err(FileError::TooLarge)));
        bytes[MAGIC.len()] = 99;
        assert!(matches!(read_bytes(&bytes), Err(FileError::OtherVersion(99))));
    }

    fn slots(entries: Vec<Entry>) -> Vec<Datum> {
        let facts =
            entries.into_iter().flat_map(|it| if let Entry::Event(Event::Answer(facts)) = it { facts } else { vec![] });
        let frames = facts.flat_map(|fact| if let Fact::Frames(frames) = fact { frames } else { vec![] });
        frames.flat_map(|frame| [frame.locals, frame.operands].concat()).collect()
    }

    #[test]
    fn what_an_attach_of_format_1_could_not_read_is_not_taken_for_null() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/traces/format-1-attach.hpt");
        let saved = slots(decode(&std::fs::read(path).unwrap()).unwrap());
        assert!(saved.contains(&Datum::Null));
        let expected: Vec<_> = saved.into_iter().map(|it| if it == Datum::Null { Datum::Unread } else { it }).collect();
        assert_eq!(slots(read(path).unwrap()), expected);
    }

    #[test]
    fn the_steps_of_format_1_are_read_as_they_were_saved() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/traces/format-1.hpt");
        assert_eq!(read(path).unwrap(), decode(&std::fs::read(path).unwrap()).unwrap());
    }
}
