//! What a process holds, as `/proc` tells it.

use std::fs;
use std::path::Path;

use rustix::process::Pid;

use crate::paths;

#[derive(Clone, Copy, Debug)]
pub struct Census {
    pub descriptors: usize,
    pub threads: usize,
    pub resident_kib: usize,
    /// Mappings of the rings between an agent and its analyzer.
    pub rings: usize,
}

impl Census {
    pub fn of(pid: u32) -> Census {
        let folder = Path::new("/proc").join(pid.to_string());
        Census {
            descriptors: paths::entries(&folder.join("fd")).len(),
            threads: paths::entries(&folder.join("task")).len(),
            resident_kib: status_number(&folder, "VmRSS:").unwrap(),
            rings: fs::read_to_string(folder.join("maps")).unwrap().matches("memfd:hangproof").count(),
        }
    }
}

/// Those that have ended and are not yet reaped are included.
pub(crate) fn children_of(parent: u32) -> Vec<Pid> {
    let is_child = |folder: &std::path::PathBuf| status_number(folder, "PPid:") == Some(parent as usize);
    let children = paths::entries(Path::new("/proc")).into_iter().filter(is_child);
    children.filter_map(|folder| Pid::from_raw(folder.file_name()?.to_str()?.parse().ok()?)).collect()
}

/// The live processes whose command line holds each of these texts.
pub(crate) fn processes_with(parts: &[&str]) -> Vec<Pid> {
    let is_wanted = |folder: &std::path::PathBuf| {
        fs::read_to_string(folder.join("cmdline")).is_ok_and(|line| parts.iter().all(|part| line.contains(part)))
    };
    let found = paths::entries(Path::new("/proc")).into_iter().filter(is_wanted);
    found.filter_map(|folder| Pid::from_raw(folder.file_name()?.to_str()?.parse().ok()?)).collect()
}

fn status_number(folder: &Path, key: &str) -> Option<usize> {
    let status = fs::read_to_string(folder.join("status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}
