//! The flags that a JVM is given: on its command line, in its environment, and in the files that those name.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

pub const VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
const FILE_PREFIXES: [&str; 2] = ["@", "-XX:VMOptionsFile="];
/// An argument file may name a file of VM options, but that one no other.
const DEEPEST_FILE: u32 = 2;
const LONGEST_FILE: u64 = 16 << 20;

/// `variables` are the values of [`VARIABLES`]. `locate` gives the path of a file that the JVM names so.
pub fn all(variables: &[String], arguments: &[String], locate: &dyn Fn(&str) -> PathBuf) -> Vec<String> {
    let words = variables.iter().flat_map(|text| words_of(text)).chain(arguments.iter().cloned());
    expanded(words.collect(), locate, DEEPEST_FILE)
}

fn expanded(words: Vec<String>, locate: &dyn Fn(&str) -> PathBuf, depth: u32) -> Vec<String> {
    let expand = |word: String| {
        let name = FILE_PREFIXES.iter().find_map(|prefix| word.strip_prefix(prefix)).filter(|_| depth > 0);
        match name.and_then(|name| read_plain_file(&locate(name))) {
            Some(bytes) => expanded(words_of(&String::from_utf8_lossy(&bytes)), locate, depth - 1),
            None => vec![word],
        }
    };
    words.into_iter().flat_map(expand).collect()
}

/// Reading a pipe would take its contents from the JVM.
pub fn read_plain_file(path: &Path) -> Option<Vec<u8>> {
    let file = path.is_file().then(|| File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path))?.ok()?;
    let mut bytes = Vec::new();
    file.take(LONGEST_FILE).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// The flags that matter here hold no white space, so quotes can simply be dropped.
fn words_of(text: &str) -> Vec<String> {
    let words = text.lines().flat_map(|line| line.split_whitespace().take_while(|word| !word.starts_with('#')));
    words.map(|word| word.replace(['"', '\''], "")).collect()
}

/// Whether the last word on a flag such as `DisableAttachMechanism` turns it on.
pub fn is_on(flags: &[String], name: &str) -> bool {
    let mut signs = flags.iter().rev().filter_map(|flag| flag.strip_prefix("-XX:")?.strip_suffix(name));
    signs.find(|sign| matches!(*sign, "+" | "-")) == Some("+")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_found_in_files_but_not_in_comments() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("arguments"), "# -XX:+Old\r\n\"-XX:+First\" -XX:VMOptionsFile=vm\r\n")
            .unwrap();
        std::fs::write(folder.path().join("vm"), "-XX:+Second -XX:-Third").unwrap();
        let flags =
            all(&["-XX:+Third".into()], &["@arguments".into(), "@missing".into()], &|name| folder.path().join(name));
        assert_eq!(["Old", "First", "Second", "Third"].map(|name| is_on(&flags, name)), [false, true, true, false]);
    }
}
