//! The JVM's modified UTF-8, in which each UTF-16 unit is encoded by itself.

use std::ffi::{CStr, c_char};

/// # Safety
/// `text` must be null or end in a zero byte.
pub(super) unsafe fn decode_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: The caller vouches for the string.
    decode(unsafe { CStr::from_ptr(text) }.to_bytes())
}

fn decode(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.to_owned();
    }
    let mut units: Vec<u16> = Vec::new();
    for &byte in bytes {
        match (byte, units.last_mut()) {
            (0x80..0xc0, Some(unit)) => *unit = *unit << 6 | u16::from(byte & 0x3f),
            (0xc0..0xe0, _) => units.push(u16::from(byte & 0x1f)),
            (0xe0.., _) => units.push(u16::from(byte & 0x0f)),
            _ => units.push(u16::from(byte)),
        }
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    #[test]
    fn zero_and_surrogate_pairs_are_decoded() {
        assert_eq!(super::decode(b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80"), "a\0é\u{1f600}");
    }
}
