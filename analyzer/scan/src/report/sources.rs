//! Finds the source of a loop in the folders that the user named.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use super::finding::Place;

const SIZE_LIMIT: u64 = 16 << 20;

/// The folders at which packages start.
pub struct Sources(pub Vec<PathBuf>);

/// The path of the source below such a folder. None if the class names none, or one that leads elsewhere.
pub fn relative_path(place: &Place) -> Option<PathBuf> {
    let package = place.class.rsplit_once('.').map_or("", |(package, _)| package);
    let path = Path::new(&package.replace('.', "/")).join(place.file.as_ref()?);
    path.components().all(|component| matches!(component, Component::Normal(_))).then_some(path)
}

impl Sources {
    pub(super) fn find(&self, place: &Place) -> Option<PathBuf> {
        let relative = relative_path(place)?;
        self.0.iter().map(|folder| folder.join(&relative)).find(|path| path.is_file())
    }

    /// Numbered lines, from the loop's own on.
    pub(super) fn excerpt(&self, place: &Place, count: usize) -> Option<Vec<(usize, String)>> {
        let lines =
            BufReader::new(File::open(self.find(place)?).ok()?.take(SIZE_LIMIT)).split(b'\n').map_while(Result::ok);
        let lines = (1..).zip(lines).skip((place.line? as usize).checked_sub(1)?).take(count);
        Some(
            lines
                .map(|(number, line)| (number, String::from_utf8_lossy(&line).trim_end().replace('\t', "    ")))
                .collect(),
        )
    }
}
