//! The JVMs on this machine, the busiest first.

use std::cmp::Reverse;
use std::time::{Duration, Instant};
use std::{fs, thread};

use hangproof_analyzer::printable;

use super::process::Process;

const SAMPLING_TIME: Duration = Duration::from_millis(500);
/// `/proc` counts processor time in these on every Linux.
const TICKS_PER_SECOND: f64 = 100.0;
const COMMAND_LETTERS: usize = 80;
/// The launcher's options whose value is the next word.
const OPTIONS_WITH_VALUE: [&str; 12] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
];

pub fn table() -> String {
    let ids =
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|it| it.file_name().to_str()?.parse().ok());
    let jvms = ids.filter_map(|id| Process::find(id).ok()).filter(Process::has_jvm_threads);
    let jvms: Vec<_> = jvms.filter_map(|jvm| Some((jvm.cpu_time()?, jvm))).collect();
    if jvms.is_empty() {
        return "No JVM is running.\n".to_owned();
    }
    let start = Instant::now();
    thread::sleep(SAMPLING_TIME);
    let percent = |ticks: u64| (100.0 * ticks as f64 / TICKS_PER_SECOND / start.elapsed().as_secs_f64()).round() as u32;
    let row = |(before, jvm): &(u64, Process)| {
        let (user, command) = (jvm.owner().ok()?.0.as_raw(), program(&jvm.command_line()));
        Some((Reverse(percent(jvm.cpu_time()?.saturating_sub(*before))), jvm.pid, user, command))
    };
    let mut rows: Vec<_> = jvms.iter().filter_map(row).collect();
    rows.sort();
    let lines =
        rows.iter().map(|(Reverse(cpu), pid, user, command)| format!("{pid:>8} {cpu:>4}% {user:>6}  {command}\n"));
    format!("     PID   CPU    UID  PROGRAM\n{}Check one with: hangproof attach PID\n", lines.collect::<String>())
}

/// The main class or jar. Its arguments are left out, since they may hold passwords.
fn program(words: &[String]) -> String {
    let mut pairs = words.iter().zip(words.iter().skip(1));
    let main =
        pairs.find(|(before, word)| !word.starts_with(['-', '@']) && !OPTIONS_WITH_VALUE.contains(&before.as_str()));
    let name = main.map(|(_, word)| word).or(words.first()).map_or("", String::as_str);
    printable(&name.chars().take(COMMAND_LETTERS).collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_the_main_class_or_jar() {
        let program = |line: &str| super::program(&line.split(' ').map(str::to_owned).collect::<Vec<_>>());
        assert_eq!(program("java -Xmx1g -cp a.jar:b.jar com.acme.Main secret"), "com.acme.Main");
        assert_eq!(program("java @flags -jar app\u{1b}.jar"), r"app\u{1b}.jar");
        assert_eq!(program("/opt/idea/bin/idea"), "/opt/idea/bin/idea");
    }
}
