//! A fuzzer's file names and output are any bytes at all, so invisible letters are escaped here too.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub fn is_printable(letter: char) -> bool {
    matches!(letter, '"' | '\'' | '\\') || letter.escape_debug().len() == 1
}

pub fn plain(text: &str) -> String {
    let shown =
        |letter: char| if is_printable(letter) { letter.to_string() } else { letter.escape_debug().to_string() };
    text.chars().map(shown).collect()
}

/// Different names never look the same.
pub fn name(path: &Path) -> String {
    let chunks = path.as_os_str().as_bytes().utf8_chunks();
    chunks
        .map(|chunk| format!("{}{}", plain(&chunk.valid().replace('\\', r"\\")), chunk.invalid().escape_ascii()))
        .collect()
}

/// One bug's messages differ in their indices and addresses.
pub fn without_numbers(message: &str) -> Vec<String> {
    let words = message.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| word.starts_with(char::is_alphabetic)).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn names_are_escaped_without_loss() {
        let path = Path::new(OsStr::from_bytes(b"it's \xc3\xa9\n\\n\x1b[2J\xff\xe2\x80\xae"));
        assert_eq!(name(path), r"it's é\n\\n\u{1b}[2J\xff\u{202e}");
    }
}
