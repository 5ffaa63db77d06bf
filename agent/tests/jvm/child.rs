//! A JVM with the agent, which never outlives its test.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, thread};

use hangproof_trace::channel::{AnalyzerEnd, Invitation};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::script::Script;

/// Ends a JVM even if the test process is killed.
const LIFE_LIMIT_SECONDS: u64 = 90;
/// Stands in for the analyzer: it keeps the shared memory open for the test, and lives as long as the lifeline. Its
/// keeper is the real one.
const STAND_IN: &str = "#!/bin/sh\n[ \"$1\" = keep ] && exec \"$KEEPER\" \"$@\"\n\
    exec 3<&0\necho $$ > analyzer.new\nmv analyzer.new analyzer.pid\nexec cat <&1 4>&1 >/dev/null\n";

pub struct Jvm {
    process: Child,
    folder: TempDir,
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Jvm {
    /// `arguments` are JVM flags, then a fixture and its argument.
    pub fn start(options: &str, arguments: &str) -> Jvm {
        Jvm::start_with(options, arguments, &[])
    }

    pub fn start_with(options: &str, arguments: &str, variables: &[(&str, &str)]) -> Jvm {
        let folder = tempfile::tempdir().unwrap();
        let library = env::current_exe().unwrap().with_file_name("libhangproof.so");
        let stand_in = fixtures().join("stand-in");
        let process = Command::new("timeout")
            .args(["--signal=KILL", &LIFE_LIMIT_SECONDS.to_string()])
            .arg(tool("java"))
            .arg(format!("-agentpath:{}=after=200ms,analyzer={},{options}", library.display(), stand_in.display()))
            .args(["-Xcheck:jni", "-cp"])
            .arg(fixtures())
            .args(arguments.split(' '))
            .env_remove("HANGPROOF_LOG")
            .env("KEEPER", library.with_file_name("../hangproof"))
            .envs(variables.iter().copied())
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(File::create(folder.path().join("stdout")).unwrap())
            .stderr(File::create(folder.path().join("stderr")).unwrap())
            .process_group(0)
            .spawn()
            .unwrap();
        Jvm { process, folder }
    }

    /// Takes the analyzer's place, once the agent has started it.
    pub fn connect(&self) -> Script {
        let descriptor = format!("/proc/{}/fd/3", self.analyzer_pid());
        let memory = File::options().read(true).write(true).open(descriptor).unwrap().into();
        // The JVM's standard input closes when the JVM ends, as the real lifeline does.
        let lifeline = self.process.stdin.as_ref().unwrap().as_fd().try_clone_to_owned().unwrap();
        Script::new(AnalyzerEnd::accept(Invitation { memory, lifeline }).unwrap())
    }

    pub fn analyzer_pid(&self) -> i32 {
        self.wait_for("analyzer.pid", "\n").trim().parse().unwrap()
    }

    pub fn send_input(&mut self) {
        self.process.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }

    pub fn wait_for(&self, name: &str, text: &str) -> String {
        let deadline = Instant::now() + Duration::from_secs(LIFE_LIMIT_SECONDS / 2);
        while !self.read(name).contains(text) {
            assert!(Instant::now() < deadline, "{name} never held {text:?}");
            thread::sleep(Duration::from_millis(5));
        }
        self.read(name)
    }

    pub fn finish(mut self) -> Outcome {
        let status = self.process.wait().unwrap().code();
        Outcome { status, stdout: self.read("stdout"), stderr: self.read("stderr") }
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            kill_process_group(Pid::from_child(&self.process), Signal::KILL).unwrap();
            self.process.wait().unwrap();
        }
        let output = self.read("stdout") + &self.read("stderr");
        if thread::panicking() {
            eprintln!("the JVM's output:\n{output}");
        } else {
            assert!(!output.contains("WARNING") && !output.contains("internal error"), "{output}");
        }
    }
}

pub fn has_virtual_threads() -> bool {
    let version = Command::new(tool("javac")).arg("--version").output().unwrap().stdout;
    let feature = String::from_utf8(version).unwrap().split([' ', '.', '-', '\n']).nth(1).unwrap().parse::<u32>();
    feature.unwrap() >= 21
}

/// A jar in this folder that names a fixture as a Java agent.
pub fn java_agent(folder: &Path, class: &str) -> PathBuf {
    fs::write(folder.join("manifest"), format!("Premain-Class: {class}\nCan-Redefine-Classes: true\n")).unwrap();
    assert!(
        Command::new(tool("jar"))
            .args(["cfm", "agent.jar", "manifest"])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
    folder.join("agent.jar")
}

fn tool(name: &str) -> PathBuf {
    env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name))
}

pub fn fixtures() -> &'static Path {
    static CLASSES: OnceLock<PathBuf> = OnceLock::new();
    CLASSES.get_or_init(|| {
        let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("agent-fixtures");
        let sources = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap();
        let mut javac = Command::new(tool("javac"));
        javac
            .args(["-g", "-Xlint:all", "-Werror", "-d"])
            .arg(&classes)
            .args(sources.map(|entry| entry.unwrap().path()));
        assert!(javac.status().unwrap().success());
        // Another process writes the script, because a file that a forked child still has open cannot be run.
        let mut write = Command::new("sh");
        write.args(["-c", "printf %s \"$0\" > stand-in && chmod +x stand-in", STAND_IN]).current_dir(&classes);
        assert!(write.status().unwrap().success());
        classes
    })
}
