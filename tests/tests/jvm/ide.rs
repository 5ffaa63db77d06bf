//! `hangproof ide` on copies of the project in `tests/ide`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use hangproof_tests::{Fixture, Output, Process, Slot, hangproof, paths};
use serde_json::Value;
use tempfile::TempDir;

const ECLIPSE: &str = "server/Server.launch";
const INTELLIJ: &str = ".run/Server.run.xml";
const VS_CODE: &str = ".vscode/launch.json";
const FILES: [&str; 5] = [ECLIPSE, INTELLIJ, VS_CODE, ".idea/runConfigurations/All_tests.xml", ".idea/workspace.xml"];

const ALL_OFF: &str = "\
off  eclipse   Server          server/Server.launch
off  intellij  All tests       .idea/runConfigurations/All_tests.xml
off  intellij  Importer        .idea/workspace.xml
off  intellij  JUnit template  .idea/workspace.xml
off  intellij  Server          .run/Server.run.xml
off  vscode    Server          .vscode/launch.json
off  vscode    Benchmark       .vscode/launch.json
off  vscode    Current File    .vscode/launch.json
";

struct Project(TempDir);

impl Project {
    fn new() -> Project {
        Project::saved_as(str::to_owned)
    }

    fn saved_as(convert: impl Fn(&str) -> String) -> Project {
        let project = Project(paths::scratch());
        for file in FILES {
            fs::create_dir_all(project.path(file).parent().unwrap()).unwrap();
            let text = fs::read_to_string(paths::project("tests/ide").join(file)).unwrap();
            fs::write(project.path(file), convert(&text)).unwrap();
        }
        project
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join("my shop").join(file)
    }

    fn ide(&self, arguments: &[&str]) -> Output {
        Process::run(hangproof().arg("ide").args(arguments).arg(self.path("")))
    }

    fn texts(&self) -> [String; 5] {
        FILES.map(|file| fs::read_to_string(self.path(file)).unwrap())
    }

    fn inodes(&self) -> [u64; 5] {
        FILES.map(|file| self.path(file).metadata().unwrap().ino())
    }

    /// Each configuration that is on, as `IDE NAME`.
    fn switched_on(&self) -> Vec<String> {
        let rows = self.ide(&["--json"]).stdout;
        let rows =
            rows.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|row| row["on"] == true);
        rows.map(|row| format!("{} {}", row["ide"].as_str().unwrap(), row["name"].as_str().unwrap())).collect()
    }
}

