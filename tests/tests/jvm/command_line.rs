//! `flag` and `run`, as far as they go without a JVM.

use std::fs;
use std::process::Command;

use hangproof_tests::{Output, Process, hangproof, paths};
use rustix::process::Signal;

fn run(arguments: &[&str]) -> Output {
    Process::run(hangproof().args(arguments))
}

fn bare_flag() -> String {
    format!("-agentpath:{}", paths::agent().display())
}

#[track_caller]
fn check_refusal(arguments: &[&str], parts: &[&str]) {
    assert_eq!(run(arguments).expect_status(2).expect_one_message(parts).stdout, "");
}

#[test]
fn flag_names_the_agent_by_its_absolute_path() {
    assert_eq!(run(&["flag"]).expect_status(0).stdout, bare_flag() + "\n");
}

#[test]
fn flag_makes_paths_absolute_and_creates_nothing() {
    let folder = paths::scratch();
    let arguments = ["flag", "--after", "1m", "--after", "5s", "--report", "a,%p.jsonl", "--save", "new/evidence"];
    let output = Process::run(hangproof().args(arguments).current_dir(&folder)).expect_status(0);
    let here = folder.path().display();
    assert_eq!(output.stdout, format!("{}=after=5s,report={here}/a,,%p.jsonl,save={here}/new/evidence\n", bare_flag()));
    assert!(paths::entries(folder.path()).is_empty());
}

#[test]
fn mistakes_are_refused_with_the_nearest_right_word() {
    check_refusal(&["flag", "--aftr", "2s"], &["'--aftr'", "did you mean '--after'?"]);
    check_refusal(&["run", "--onhang=exit", "--", "true"], &["'--onhang'", "did you mean '--on-hang'?"]);
    check_refusal(&["flag", "--on-hang", "trow"], &["'trow'", "did you mean 'throw'?"]);
    check_refusal(&["flg"], &["'flg'", "did you mean 'flag'?"]);
    check_refusal(&["flag", "--after", "2"], &["'after'", "give a unit"]);
    check_refusal(&["flag", "--after"], &["a value is required", "--after"]);
    check_refusal(&["run"], &["<COMMAND>"]);
}

#[test]
fn unwritable_places_are_refused_before_the_program_starts() {
    let below_a_file = paths::project("Cargo.toml/out");
    let below_a_file = below_a_file.to_str().unwrap();
    check_refusal(&["run", "--report", below_a_file, "--", "echo"], &["cannot write the report", below_a_file]);
    check_refusal(&["run", "--save", below_a_file, "--", "echo"], &["cannot write to the save folder", below_a_file]);
    check_refusal(&["flag", "--report", "."], &["cannot write the report", "is a directory"]);
    check_refusal(&["flag", "--report", "no\nsuch\x1b[2J/out"], &["no\\nsuch\\u{1b}[2J/out", "No such file"]);
}

#[test]
fn the_agent_is_found_in_lib_beside_bin_and_missed_elsewhere() {
    let prefix = paths::scratch();
    let [executable, agent] = ["bin/hangproof", "lib/libhangproof.so"].map(|path| prefix.path().join(path));
    for path in [&executable, &agent] {
        fs::create_dir(path.parent().unwrap()).unwrap();
    }
    let flag = || Process::run(Command::new(&executable).arg("flag"));

    fs::hard_link(paths::executable(), &executable).unwrap();
    flag().expect_status(2).expect_one_message(&["cannot find the agent", "bin/libhangproof.so"]);

    fs::hard_link(paths::agent(), &agent).unwrap();
    assert_eq!(flag().expect_status(0).stdout, format!("-agentpath:{}\n", agent.display()));
}

#[test]
fn run_gives_java_the_flag_as_its_first_argument() {
    let java = paths::project("tests/stand-ins/java");
    let output = run(&["run", "--after", "1s", java.to_str().unwrap(), "-jar", "my app.jar", "--after", "--help"]);
    assert_eq!(output.stdout, format!("{}=after=1s\n-jar\nmy app.jar\n--after\n--help\n", bare_flag()));
}

#[test]
fn run_extends_the_tool_options_of_other_launchers() {
    let mut command = hangproof();
    command.args(["run", "--", "printenv", "JAVA_TOOL_OPTIONS"]).env("JAVA_TOOL_OPTIONS", "-Xmx1g");
    assert_eq!(Process::run(&mut command).stdout, format!("-Xmx1g {}\n", bare_flag()));
}

#[test]
fn run_passes_on_the_status_and_signals() {
    run(&["run", "--", "sh", "-c", "exit 42"]).expect_status(42);

    let script = "trap 'exit 9' TERM; echo ready; sleep 600 & wait";
    let process = Process::start(hangproof().args(["run", "--", "sh", "-c", script]));
    process.wait_for("the trap", || process.output().stdout.contains("ready").then_some(()));
    process.signal(Signal::TERM);
    process.wait_for_exit().expect_status(9);
}

#[test]
fn run_names_a_program_that_is_missing() {
    check_refusal(&["run", "--", "./no-such-program"], &["cannot run ./no-such-program"]);
}

#[test]
fn the_manual_has_every_option_of_the_help() {
    let manual = fs::read_to_string(paths::project("docs/options.md")).unwrap();
    let help = run(&["flag", "--help"]).stdout;
    let names: Vec<_> =
        help.lines().filter_map(|line| line.trim().strip_prefix("--")?.split([' ', '[']).next()).collect();
    assert!(names.contains(&"after"), "{help}");
    for name in names {
        assert!(manual.contains(&format!("\n| `{name}` |")), "docs/options.md lacks {name}");
    }
}

#[test]
fn a_list_with_commas_is_refused_with_the_right_spelling() {
    check_refusal(&["flag", "--ignore", "a, b"], &["colons", "'a:b'"]);
    check_refusal(&["flag", "--hang", "infinite,stuck"], &["colons", "'infinite:stuck'"]);
}
