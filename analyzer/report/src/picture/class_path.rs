//! Where a class's loader looks for classes, read from the loader itself so that a saved trace knows it too.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use hangproof_trace::fact::Loader;

use crate::describe::Viewer;
use crate::redact;
use hangproof_kernel::machine::{Heap, Ref};
use hangproof_world::{Class, World};

/// A build's own folders come before its libraries.
const ENTRIES: u32 = 16;
const PATH_LETTERS: u32 = 1024;

pub fn of(world: &mut World, class: &Class) -> Option<Vec<PathBuf>> {
    let (Loader::Other(loader), false) = (class.loader, redact::is_on()) else { return None };
    let mut viewer = Viewer { world, heap: &Heap::default() };
    // The application's loader and `URLClassLoader` both keep an `ArrayList` of URLs there.
    let urls =
        ["ucp", "path", "elementData"].into_iter().try_fold(Ref::Real(loader), |at, name| viewer.follow(at, name))?;
    let entry = |index| {
        let url = viewer.element(urls, index)?.object()?;
        let path = viewer.follow(url, "path")?;
        viewer.letters(path, PATH_LETTERS).map(|path| decoded(&path))
    };
    Some((0..ENTRIES).map_while(entry).collect())
}

/// Undoes a URL's `%20`.
fn decoded(path: &str) -> PathBuf {
    let mut parts = path.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(part.bytes())),
        }
    }
    OsString::from_vec(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_what_a_url_encodes() {
        assert_eq!(decoded("/my%20app/%c3%a9/100%/%"), PathBuf::from("/my app/é/100%/%"));
    }
}
