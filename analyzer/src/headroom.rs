//! How much memory is left under the limits of this process's control groups.
//!
//! In a container the analyzer shares its limit with the JVM, and the kernel may kill all of it when that is reached.

use std::fs;
use std::path::Path;

/// The files of one version of control groups.
struct Version {
    mount: &'static str,
    /// As `/proc/self/cgroup` names it.
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The lines of `memory.stat` for cached files, which count as used until the kernel needs the room.
    cached: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        mount: "sys/fs/cgroup",
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        cached: ["active_file ", "inactive_file "],
    },
    Version {
        mount: "sys/fs/cgroup/memory",
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cached: ["total_active_file ", "total_inactive_file "],
    },
];

/// In bytes. `None` if there is no limit.
pub fn headroom() -> Option<usize> {
    headroom_below(Path::new("/"))
}

fn headroom_below(root: &Path) -> Option<usize> {
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let under = |version: &Version| {
        let mut memberships = groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
        let (_, group) = memberships.find(|(names, _)| names.split(',').any(|name| name == version.controller))?;
        // A container may see only the innermost group, at the top of the mount.
        Path::new(group).ancestors().filter_map(|it| version.left_in(&root.join(version.mount).join(it))).min()
    };
    VERSIONS.iter().filter_map(under).min()
}

impl Version {
    fn left_in(&self, group: &Path) -> Option<usize> {
        let read = |name| fs::read_to_string(group.join(name)).ok();
        let number = |text: &str| text.trim().parse::<usize>().ok();
        let (limit, usage) = (number(&read(self.limit)?)?, number(&read(self.usage)?)?);
        let statistics = read("memory.stat")?;
        let amount = |label: &&str| statistics.lines().find_map(|line| number(line.strip_prefix(label)?));
        Some(limit.saturating_sub(usage.saturating_sub(self.cached.iter().filter_map(amount).sum())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each group is a folder, its limit and its usage. Of that, 30 bytes are cached files.
    #[track_caller]
    fn check(version: &Version, membership: &str, groups: &[(&str, &str, &str)], expected: Option<usize>) {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &Path, text: &str| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        write(&root.path().join("proc/self/cgroup"), membership);
        for (folder, limit, usage) in groups {
            let (folder, [active, inactive]) = (root.path().join(version.mount).join(folder), version.cached);
            write(&folder.join(version.limit), limit);
            write(&folder.join(version.usage), usage);
            write(&folder.join("memory.stat"), &format!("anon 7\n{inactive}20\n{active}10"));
        }
        assert_eq!(headroom_below(root.path()), expected);
    }

    #[test]
    fn the_tightest_limit_of_the_group_and_its_ancestors_counts() {
        let [second, first] = &VERSIONS;
        check(second, "0::/", &[("", "1000", "630")], Some(400));
        check(second, "0::/", &[("", "max", "630")], None);
        check(second, "0::/", &[("", "100", "630")], Some(0));
        check(second, "0::/pod/app", &[("pod", "1000", "930"), ("pod/app", "900", "330")], Some(100));
        check(first, "5:cpu:/other\n4:blkio,memory:/docker/1f\n0::/", &[("", "1000", "630")], Some(400));
    }
}
