//! The server, and what checks it: its own agent, or one `hangproof attach` after another.

use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use hangproof_tests::{Jvm, Platform, Process, hangproof, poll};
use rustix::process::Pid;

use super::client::Connection;

const FLAGS: [&str; 5] =
    ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:-UseDynamicNumberOfGCThreads", "-XX:-TieredCompilation"];
const OPTIONS: [(&str, &str); 5] =
    [("ignore", "garbage"), ("after", "50ms"), ("on-hang", "throw"), ("grace", "0s"), ("save", "evidence")];
/// A command that has been stopped is killed after this long. By then the agent has given up on it.
const VISIT_LIMIT: Duration = Duration::from_secs(8);
const MOST_VISITS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Loading {
    AtStart,
    ByAttach,
}

pub struct Rig {
    pub jvm: Jvm,
    pub loading: Loading,
    visitor: Mutex<Option<Process>>,
}

impl Rig {
    pub fn start(platform: &Platform, loading: Loading) -> Rig {
        let launch = FLAGS.iter().fold(platform.launch("tests/java/production/Server.java"), |it, flag| it.flag(flag));
        let launch = launch.env("HANGPROOF_STALL_MILLIS", "1500");
        let jvm = match loading {
            Loading::AtStart => {
                launch.options(&OPTIONS.map(|(name, value)| format!("{name}={value}")).join(",")).start()
            }
            Loading::ByAttach => launch.start_without_agent(),
        };
        Rig { jvm, loading, visitor: Mutex::default() }
    }

    /// A command counts once it has the ring, since before that a signal would test nothing of the JVM's.
    pub fn analyzers(&self) -> Vec<Pid> {
        let has_ring = |id: &u32| fs::read_to_string(format!("/proc/{id}/maps")).is_ok_and(|it| it.contains("memfd:"));
        let visitor = self.visitor.lock().unwrap().as_ref().map(Process::id).filter(has_ring);
        self.jvm.analyzers().into_iter().chain(visitor.and_then(|id| Pid::from_raw(id as i32))).collect()
    }

    /// Makes a thread hang, and sees it freed.
    pub fn hang(&self, connection: &mut Connection, turn: usize) {
        connection.begin_hang(turn);
        if self.loading == Loading::ByAttach {
            let mut last = String::new();
            let is_freed = (0..MOST_VISITS).any(|_| {
                last = self.visit();
                connection.has_answer()
            });
            assert!(is_freed, "the last attach said:\n{last}\nand the JVM:\n{}", self.jvm.process.output());
        }
        connection.end_hang();
    }

    fn visit(&self) -> String {
        let mut attach = hangproof();
        attach.args(["attach", "--report=report.jsonl"]).args(OPTIONS.map(|(name, value)| format!("--{name}={value}")));
        attach.arg(self.jvm.process.id().to_string()).current_dir(self.jvm.folder());
        *self.visitor.lock().unwrap() = Some(Process::start(&mut attach));
        poll(VISIT_LIMIT, || self.visitor.lock().unwrap().as_ref()?.status());
        self.visitor.lock().unwrap().take().unwrap().output().to_string()
    }
}
