//! The JVM's strings, which are in modified UTF-8.

use std::ffi::{CStr, c_char};

/// # Safety
/// `text` must be null or end in a zero byte.
pub(super) unsafe fn decode_c_string(text: *const c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: The caller vouches for the string.
    hangproof_bytecode::decode_text(unsafe { CStr::from_ptr(text) }.to_bytes())
}