#[test]
fn on_twice_changes_nothing_and_off_restores_every_byte() {
    for project in [Project::new(), Project::saved_as(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")))] {
        let original = project.texts();
        assert_eq!(project.ide(&[]).expect_status(0).stdout, ALL_OFF);
        assert_eq!(project.ide(&["on"]).expect_status(0).stdout, ALL_OFF.replace("off ", "on  "));

        let on = (project.texts(), project.inodes());
        assert_eq!(on.0.concat().matches(paths::agent().to_str().unwrap()).count(), 8);
        project.ide(&["on"]).expect_status(0);
        assert_eq!((project.texts(), project.inodes()), on);

        let changed = project.ide(&["on", "--after", "5s"]).expect_status(0);
        assert_eq!(changed.stdout.matches("  (after=5s)\n").count(), 8, "{changed}");
        let off = Process::run(hangproof().args(["ide", "off"]).current_dir(project.path("")));
        assert_eq!(off.expect_status(0).stdout, ALL_OFF);
        assert_eq!(project.texts(), original);
    }
}

#[test]
fn a_name_or_an_ide_chooses_configurations() {
    let project = Project::new();
    project.ide(&["on", "--name", "Server", "--name", "JUnit template"]).expect_status(0);
    assert_eq!(
        project.switched_on(),
        ["eclipse Server", "intellij JUnit template", "intellij Server", "vscode Server"]
    );
    project.ide(&["off", "--only", "intellij", "--name", "Server"]).expect_status(0);
    assert_eq!(project.switched_on(), ["eclipse Server", "intellij JUnit template", "vscode Server"]);
}

#[test]
fn a_mistake_is_refused_before_anything_is_written() {
    let project = Project::new();
    let original = project.texts();
    let check = |arguments: &[&str], part| project.ide(arguments).expect_status(2).expect_one_message(&[part]);
    check(&["on", "--name", "Server", "--name", "Staging"], "no Java run configuration is called 'Staging'");
    check(&["on", "--ignore", "${worker}"], "an IDE would misread");
    check(&["on", "--after", "2"], "give a unit");
    assert_eq!(project.texts(), original);

    let on = |folder: &Path| Process::run(hangproof().args(["ide", "on"]).arg(folder)).expect_status(2);
    on(&project.path("nowhere")).expect_one_message(&["cannot read the project", "nowhere"]);
    on(paths::scratch().path()).expect_one_message(&["has no Java run configuration"]);
}

#[track_caller]
fn check_left_alone(file: &str, spoil: impl FnOnce(&Path), reason: &str) {
    let project = Project::new();
    let path = project.path(file);
    spoil(&path);
    let spoiled = fs::read(&path).ok();
    project.ide(&["on"]).expect_status(2).expect_one_message(&[file, "is left alone", reason]);
    assert!(fs::read(&path).ok() == spoiled);
    assert_eq!(project.switched_on().len(), ALL_OFF.lines().filter(|line| !line.ends_with(file)).count());
}

#[test]
fn a_file_that_cannot_be_switched_is_named_and_the_others_are_switched() {
    let write = |bytes: Vec<u8>| move |path: &Path| fs::write(path, bytes).unwrap();
    check_left_alone(INTELLIJ, write("<<<<<<< HEAD\n".into()), "it is not XML");
    check_left_alone(ECLIPSE, write("<a>".repeat(200_000).into()), "it is not XML");
    check_left_alone(ECLIPSE, write(b"<a b='\xfc'/>".into()), "it is not UTF-8");
    check_left_alone(VS_CODE, write("{\"a\": 1\n\"b\": 2}".into()), "it is not JSON");
    check_left_alone(VS_CODE, write("[".repeat(200_000).into()), "it is not JSON");
    check_left_alone(VS_CODE, |path| File::create(path).unwrap().set_len(17 << 20).unwrap(), "larger than 16 MiB");
    check_left_alone(VS_CODE, |path| fs::set_permissions(path, Permissions::from_mode(0o444)).unwrap(), "read-only");
}

#[test]
fn a_file_is_replaced_whole_and_keeps_its_mode_and_its_links() {
    let project = Project::new();
    let [link, real] = [VS_CODE, "shared.json"].map(|file| project.path(file));
    fs::rename(&link, &real).unwrap();
    symlink("../shared.json", &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    let (inode, entries) = (real.metadata().unwrap().ino(), paths::entries(&project.path("")));

    project.ide(&["on"]).expect_status(0);
    assert!(link.is_symlink() && fs::read_to_string(&real).unwrap().contains("-agentpath:"));
    assert_eq!(real.metadata().unwrap().mode() & 0o777, 0o640);
    assert_ne!(real.metadata().unwrap().ino(), inode);
    assert_eq!(paths::entries(&project.path("")), entries);
}

#[test]
fn a_name_stays_text() {
    let project = Project::saved_as(|text| text.replace("\"Benchmark\"", r#""a\u001b[2J\nb""#));
    assert!(project.ide(&[]).stdout.contains(r"a\u{1b}[2J\nb"));
}

/// VS Code's terminal gives `vmArgs` to a shell.
#[test]
fn the_written_arguments_prove_a_hang_from_a_folder_with_spaces() {
    let project = Project::new();
    let installed = project.0.path().join("Program Files");
    fs::create_dir(&installed).unwrap();
    for file in [paths::executable(), paths::agent()] {
        fs::hard_link(&file, installed.join(file.file_name().unwrap())).unwrap();
    }
    fs::write(project.path(VS_CODE), r#"{"configurations": [{"type": "java", "vmArgs": "-Da=\"b c\""}]}"#).unwrap();
    let on = ["ide", "on", "--after", "300ms", "--on-hang", "exit"];
    Process::run(Command::new(installed.join("hangproof")).args(on).arg(project.path(""))).expect_status(0);

    let launch: Value = serde_json::from_slice(&fs::read(project.path(VS_CODE)).unwrap()).unwrap();
    let script =
        format!("java=$1; shift; exec \"$java\" {} \"$@\"", launch["configurations"][0]["vmArgs"].as_str().unwrap());
    let java = Fixture::load("samples/CircularList.java").launch().words();
    let _slot = Slot::take();
    let output = Process::run(Command::new("sh").args(["-c", &script, "sh"]).args(java)).expect_status(77);
    assert!(output.stderr.contains("INFINITE"), "{output}");
}
