//! What the recipes of `docs/containers.md` rest on, in namespaces of the tests' own.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use hangproof_tests::{Fixture, Jdk, Output, Process, Slot, paths};
use tempfile::TempDir;

use crate::{pose_as_musl, require_root};

/// Gives the container the volume `$0` as `/mnt`, a `/tmp` with the options `$1`, and a read-only root. What the
/// volume has in `cgroup` stands for the kernel's account of the container's memory. The rest of the arguments then run
/// as a user that is not root and has no capabilities.
const START: &str = r#"set -e
    mount --bind "$0" /mnt
    mount -o remount,bind,ro /mnt
    mount -t tmpfs -o "$1" none /tmp
    mount --bind /mnt/cgroup /sys/fs/cgroup
    mount -o remount,bind,ro /
    cd /
    shift
    exec setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs --bounding-set -all --pdeathsig KILL "$@""#;

const HANGPROOF: &str = "/mnt/hangproof";
const AGENT: &str = "JAVA_TOOL_OPTIONS=-agentpath:/mnt/libhangproof.so=after=300ms,show=all";

/// A volume with hangproof and a program on it.
struct Pod {
    volume: TempDir,
    main_class: String,
}

/// Its JVM is process 1.
struct Container {
    outer: Process,
    /// As the test sees it.
    pid: String,
    _slot: Slot,
}

impl Pod {
    fn new(program: &str) -> Pod {
        require_root();
        let words = Fixture::load(program).launch().words();
        let classes = &words[words.iter().position(|word| word == "-cp").unwrap() + 1];
        let pod = Pod { volume: paths::scratch(), main_class: words.last().unwrap().display().to_string() };
        fs::set_permissions(&pod.volume, Permissions::from_mode(0o755)).unwrap();
        fs::create_dir(pod.path("cgroup")).unwrap();
        // A file that this process has written may still be open in another test's fork, and could then not be run.
        let mut copy = Command::new("cp");
        copy.arg("-r").args([paths::executable(), paths::agent()]).args(paths::entries(classes.as_ref()));
        Process::run(copy.arg(pod.volume.path())).expect_status(0);
        pod
    }

    fn path(&self, name: &str) -> PathBuf {
        self.volume.path().join(name)
    }

    fn start(&self, tmp_options: &str, variables: &[&str]) -> Container {
        let slot = Slot::take();
        let mut command = Command::new("unshare");
        command.args(["--mount", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c", START]);
        command.arg(self.volume.path()).args([tmp_options, "env", "-i"]).args(variables);
        let java = Jdk::preferred().home.join("bin/java");
        let outer = Process::start(command.arg(java).args(["-Xmx64m", "-cp", "/mnt", &self.main_class]));
        let children = format!("/proc/{0}/task/{0}/children", outer.id());
        let pid = outer.wait_for("the JVM", || {
            let pid = fs::read_to_string(&children).ok()?.trim().to_owned();
            fs::read_to_string(format!("/proc/{pid}/maps")).ok()?.contains("libjvm.so").then_some(pid)
        });
        Container { outer, pid, _slot: slot }
    }

    /// A debug container shares the JVM's processes and nothing else.
    fn attach_from_beside(&self, container: &Container) -> Output {
        let mut command = Command::new("nsenter");
        command.args(["--pid", "--target", &container.pid, "unshare", "--mount-proc", "sh", "-c", START]);
        Process::run(command.arg(self.volume.path()).args(["rw", HANGPROOF, "attach", "1"]))
    }
}

impl Container {
    fn attach_from_inside(&self) -> Output {
        let mut command = Command::new("nsenter");
        command.args(["--pid", "--mount", "--setuid=65534", "--setgid=65534", "--target", &self.pid]);
        Process::run(command.args([HANGPROOF, "attach", "1"]))
    }

    /// One file of `/proc` for each of hangproof's processes.
    fn helpers(&self, file: &str) -> Vec<String> {
        let mut processes = paths::entries(format!("/proc/{}/root/proc", self.pid).as_ref());
        processes.retain(|it| fs::read_to_string(it.join("comm")).is_ok_and(|name| name == "hangproof\n"));
        processes.iter().filter_map(|it| fs::read_to_string(it.join(file)).ok()).collect()
    }

    /// It tries again, since the program may still be starting.
    #[track_caller]
    fn expect(&self, text: &str, look: impl Fn() -> Output) -> Output {
        self.outer.wait_for(text, || Some(look()).filter(|it| it.stdout.contains(text) || it.stderr.contains(text)))
    }
}

#[test]
fn as_root_the_agent_works_from_a_volume_with_nowhere_to_write() {
    let pod = Pod::new("samples/CircularList.java");
    let container = pod.start("ro,noexec", &[&format!("{AGENT},on-hang=exit")]);
    let output = container.outer.wait_for_exit().expect_status(77);
    assert!(output.stderr.contains("hangproof: INFINITE"), "{output}");
}

#[test]
fn as_root_a_debug_container_attaches_without_capabilities() {
    let pod = Pod::new("samples/CircularList.java");
    let container = pod.start("rw", &[]);
    container.expect("INFINITE", || pod.attach_from_beside(&container)).expect_status(77);
}

#[test]
fn as_root_a_noexec_tmp_is_refused_from_beside_with_a_remedy_that_works() {
    let pod = Pod::new("samples/CircularList.java");
    let container = pod.start("noexec", &[]);
    let refusal = container.expect("may not run code from its /tmp", || pod.attach_from_beside(&container));
    refusal.expect_status(2).expect_one_message(&["inside its container"]);
    container.expect("INFINITE", || container.attach_from_inside()).expect_status(77);
}

#[test]
fn as_root_a_tmp_that_cannot_be_written_and_a_jvm_on_musl_are_refused() {
    let pod = Pod::new("samples/CircularList.java");
    let musl = format!("LD_PRELOAD=/mnt/{}", pose_as_musl(pod.volume.path()).file_name().unwrap().display());
    for (tmp, variables, reason) in [("ro", &[][..], "cannot write to the /tmp"), ("rw", &[&*musl], "uses musl")] {
        let container = pod.start(tmp, variables);
        container.expect(reason, || pod.attach_from_beside(&container)).expect_status(2).expect_one_message(&[reason]);
    }
}

#[test]
fn as_root_the_analyzer_stays_within_what_the_memory_limit_leaves() {
    const LEFT: u64 = 64 << 20;
    const LIMIT: u64 = 1 << 30;
    let pod = Pod::new("tests/java/programs/LargeRing.java");
    for (name, value) in [("max", LIMIT), ("current", LIMIT - LEFT), ("stat", 0)] {
        fs::write(pod.path(&format!("cgroup/memory.{name}")), format!("{value}\n")).unwrap();
    }
    let container = pod.start("ro", &[AGENT]);
    let (mut peak, mut is_first_to_die) = (0, false);
    container.outer.wait_for("the search to give up", || {
        for status in container.helpers("status") {
            let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
            peak = peak.max(kibibytes.map_or(0, |number| number.trim().parse::<u64>().unwrap() << 10));
        }
        is_first_to_die |= container.helpers("oom_score_adj").iter().any(|score| score == "1000\n");
        container.outer.output().stderr.contains("needs more memory than the analyzer may take").then_some(())
    });
    assert!((1..LEFT).contains(&peak), "the analyzer took {peak} bytes");
    assert!(is_first_to_die);
}
