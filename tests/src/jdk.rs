//! Finds the installed JDKs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::paths;
use crate::process::quiet_command;

pub(crate) const OLDEST_SUPPORTED: u32 = 17;
/// The differential tests run on this release, and the kernel trusts its models on no later one.
pub const NEWEST_TESTED: u32 = 25;
/// The releases before [`OLDEST_SUPPORTED`] on which the agent still works, with limits.
const OLD_RELEASES: [u32; 2] = [8, 11];

#[derive(Clone, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jdk {
    pub release: u32,
    pub home: PathBuf,
}

impl Jdk {
    /// Every supported JDK: that of `JAVA_HOME` first, then the others, oldest first. Panics without the newest one,
    /// since a test of every JDK would then pass on too few.
    pub fn all() -> Vec<Jdk> {
        let jdks = Jdk::supported();
        if jdks.iter().all(|jdk| jdk.release < NEWEST_TESTED) {
            missing(NEWEST_TESTED);
        }
        jdks
    }

    pub fn preferred() -> Jdk {
        Jdk::at_least(OLDEST_SUPPORTED)
    }

    /// That of `JAVA_HOME` if it is new enough, or else the oldest one that is. An old release means just that one.
    pub fn at_least(release: u32) -> Jdk {
        let found = if OLD_RELEASES.contains(&release) {
            Jdk::fetched().into_iter().find(|jdk| jdk.release == release)
        } else {
            Jdk::supported().into_iter().find(|jdk| jdk.release >= release)
        };
        found.unwrap_or_else(|| missing(release))
    }

    /// One JDK of each release, old ones included.
    pub fn every_release() -> Vec<Jdk> {
        let mut jdks: Vec<_> = Jdk::all().into_iter().chain(OLD_RELEASES.map(Jdk::at_least)).collect();
        jdks.sort_by_key(|jdk| jdk.release);
        jdks.dedup_by_key(|jdk| jdk.release);
        jdks
    }

    pub fn tool(&self, name: &str) -> Command {
        quiet_command(&self.home.join("bin").join(name))
    }

    fn supported() -> Vec<Jdk> {
        let homes = fs::read_dir("/usr/lib/jvm").into_iter().flatten().flatten();
        let installed = homes.filter_map(|entry| Jdk::at(&entry.path()));
        let mut jdks: Vec<_> = installed.chain(Jdk::fetched()).filter(|jdk| jdk.release >= OLDEST_SUPPORTED).collect();
        jdks.sort();
        jdks.dedup();
        if let Some(chosen) = env::var_os("JAVA_HOME").and_then(|home| Jdk::at(Path::new(&home))) {
            jdks.retain(|jdk| *jdk != chosen);
            jdks.insert(0, chosen);
        }
        jdks
    }

    /// Those that the scripts have fetched, each into a folder that is named for its release.
    fn fetched() -> Vec<Jdk> {
        let jdk_in = |folder: PathBuf| {
            let release = folder.file_name()?.to_str()?.parse().ok()?;
            let home = [folder.join("lib/jvm"), folder].into_iter().find(|home| home.join("bin/javac").exists())?;
            Some(Jdk { release, home: home.canonicalize().ok()? })
        };
        paths::entries(&paths::cache("jdks")).into_iter().filter_map(jdk_in).collect()
    }

    fn at(home: &Path) -> Option<Jdk> {
        let description = fs::read_to_string(home.join("release")).ok()?;
        let version = description.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
        let release = version.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()?;
        let is_usable = release >= OLDEST_SUPPORTED && home.join("bin/javac").exists();
        is_usable.then_some(Jdk { release, home: home.canonicalize().ok()? })
    }
}

fn missing(release: u32) -> ! {
    panic!("this test needs JDK {release}: run scripts/test, which fetches it, or unpack one in target/jdks/{release}")
}
