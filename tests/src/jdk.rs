//! Finds the installed JDKs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::paths;
use crate::process::quiet_command;

pub(crate) const OLDEST_SUPPORTED: u32 = 17;

#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jdk {
    pub release: u32,
    pub home: PathBuf,
}

impl Jdk {
    /// Every supported JDK: that of `JAVA_HOME` first, then those in `/usr/lib/jvm`, oldest first.
    pub fn all() -> Vec<Jdk> {
        let homes = fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten();
        let mut jdks: Vec<_> = homes.filter_map(|entry| Jdk::at(&entry.path())).collect();
        jdks.sort();
        jdks.dedup();
        if let Some(chosen) = env::var_os("JAVA_HOME").and_then(|home| Jdk::at(Path::new(&home))) {
            jdks.retain(|jdk| *jdk != chosen);
            jdks.insert(0, chosen);
        }
        assert!(!jdks.is_empty(), "no JDK {OLDEST_SUPPORTED} or later was found: set JAVA_HOME");
        jdks
    }

    pub fn preferred() -> Jdk {
        Jdk::all().remove(0)
    }

    pub fn at_least(release: u32) -> Option<Jdk> {
        Jdk::all().into_iter().find(|jdk| jdk.release >= release)
    }

    /// One JDK of each release, old ones included: the installed ones, and those that the scripts have fetched.
    pub fn every_release() -> Vec<Jdk> {
        let fetched = paths::entries(&paths::cache("jdks")).into_iter().filter_map(|folder| {
            let release = folder.file_name()?.to_str()?.parse().ok()?;
            let home = [folder.join("lib/jvm"), folder].into_iter().find(|home| home.join("bin/javac").exists())?;
            Some(Jdk { release, home })
        });
        let mut jdks: Vec<_> = Jdk::all().into_iter().chain(fetched).collect();
        jdks.sort_by_key(|jdk| jdk.release);
        jdks.dedup_by_key(|jdk| jdk.release);
        jdks
    }

    pub fn tool(&self, name: &str) -> Command {
        quiet_command(&self.home.join("bin").join(name))
    }

    fn at(home: &Path) -> Option<Jdk> {
        let description = fs::read_to_string(home.join("release")).ok()?;
        let version = description.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        let release = version.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
        let is_usable = release >= OLDEST_SUPPORTED && home.join("bin/javac").exists();
        is_usable.then_some(Jdk { release, home: home.canonicalize().ok()? })
    }
}
