//! HotSpot's compressed numbers, in which it keeps what it knows about compiled frames.

use crate::jdk::structs::{Address, Vm, unreadable};
use crate::jvm::Result;

const CHUNK: usize = 256;
const LONGEST_NUMBER: u32 = 5;
/// From this release on, no byte of a number is zero.
const FIRST_JDK_WITHOUT_ZEROS: u32 = 20;

pub struct Stream<'v> {
    vm: &'v Vm,
    next_chunk: Address,
    chunk: std::vec::IntoIter<u8>,
    excluded: u8,
}

impl<'v> Stream<'v> {
    pub fn new(vm: &'v Vm, java_version: u32, start: Address) -> Stream<'v> {
        let excluded = (java_version >= FIRST_JDK_WITHOUT_ZEROS).into();
        Stream { vm, next_chunk: start, chunk: Vec::new().into_iter(), excluded }
    }

    pub fn unsigned(&mut self) -> Result<u32> {
        decode(self.excluded, || self.byte())
    }

    pub fn signed(&mut self) -> Result<i32> {
        self.unsigned().map(|bits| (bits >> 1) as i32 ^ -((bits & 1) as i32))
    }

    pub fn long(&mut self) -> Result<i64> {
        let (low, high) = (self.signed()?, self.signed()?);
        Ok(i64::from(high) << 32 | i64::from(low as u32))
    }

    pub fn double_bits(&mut self) -> Result<i64> {
        let (high, low) = (self.unsigned()?.reverse_bits(), self.unsigned()?.reverse_bits());
        Ok((u64::from(high) << 32 | u64::from(low)) as i64)
    }

    fn byte(&mut self) -> Result<u8> {
        if self.chunk.as_slice().is_empty() {
            self.chunk = self.vm.some_bytes(self.next_chunk, CHUNK)?.into_iter();
            self.next_chunk += self.chunk.len() as u64;
        }
        self.chunk.next().ok_or_else(unreadable)
    }
}

/// Pack200's UNSIGNED5: the 64 highest bytes say that another follows.
fn decode(excluded: u8, mut byte: impl FnMut() -> Result<u8>) -> Result<u32> {
    let mut sum = 0u32;
    for position in 0..LONGEST_NUMBER {
        let byte = byte()?;
        let digit = byte.checked_sub(excluded).ok_or_else(unreadable)?;
        sum = sum.wrapping_add(u32::from(digit) << (6 * position));
        if byte < 192 {
            break;
        }
    }
    Ok(sum)
}

#[cfg(test)]
mod tests {
    fn decoded(excluded: u8, bytes: &[u8]) -> Option<u32> {
        let mut bytes = bytes.iter().copied();
        super::decode(excluded, || bytes.next().ok_or_else(super::unreadable)).ok()
    }

    #[test]
    fn decodes_both_encodings() {
        assert_eq!(decoded(0, &[191]), Some(191));
        assert_eq!(decoded(0, &[192, 1]), Some(256));
        assert_eq!(decoded(0, &[255, 252, 252, 252, 252]), Some(u32::MAX));
        assert_eq!(decoded(1, &[1]), Some(0));
        assert_eq!(decoded(1, &[192, 2]), Some(255));
    }

    #[test]
    fn refuses_an_excluded_byte_and_a_cut_number() {
        assert_eq!(decoded(1, &[0]), None);
        assert_eq!(decoded(0, &[200]), None);
    }
}
