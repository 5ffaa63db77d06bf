//! Finds a class's source. The class chooses the name, so only a plain source file below a likely folder is ever read.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::{env, iter};

use rustix::fs::{Mode, OFlags};

use crate::finding::LoopPlace;
use crate::redact;

const SIZE_LIMIT: u64 = 1 << 20;
const EXTENSIONS: [&str; 4] = ["java", "kt", "scala", "groovy"];
/// Enough to get from `build/classes/java/main` to its project.
const LEVELS_UP: usize = 4;

pub struct SourceFile {
    pub path: PathBuf,
    pub lines: Vec<String>,
}

/// The first file that may be the method's source, whose loop reaches to `last_line`.
pub fn find(place: &LoopPlace, last_line: u32, class_path: &[PathBuf]) -> Option<SourceFile> {
    // A source holds constants and comments.
    let relative = relative_path(&place.class, place.file.as_deref()?).filter(|_| !redact::is_on())?;
    let working = env::current_dir().ok();
    let projects = class_path.iter().flat_map(|entry| entry.ancestors().take(LEVELS_UP + 1)).chain(working.as_deref());
    let mut roots = vec![String::new(), "src".to_owned()];
    for set in ["main", "test"] {
        roots.extend(["java", "kotlin", "scala", "groovy"].map(|language| format!("src/{set}/{language}")));
    }
    let mut paths = projects.flat_map(|project| roots.iter().map(|root| project.join(root).join(&relative)));
    // A compiler makes up the names of constructors and lambdas.
    let is_made_up = !place.method.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    paths.find_map(|path| {
        let text = read(&path).filter(|text| is_made_up || text.contains(&place.method))?;
        let lines: Vec<String> = text.lines().map(|line| line.trim_end().replace('\t', "    ")).collect();
        (lines.len() >= last_line as usize).then_some(SourceFile { path, lines })
    })
}

pub fn common_indent<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    let indents =
        lines.filter(|text| !text.is_empty()).map(|text| text.bytes().take_while(|&byte| byte == b' ').count());
    indents.min().unwrap_or(0)
}

fn relative_path(class: &str, file: &str) -> Option<PathBuf> {
    let is_plain =
        |name: &str| !name.contains('/') && matches!(Path::new(name).components().next(), Some(Component::Normal(_)));
    let is_source = file.rsplit_once('.').is_some_and(|(stem, it)| !stem.is_empty() && EXTENSIONS.contains(&it));
    let packages = class.rsplit_once('.').into_iter().flat_map(|(package, _)| package.split('.'));
    let names = packages.chain(iter::once(file));
    (is_source && names.clone().all(is_plain)).then(|| names.collect())
}

fn read(path: &Path) -> Option<String> {
    // A link could lead to any file, and a pipe would block.
    let is_fit = |metadata: std::fs::Metadata| metadata.is_file() && metadata.len() <= SIZE_LIMIT;
    path.symlink_metadata().is_ok_and(is_fit).then_some(())?;
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().is_ok_and(is_fit).then_some(())?;
    let mut bytes = Vec::new();
    file.take(SIZE_LIMIT).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_a_plain_source_name_is_looked_for() {
        assert_eq!(relative_path("a.b.C$D", "C.java"), Some("a/b/C.java".into()));
        assert_eq!(relative_path("CKt", "c.kt"), Some("c.kt".into()));
        for file in ["../C.java", "/C.java", "a/C.java", "notes.txt", ".java", "C.java/", ""] {
            assert_eq!(relative_path("a.C", file), None, "{file}");
        }
        for class in ["..a.C", "/a.C", "a/b.C", "a..C"] {
            assert_eq!(relative_path(class, "C.java"), None, "{class}");
        }
    }

    #[test]
    fn only_a_small_regular_file_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("Plain.java"), b"caf\xe9").unwrap();
        fs::write(path("Large.java"), vec![b' '; SIZE_LIMIT as usize + 1]).unwrap();
        fs::create_dir(path("Folder.java")).unwrap();
        std::os::unix::fs::symlink(path("Plain.java"), path("Link.java")).unwrap();
        rustix::fs::mkfifoat(rustix::fs::CWD, path("Pipe.java"), Mode::RWXU).unwrap();
        assert_eq!(read(&path("Plain.java")).as_deref(), Some("caf\u{fffd}"));
        for name in ["Large.java", "Folder.java", "Link.java", "Pipe.java", "Absent.java"] {
            assert_eq!(read(&path(name)), None, "{name}");
        }
    }
}
