//! The pieces of which a class file is made.

pub(super) fn attribute(name: u16, body: &[u8]) -> Vec<u8> {
    [&name.to_be_bytes()[..], &(body.len() as u32).to_be_bytes(), body].concat()
}

/// The items, after their number.
pub(super) fn table(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

pub(super) fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}
