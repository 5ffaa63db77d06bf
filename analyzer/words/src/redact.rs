//! `redact`: a tag stands wherever a value of the program would.
//!
//! The switch is the whole process's, and cannot be turned off again, so that no explanation needs to pass it on or can
//! forget to. Values become text only in `number`, in `count` and in the report's `Viewer`, and each asks here.

use std::hash::{BuildHasher, RandomState};
use std::panic;
use std::sync::OnceLock;

use log::LevelFilter;

/// It is never written anywhere, so a guess at a value cannot be tried against its tag.
static KEY: OnceLock<RandomState> = OnceLock::new();

const TAG_LETTERS: u32 = 5;
/// A count up to this tells of the loop's shape. A greater one may give away a counter or a bound.
const EXACT_COUNTS: u64 = 100;

pub fn begin() {
    KEY.get_or_init(|| {
        // The finer levels quote the solver's queries, and a panic's message may quote anything.
        log::set_max_level(log::max_level().min(LevelFilter::Info));
        panic::set_hook(Box::new(|panic| {
            eprintln!(
                "hangproof: internal error: at {}",
                panic.location().map_or_else(String::new, |at| at.to_string())
            );
        }));
        RandomState::new()
    });
}

pub fn is_on() -> bool {
    KEY.get().is_some()
}

/// The text, or else its tag. Equal texts have equal tags, so what repeats can still be seen to.
pub fn value(text: String) -> String {
    let Some(key) = KEY.get() else { return text };
    let hash = key.hash_one(text);
    let letters = (0..TAG_LETTERS).map(|place| char::from(b'a' + (hash / 26_u64.pow(place) % 26) as u8));
    format!("<#{}>", letters.collect::<String>())
}

/// A number of iterations or objects, or else the next power of ten.
pub fn count(count: u64) -> u64 {
    if is_coarse(count) { 10_u64.saturating_pow((count - 1).ilog10() + 1) } else { count }
}

pub fn is_coarse(count: u64) -> bool {
    is_on() && count > EXACT_COUNTS
}
