//! The HTML page that `save` writes for a finding.

use std::fs;
use std::path::{Path, PathBuf};

use hangproof_tests::{Fixture, Jvm, Output, Process, hangproof, paths};

/// None of these runs or loads anything.
const ELEMENTS: &str = "!DOCTYPE html head meta title style body header main footer section div span h1 h2 h3 p b code \
    pre dl dt dd ol li details summary table thead tbody tr th td svg marker path rect text";
const ATTRIBUTES: &str = "html lang charset http-equiv name content nonce class id role aria-label tabindex scope viewBox \
    refX refY markerWidth markerHeight orient marker-end text-anchor d x y rx width height";

struct Page(String);

impl Page {
    /// Every page is checked to be inert.
    #[track_caller]
    fn read(folder: &Path) -> Page {
        let html = fs::read_to_string(folder.join("finding.html")).unwrap();
        let is_among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
        for tag in html.split('<').skip(1).map(|rest| rest.split_once('>').unwrap().0) {
            let without_values: String = tag.trim_start_matches('/').split('"').step_by(2).collect();
            let mut names = without_values.split([' ', '=']).filter(|name| !name.is_empty());
            assert!(is_among(ELEMENTS, names.next().unwrap()), "<{tag}>");
            assert!(names.all(|name| is_among(ATTRIBUTES, name)), "<{tag}>");
        }
        assert!(html.contains("default-src 'none'") && !html.replace("url(#", "").contains("url("), "{html}");
        expect_plain(&html);
        Page(html)
    }

    #[track_caller]
    fn expect(&self, parts: &[&str]) {
        for part in parts {
            assert!(self.0.contains(part), "no {part} in\n{}", self.0);
        }
    }
}

#[track_caller]
fn expect_plain(text: &str) {
    let is_plain = |letter: char| letter == '\n' || !(letter.is_control() || letter == '\u{202e}');
    assert!(text.chars().all(is_plain) && !text.contains("\nFORGED"), "{text:?}");
}

/// A JVM that has come to its verdict, and the folder of that finding.
fn saved(path: &str) -> (Jvm, PathBuf) {
    let fixture = Fixture::load(path);
    let options = format!("save=saved,on-hang=exit,grace=0s,hang={}", fixture.verdicts[0]);
    let mut jvm = fixture.launch().options(&options).start();
    jvm.finish().expect_status(77);
    let number = |folder: &PathBuf| folder.to_str()?.rsplit('-').next()?.parse::<u32>().ok();
    let folder = paths::entries(&jvm.folder().join("saved")).into_iter().max_by_key(number).unwrap();
    (jvm, folder)
}

fn analyze(trace: &Path, source: &str, name: &str) -> (Output, Page) {
    analyze_as(&[], trace, source, name)
}

/// In a folder that has the given source under another name.
fn analyze_as(options: &[&str], trace: &Path, source: &str, name: &str) -> (Output, Page) {
    let folder = paths::scratch();
    let copy = folder.path().join(name);
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::copy(paths::project(source), copy).unwrap();
    let output =
        Process::run(hangproof().args(["analyze", "--save", "again"]).args(options).arg(trace).current_dir(&folder));
    (output.expect_status(77), Page::read(&paths::entries(&folder.path().join("again"))[0]))
}

#[test]
fn a_ring_is_drawn_beside_its_code_and_its_values() {
    let source = "samples/CircularList.java";
    let (_jvm, folder) = saved(source);
    let page = Page::read(&folder);
    page.expect(&[
        "<title>infinite: CircularList.contains</title>",
        "<b>exit never taken:</b> node.value == wanted",
        "getfield Node.next",
        "<title>Node(value=20)</title>",
        "Values by iteration",
        "repeat every 3 iterations",
    ]);
    assert_eq!(page.0.matches("<title>next</title>").count(), 3);

    let (_, again) = analyze(&folder.join("trace.hpt"), source, "src/main/java/samples/CircularList.java");
    again.expect(&[r#"<tr class="runs"><th scope="row">20</th>"#, r#"<tr class="outside"><th scope="row">21</th>"#]);
    again.expect(&["for (Node node = head; node != null; node = node.next) {"]);
}

#[test]
fn a_loop_in_a_library_opens_with_the_users_line_and_draws_the_link_that_it_follows() {
    let source = "tests/java/programs/RingOfCauses.java";
    let (_jvm, folder) = saved(source);
    let (_, page) = analyze_as(&["--app", "RingOfCauses"], &folder.join("trace.hpt"), source, "RingOfCauses.java");
    let (yours, library) = (page.0.find("Your code").unwrap(), page.0.find("The loop").unwrap());
    assert!(page.0[yours..library].contains("Library.root(first);"), "{}", page.0);
    assert_eq!(["cause", "twin"].map(|link| page.0.matches(&format!("<title>{link}</title>")).count()), [2, 0]);
}

#[test]
fn a_long_ring_is_shortened() {
    let page = Page::read(&saved("tests/cases/heap/RingOfThousand.java").1);
    page.expect(&["1,000 in all"]);
    assert_eq!(page.0.matches("<rect").count(), 6);
}

#[test]
fn only_an_infinite_loop_has_exits_that_are_never_taken() {
    for (path, exit) in [
        ("tests/cases/papers/NonlinearWithGrowingGuard.java", "<b>exit not taken before a wrap-around:</b> y &lt;= 0"),
        ("tests/cases/finite/CountedLongLoop.java", "<b>exit:</b> i &gt;= count"),
    ] {
        let page = Page::read(&saved(path).1);
        page.expect(&[exit, "obligation-1.smt2"]);
        assert!(!page.0.contains("never taken"), "{path}");
    }
}

#[test]
fn a_trace_that_was_saved_without_a_page_gets_one() {
    for trace in paths::entries(&paths::project("tests/traces")).into_iter().filter(|entry| entry.is_file()) {
        analyze(&trace, "README.md", "unrelated").1.expect(&["exit never taken", "<title>Node(value=10)</title>"]);
    }
}

#[test]
fn hostile_names_stay_text_in_the_page_and_the_terminal() {
    let source = "tests/java/programs/HostileNames.java";
    let (jvm, folder) = saved(source);
    let (output, again) = analyze(&folder.join("trace.hpt"), source, "<embed>\u{1b}c\"&_.java");
    let names = [
        r#"Class"><img src=x>\u{1b}c\nFORGED"#,
        r#"method" onclick="x\u{1b}c\nFORGED"#,
        r#"local" onload="<a>\u{1b}c\nFORGED"#,
        r#"<embed>\u{1b}c"&_.java"#,
        r#""'></title><script>\u{1b}[2J\u{202e}\nFORGED"#,
        "</code><img src=x onerror=alert(1)>",
    ];
    for text in [jvm.process.output().stderr, output.stdout] {
        expect_plain(&text);
        assert!(names.iter().all(|name| text.contains(name)), "{text}");
    }
    expect_plain(&fs::read_to_string(jvm.folder().join("report.jsonl")).unwrap());

    let escaped =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    again.expect(&[&escaped("// </code></td></table><script>")]);
    for page in [Page::read(&folder), again] {
        names.iter().chain([&r#"field"><iframe>\u{1b}c\nFORGED"#]).for_each(|name| page.expect(&[&escaped(name)]));
    }
}
