//! `--help` and `completions`.

use std::process::Command;

use hangproof_tests::{Process, hangproof};

fn printed(arguments: &[&str]) -> String {
    Process::run(hangproof().args(arguments)).expect_status(0).stdout
}

fn commands() -> Vec<String> {
    let help = printed(&["--help"]);
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    lines.map_while(|line| line.split_whitespace().next()).map(str::to_owned).collect()
}

/// What Bash offers for the last of the words.
fn offered_by_bash(words: &[&str]) -> Vec<String> {
    let ask = r#"eval "$SCRIPT"; COMP_WORDS=("$0" "$@") COMP_CWORD=$#
        _hangproof "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", ask, "hangproof"]).args(words).env("SCRIPT", printed(&["completions", "bash"]));
    Process::run(&mut bash).expect_status(0).stdout.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn every_commands_help_has_an_example_of_it() {
    assert!(printed(&["--help"]).contains("Examples:\n  hangproof run"));
    let commands = commands();
    assert!(commands.len() > 5, "{commands:?}");
    for command in commands.iter().map(String::as_str).chain(["ide on", "ide off"]).filter(|name| *name != "help") {
        let help = printed(&command.split(' ').chain(["--help"]).collect::<Vec<_>>());
        let examples = help.split_once("Examples:\n").unwrap_or_default().1;
        assert!(examples.contains(&format!("hangproof {command}")), "{help}");
    }
}

#[test]
fn bash_completes_the_commands_that_the_help_lists_and_their_options() {
    let mut offered = offered_by_bash(&[""]);
    offered.retain(|word| !word.starts_with('-'));
    assert_eq!(offered, commands());
    assert_eq!(offered_by_bash(&["run", "--on"]), ["--on-hang"]);
    assert_eq!(offered_by_bash(&["ide", "on", "--only", "v"]), ["vscode"]);
}
