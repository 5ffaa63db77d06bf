//! Timing a program, and summing up noisy samples.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fmt, fs, mem};

use hangproof_tests::{Fixture, paths};

/// No workload takes a tenth of this.
const GUARD_SECONDS: &str = "600";

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    /// With that of the children that it waited for.
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

pub fn program(name: &str) -> Fixture {
    Fixture::load(&format!("tests/java/benchmark/{name}.java"))
}

pub fn agent_flag(options: &str) -> String {
    format!("-agentpath:{}={options}", paths::agent().display())
}

/// Runs a command to its successful end.
pub fn usage(words: &[OsString]) -> Usage {
    let (folder, mut command) = (paths::scratch(), Command::new("timeout"));
    command.arg(GUARD_SECONDS).args(words).current_dir(&folder).stdout(Stdio::null()).stderr(Stdio::null());
    let (start, child, mut status) = (Instant::now(), command.spawn().unwrap(), 0);
    // SAFETY: Zero suits every field, the child is ours, and the results go to local variables.
    let used = unsafe {
        let mut used: libc::rusage = mem::zeroed();
        libc::wait4(child.id() as i32, &mut status, 0, &mut used);
        used
    };
    assert_eq!(status, 0, "{words:?}");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Usage {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: seconds(used.ru_utime) + seconds(used.ru_stime),
        peak_megabytes: used.ru_maxrss as f64 / 1024.0,
    }
}

/// Gives each run's usage of each command. The order turns from run to run, so that no command always goes first.
pub fn interleaved<const N: usize>(runs: usize, commands: [Vec<OsString>; N]) -> Vec<[Usage; N]> {
    let run = |turn: usize| {
        let mut used = [(); N].map(|()| None);
        (0..N).map(|step| (turn + step) % N).for_each(|index| used[index] = Some(usage(&commands[index])));
        used.map(Option::unwrap)
    };
    (0..runs).map(run).collect()
}

/// A line such as `VmHWM:` in a process's status.
pub fn megabytes(pid: u32, key: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

/// Prints as the median and the quartiles, with the precision of the format.
pub struct Spread(Vec<f64>);

impl FromIterator<f64> for Spread {
    fn from_iter<I: IntoIterator<Item = f64>>(samples: I) -> Spread {
        let mut samples: Vec<f64> = samples.into_iter().collect();
        samples.sort_by(f64::total_cmp);
        Spread(samples)
    }
}

impl Spread {
    fn quantile(&self, share: f64) -> f64 {
        let position = share * self.0.len().saturating_sub(1) as f64;
        let at = |index: f64| self.0.get(index as usize).copied().unwrap_or(f64::NAN);
        at(position.floor()) + position.fract() * (at(position.ceil()) - at(position.floor()))
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, [low, median, high]) =
            (formatter.precision().unwrap_or(0), [0.25, 0.5, 0.75].map(|it| self.quantile(it)));
        write!(formatter, "{median:.digits$} [{low:.digits$} to {high:.digits$}]")
    }
}
