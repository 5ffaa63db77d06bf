//! The jar `hangproof-test`, under JUnit's own launcher. `scripts/test-install` has it in real builds.

use std::env::consts::ARCH;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use hangproof_tests::{Fixture, Jdk, Output, Process, Slot, paths};
use rustix::process::geteuid;
use tempfile::TempDir;

use crate::junit::expect_lines;
use crate::{pose_as_musl, require_root};

const QUICK: &str = "-Dhangproof.options=after=200ms,blocked-after=500ms,grace=0s,pause=5s";
const UNWATCHED: &str = "hangproof: the tests run unwatched: ";
const SPINS: &str = "spins(): Error INFINITE in spin";

/// A user's folders, and the native files as the released jar has them. They are not in the checkout, whose ancestors
/// may be open to other users.
struct Machine {
    folder: TempDir,
    jdk: Jdk,
}

impl Machine {
    fn new() -> Machine {
        let machine = Machine { folder: TempDir::new().unwrap(), jdk: Jdk::preferred() };
        fs::create_dir_all(machine.carried()).unwrap();
        fs::create_dir(machine.path("tmp")).unwrap();
        symlink(paths::executable(), machine.carried().join("hangproof")).unwrap();
        symlink(paths::agent(), machine.carried().join("libhangproof.so")).unwrap();
        machine.list_checksums();
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn carried(&self) -> PathBuf {
        self.path(&format!("jar/hangproof/test/linux-{ARCH}"))
    }

    fn list_checksums(&self) {
        let sums =
            Process::run(Command::new("sha256sum").args(["hangproof", "libhangproof.so"]).current_dir(self.carried()));
        fs::write(self.carried().join("SHA256SUMS"), sums.expect_status(0).stdout).unwrap();
    }

    fn replace_carried(&self, name: &str, contents: &str) {
        fs::remove_file(self.carried().join(name)).unwrap();
        fs::write(self.carried().join(name), contents).unwrap();
    }

    fn private_folder(&self, place: &str) -> PathBuf {
        self.path(place).join(format!("hangproof-{}", geteuid().as_raw()))
    }

    fn unpacked(&self, place: &str) -> Vec<PathBuf> {
        paths::entries(&self.private_folder(place)).iter().flat_map(|build| paths::entries(build)).collect()
    }

    fn command(&self, flags: &[&str], suites: &[&str]) -> Command {
        let mut words = Fixture::load("tests/java/junit/Unmarked.java").launch().args(suites).words().split_off(1);
        let class_path = words.iter().position(|word| word == "-cp").unwrap() + 1;
        words[class_path].push(":jar");
        let mut java = self.jdk.tool("java");
        java.current_dir(&self.folder).env("XDG_CACHE_HOME", self.path("cache"));
        java.args(["-Djava.io.tmpdir=tmp", QUICK]).args(flags).args(words);
        java
    }

    #[track_caller]
    fn check(&self, flags: &[&str], suites: &[&str], expected: &[&str]) -> Output {
        finish(self.command(flags, suites), expected)
    }

    #[track_caller]
    fn check_unwatched(&self, flags: &[&str], reason: &[&str]) {
        expect_unwatched(self.command(flags, &["Lasting", "Lasting"]), reason);
    }
}

#[track_caller]
fn finish(mut java: Command, expected: &[&str]) -> Output {
    let _slot = Slot::take();
    let output = Process::run(&mut java).expect_status(0);
    expect_lines(&output, expected);
    output
}

/// The tests pass, and all that is said is one line.
#[track_caller]
fn expect_unwatched(java: Command, reason: &[&str]) {
    finish(java, &["lasts(): passed"; 2]).expect_one_message(&[&[UNWATCHED], reason].concat());
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn hangs_fail_in_both_engines_and_on_the_threads_of_timeouts() {
    let expected = [
        "awaits(): Error DEADLOCK in awaits",
        SPINS,
        "beforeTearDown(): passed",
        "Unmarked$Around: Error INFINITE in spin",
        "separateThread(): Error INFINITE in spin",
        "preemptively(): Error INFINITE in spin",
        "oldSpins: Error INFINITE in spin",
        "oldTimeout: Error INFINITE in spin",
        "oldPasses: passed",
        "swallows(): HangError INFINITE in spin",
    ];
    let suites = ["Latch", "Spinning", "Around", "Timeouts", "Vintage", "Annotated"];
    let output = Machine::new().check(&["-Xcheck:jni", "-Dhangproof.required=true"], &suites, &expected);
    assert!(!output.stderr.contains("WARNING") && !output.stderr.contains(UNWATCHED), "{output}");
}

#[test]
fn parallel_tests_fail_by_themselves_on_the_newest_jdk() {
    let machine = Machine { jdk: Jdk::at_least(25), ..Machine::new() };
    let flags = ["enabled=true", "config.strategy=fixed", "config.fixed.parallelism=4"]
        .map(|setting| format!("-Djunit.jupiter.execution.parallel.{setting}"));
    let expected = ["first(): Error DEADLOCK in upgrade", "second(): Error INFINITE in spin", "third(): passed"];
    machine.check(&flags.each_ref().map(String::as_str), &["Parallel"], &expected);
}

#[test]
fn nothing_is_unpacked_for_quick_tests_or_beside_the_flag_or_when_it_is_turned_off() {
    let machine = Machine::new();
    assert_eq!(machine.check(&["-Dhangproof.options=after=1h"], &["Quick"], &["quick(): passed"]).stderr, "");
    assert_eq!(machine.check(&["-Dhangproof.enabled=false"], &["Lasting"], &["lasts(): passed"]).stderr, "");
    machine.check(&[&format!("-agentpath:{}=after=200ms", paths::agent().display())], &["Spinning"], &[SPINS]);
    assert!(!machine.path("cache").exists());
}

#[test]
fn jvms_unpack_at_once_and_mend_what_is_damaged() {
    let machine = Machine::new();
    let commands = [(); 3].map(|()| machine.command(&[], &["Spinning"]));
    let slot = Slot::take();
    for jvm in commands.map(|mut java| Process::start(&mut java)) {
        expect_lines(&jvm.wait_for_exit().expect_status(0), &[SPINS]);
    }
    drop(slot);
    let [analyzer, agent] = &machine.unpacked("cache")[..] else { panic!("{:?}", machine.unpacked("cache")) };
    assert_eq!(machine.private_folder("cache").metadata().unwrap().mode() & 0o777, 0o700);

    let inode = agent.metadata().unwrap().ino();
    fs::remove_file(analyzer).unwrap();
    fs::write(analyzer, "cut short").unwrap();
    machine.check(&[], &["Spinning"], &[SPINS]);
    assert_eq!(agent.metadata().unwrap().ino(), inode);
}

#[test]
fn a_place_that_others_could_change_is_passed_over() {
    let machine = Machine::new();
    fs::create_dir(machine.path("cache")).unwrap();
    set_mode(&machine.path("cache"), 0o777);
    set_mode(&machine.path("tmp"), 0o1777);
    machine.check(&[], &["Spinning"], &[SPINS]);
    assert_eq!((paths::entries(&machine.path("cache")).len(), machine.unpacked("tmp").len()), (0, 2));

    fs::rename(machine.private_folder("tmp"), machine.path("elsewhere")).unwrap();
    symlink(machine.path("elsewhere"), machine.private_folder("tmp")).unwrap();
    machine.check_unwatched(&[], &["another user can change", "is not a folder of yours", "set hangproof.folder"]);
}

#[test]
fn as_root_a_folder_that_another_user_has_prepared_is_refused() {
    require_root();
    let machine = Machine::new();
    let planted = machine.private_folder("tmp");
    fs::create_dir(&planted).unwrap();
    set_mode(&planted, 0o700);
    chown(&planted, Some(1), None).unwrap();
    machine.check_unwatched(&["-Dhangproof.folder=tmp"], &["is not a folder of yours"]);
    assert_eq!(paths::entries(&planted).len(), 0);
}

#[test]
fn native_files_that_cannot_be_unpacked_or_run_cost_one_line() {
    let machine = Machine::new();
    fs::write(machine.path("file"), "").unwrap();
    machine.check_unwatched(&["-Dhangproof.folder=file/below"], &["file/below", "set hangproof.folder"]);

    machine.replace_carried("hangproof", "#!/bin/sh\necho libstdc++ is missing >&2; echo more >&2; exit 127\n");
    machine.check_unwatched(&[], &["hangproof is damaged", "install the jar again"]);
    machine.list_checksums();
    machine.check_unwatched(&[], &["cannot start the analyzer", "libstdc++ is missing; it needs"]);

    let strict = Machine { jdk: Jdk::at_least(25), ..Machine::new() };
    strict.check_unwatched(&["--illegal-native-access=deny"], &["--enable-native-access=ALL-UNNAMED"]);
}

#[test]
fn an_unsupported_platform_costs_one_line() {
    let machine = Machine::new();
    machine.check_unwatched(&["-Dos.name=Mac OS X"], &["needs Linux, and this is Mac OS X"]);
    machine.check_unwatched(&["-Dos.arch=riscv64"], &["no native files for linux-riscv64"]);
    let mut java = machine.command(&[], &["Lasting", "Lasting"]);
    java.env("LD_PRELOAD", pose_as_musl(machine.folder.path()));
    expect_unwatched(java, &["uses musl"]);
}

#[test]
fn a_wrong_setting_costs_one_line_that_names_it() {
    let machine = Machine::new();
    machine.check_unwatched(&["-Dhangproof.enabled=no"], &["hangproof.enabled cannot be 'no'"]);
    machine
        .check_unwatched(&["-Dhangproof.options=after=1ms,grase=1s"], &["did you mean 'grace'", "hangproof.options"]);
    machine.check_unwatched(&["-Dhangproof.options=after=1000x"], &["started with the agent"]);
}
