//! Finds the inputs, and hands one to the command.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use anyhow::{Context, anyhow, ensure};
use walkdir::WalkDir;

use super::text;

const PLACEHOLDER: &[u8] = b"@@";

pub struct Input {
    /// As the user would write it.
    pub path: PathBuf,
    pub bytes: u64,
}

/// Inside a folder, links to files count, and links to folders are not followed.
pub fn find<'a>(roots: impl Iterator<Item = &'a PathBuf>) -> anyhow::Result<Vec<Input>> {
    let cannot_read = |path: &Path| format!("cannot read the input {}", text::name(path));
    let (mut inputs, mut seen) = (Vec::new(), HashSet::new());
    for root in roots {
        let metadata = root.metadata().with_context(|| cannot_read(root))?;
        ensure!(metadata.is_file() || metadata.is_dir(), "{} is neither a file nor a folder", text::name(root));
        for entry in WalkDir::new(root).sort_by_file_name() {
            let path = entry
                .map_err(|error| {
                    let cause = error.io_error().map(ToString::to_string).unwrap_or_default();
                    anyhow!("{}: {cause}", cannot_read(error.path().unwrap_or(root)))
                })?
                .into_path();
            if path.is_file() && seen.insert(path::absolute(&path)?) {
                let metadata =
                    File::open(&path).and_then(|file| file.metadata()).with_context(|| cannot_read(&path))?;
                inputs.push(Input { path, bytes: metadata.len() });
            }
        }
    }
    ensure!(!inputs.is_empty(), "there are no inputs: the folders hold no files");
    Ok(inputs)
}

pub fn has_placeholder(word: &OsStr) -> bool {
    word.as_bytes().windows(PLACEHOLDER.len()).any(|window| window == PLACEHOLDER)
}

pub fn fill_in(word: &OsStr, input: &Path) -> OsString {
    let (mut filled, mut rest) = (Vec::new(), word.as_bytes());
    while let Some(start) = rest.windows(PLACEHOLDER.len()).position(|window| window == PLACEHOLDER) {
        filled.extend([&rest[..start], input.as_os_str().as_bytes()].concat());
        rest = &rest[start + PLACEHOLDER.len()..];
    }
    filled.extend(rest);
    OsString::from_vec(filled)
}

/// The path is absolute, so that it never looks like an option. A JVM cannot open a file whose name is not in its
/// locale's encoding, so such a file gets a link in `scratch`.
pub fn path_for_java(input: &Path, scratch: &Path) -> io::Result<PathBuf> {
    let input = path::absolute(input)?;
    if input.to_str().is_some_and(|name| name.is_ascii() || is_locale_utf8()) {
        return Ok(input);
    }
    let extension = input.extension().filter(|extension| extension.is_ascii()).unwrap_or_default();
    let link = scratch.join("input").with_extension(extension);
    symlink(&input, &link)?;
    Ok(link)
}

fn is_locale_utf8() -> bool {
    let mut settings = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(|name| env::var(name).ok());
    settings.find(|locale| !locale.is_empty()).is_some_and(|it| it.to_lowercase().replace('-', "").contains(".utf8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_replaces_each_placeholder_and_is_not_searched_itself() {
        let fill = |word: &str| fill_in(word.as_ref(), Path::new("/a @@ b"));
        assert_eq!(fill("@@"), "/a @@ b");
        assert_eq!(fill("--in=@@,@@@"), "--in=/a @@ b,/a @@ b@");
        assert_eq!(fill("@options"), "@options");
    }
}
