use super::toggle::{Ide, Wish, apply};

/// `@` in a test's text.
const FLAG: &str = "-agentpath:/opt/libhangproof.so";
const AWKWARD_FLAG: &str = "-agentpath:/o'b & <é>/libhangproof.so=after=1s,ignore=A$B.*";

fn switch(ide: Ide, text: &str, flag: Option<&str>) -> String {
    let wish = flag.map_or(Wish::Off, |flag| Wish::on(flag.to_owned()).unwrap());
    apply(ide, text, "App", &wish, |_| true).unwrap_or_else(|error| panic!("{error:#}\n{text}"))
}

fn flags(ide: Ide, text: &str) -> Vec<String> {
    let configurations = ide.configurations(text, "App").unwrap();
    configurations.into_iter().flat_map(|configuration| configuration.agents).map(|agent| agent.flag).collect()
}

fn file(ide: Ide, configuration: &str) -> String {
    let configuration = configuration.replace('@', FLAG);
    match ide {
        Ide::IntelliJ => format!("<component name=\"RunManager\">\n  {configuration}\n</component>\n"),
        Ide::VsCode => format!("// é\n{{\"configurations\": [\n  {configuration},\n]}}"),
        Ide::Eclipse => format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{configuration}\n"),
    }
}

/// `on` makes one text from the other and `off` undoes it, with any line ending and after a change of options.
#[track_caller]
fn check(ide: Ide, off: &str, on: &str) {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let [off, on] = [off, on].map(|text| mark.to_owned() + &file(ide, text).replace('\n', line_end));
        assert_eq!(switch(ide, &off, None), off);
        assert_eq!(switch(ide, &off, Some(FLAG)), on);
        assert_eq!(switch(ide, &on, Some(FLAG)), on);
        assert_eq!(switch(ide, &on, None), off);

        let changed = switch(ide, &on, Some(AWKWARD_FLAG));
        assert_eq!(changed, switch(ide, &off, Some(AWKWARD_FLAG)));
        assert_eq!(flags(ide, &changed), [AWKWARD_FLAG]);
        assert_eq!(switch(ide, &changed, None), off);
    }
}

/// For a flag that the user wrote, or that the IDE moved.
#[track_caller]
fn check_off(ide: Ide, on: &str, off: &str) {
    assert_eq!(switch(ide, &file(ide, on), None), file(ide, off));
    assert_eq!(flags(ide, &switch(ide, &file(ide, on), Some(FLAG))), [FLAG]);
}

#[track_caller]
fn check_ignored(ide: Ide, configuration: &str) {
    assert_eq!(switch(ide, &file(ide, configuration), Some(FLAG)), file(ide, configuration));
}

fn intellij(kind: &str, attributes: &str) -> String {
    format!("<configuration type=\"{kind}\">\n  <option name=\"VM_PARAMETERS\"{attributes} />\n</configuration>")
}

fn vscode(value: &str) -> String {
    format!("{{\"type\": \"java\", \"vmArgs\": {value}}}")
}

fn eclipse(value: &str) -> String {
    let setting = format!("<stringAttribute key=\"org.eclipse.jdt.launching.VM_ARGUMENTS\" value=\"{value}\"/>");
    format!("<launchConfiguration type=\"any\">{setting}</launchConfiguration>")
}

#[test]
fn the_users_arguments_follow_the_flag() {
    let lines = ["", " ", "-ea", " -ea  ", "-Da=&quot;b c&quot;&#13;&#10;-Xmx1g", "-Dit=it's", "&quot;open", "a\\"];
    for line in lines {
        for kind in ["Application", "JUnit", "SomePlugin"] {
            let [off, on] = ["", "@ "].map(|flag| intellij(kind, &format!(" value=\"{flag}{line}\"")));
            check(Ide::IntelliJ, &off, &on);
        }
        check(Ide::Eclipse, &eclipse(line), &eclipse(&format!("@ {line}")));
    }
    for line in ["", " ", r#"-Da=\"b c\"\t-D\u00e9=\ud83d\ude00 // x"#] {
        check(Ide::VsCode, &vscode(&format!("\"{line}\"")), &vscode(&format!("\"@ {line}\"")));
    }
    check(Ide::IntelliJ, &intellij("JUnit", " value = '-Da=\"b\"'"), &intellij("JUnit", " value = '@ -Da=\"b\"'"));
}

#[test]
fn a_setting_with_no_value_has_none_again() {
    check(Ide::IntelliJ, &intellij("JUnit", ""), &intellij("JUnit", " value=\" @\""));
    check(Ide::VsCode, &vscode("null"), &vscode("\" @\""));
}

#[test]
fn a_missing_setting_is_added_as_the_first() {
    let option = "<option name=\"VM_PARAMETERS\" value=\"@\" />";
    for (content, indent) in [("\n\t<module />\n", "\n\t"), ("", ""), ("\n", "\n"), (" <!-- <a> -->", " ")] {
        let [off, on] = [String::new(), format!("{indent}{option}")]
            .map(|added| format!("<configuration name='a/>b' type=\"Application\">{added}{content}</configuration>"));
        check(Ide::IntelliJ, &off, &on);
    }
    check(Ide::VsCode, r#"{"type":"Java"}"#, r#"{"vmArgs": "@","type":"Java"}"#);
    check(Ide::VsCode, "{\n  \"type\": \"java\",\n}", "{\n  \"vmArgs\": \"@\",\n  \"type\": \"java\",\n}");
    check(
        Ide::VsCode,
        "{\n  // \"vmArgs\": \"-ea\",\n  \"type\": \"java\" // why\n}",
        "{\n  \"vmArgs\": \"@\",\n  // \"vmArgs\": \"-ea\",\n  \"type\": \"java\" // why\n}",
    );
}

#[test]
fn a_self_closing_element_is_opened_and_closed_again() {
    for space in ["", " ", "\n"] {
        let start = format!("<launchConfiguration type=\"org.eclipse.jdt.junit.launchconfig\"{space}");
        let setting = "<stringAttribute key=\"org.eclipse.jdt.launching.VM_ARGUMENTS\" value=\"@\"/>";
        check(Ide::Eclipse, &format!("{start}/>"), &format!("{start}>{setting}</launchConfiguration>"));
    }
}

#[test]
fn intellijs_tests_keep_their_assertions() {
    let on = intellij("JUnit", " value=\"-ea @\" />\n  <module");
    check(Ide::IntelliJ, "<configuration type=\"JUnit\">\n  <module />\n</configuration>", &on);
    // Without the option, IntelliJ would pass the `-ea` that the user took out.
    check_off(Ide::IntelliJ, &intellij("JUnit", " value=\"@\""), &intellij("JUnit", " value=\"\""));
}

#[test]
fn an_array_gets_a_first_item() {
    let arrays = [
        ("[]", r#"["@"]"#),
        ("[ /* none */\n]", "[\"@\" /* none */\n]"),
        (r#"["-ea",]"#, r#"["@","-ea",]"#),
        ("[\n  \"-ea\" // on\n]", "[\n  \"@\",\n  \"-ea\" // on\n]"),
    ];
    for (off, on) in arrays {
        check(Ide::VsCode, &vscode(off), &vscode(on));
    }
}

#[test]
fn the_arguments_that_vs_code_uses_are_changed() {
    check(Ide::VsCode, &vscode(r#""a", "vmArgs": "b""#), &vscode(r#""a", "vmArgs": "@ b""#));
    check(Ide::VsCode, &vscode(r#""a", "linux": {"vmArgs": []}"#), &vscode(r#""a", "linux": {"vmArgs": ["@"]}"#));
}

#[test]
fn spaces_are_quoted_in_a_line_and_not_in_an_array() {
    let on = |ide, text: &str| switch(ide, &file(ide, text), Some("-agentpath:/a b/libhangproof.so"));
    assert!(on(Ide::Eclipse, &eclipse("-ea")).contains("\"&quot;-agentpath:/a b/libhangproof.so&quot; -ea\""));
    assert!(on(Ide::VsCode, &vscode("\"-ea\"")).contains(r#""\"-agentpath:/a b/libhangproof.so\" -ea""#));
    assert!(on(Ide::VsCode, &vscode("[]")).contains(r#"["-agentpath:/a b/libhangproof.so"]"#));
}

#[test]
fn a_flag_is_removed_wherever_it_stands() {
    check_off(Ide::Eclipse, &eclipse("-ea&#10;@=after=1s -Xmx1g @"), &eclipse("-ea -Xmx1g"));
    check_off(Ide::Eclipse, &eclipse(r"-agentpath:'/a b'/c\ d/libhangproof.so -ea"), &eclipse("-ea"));
    let [on, off] = ["-Dit's -agentpath:$USER_HOME$/libhangproof.so", "-Dit's"];
    let [on, off] = [on, off].map(|line| intellij("Application", &format!(" value=\"{line}\"")));
    check_off(Ide::IntelliJ, &on, &off);
    check_off(Ide::VsCode, &vscode(r#"["a", "@", "b", "-agentlib:hangproof"]"#), &vscode(r#"["a", "b"]"#));
    check_off(Ide::VsCode, &vscode("\"@\""), r#"{"type": "java"}"#);
    check_off(Ide::VsCode, "{\"type\": \"java\", // why\n\"vmArgs\": \"@\"}", "{\"type\": \"java\" // why\n}");
}

#[test]
fn lookalikes_are_not_the_agent() {
    let line = "-agentpath:/x/mylibhangproof.so -agentpath:/y.so=/libhangproof.so &quot;-Da=b @ c&quot;";
    check(Ide::Eclipse, &eclipse(line), &eclipse(&format!("@ {line}")));
}

#[test]
fn what_starts_no_jvm_is_ignored() {
    check_ignored(Ide::IntelliJ, "<configuration type=\"Remote\" />");
    check_ignored(Ide::IntelliJ, "<list><configuration type=\"Application\" /></list>");
    check_ignored(Ide::VsCode, r#"{"type": "java", "request": "attach"}, {"type": "node"}, 3"#);
    check_ignored(Ide::Eclipse, "<launchConfiguration type=\"org.eclipse.jdt.launching.remoteJavaApplication\"/>");
    check_ignored(Ide::Eclipse, "<launch><node name=\"robot\"/></launch>");
}

#[test]
fn a_flag_that_an_ide_would_misread_is_refused() {
    for path in ["a\"b", "a\\b", "a\nb", "${a}", "$A$"] {
        assert!(Wish::on(format!("{FLAG}=report={path}")).is_err(), "{path}");
    }
    let wish = Wish::on(format!("{FLAG}=report=o'b")).unwrap();
    let error = apply(Ide::VsCode, &file(Ide::VsCode, &vscode("[]")), "", &wish, |_| true).unwrap_err();
    assert!(error.to_string().contains("make vmArgs a string"), "{error}");
}

#[test]
fn whatever_still_parses_after_damage_comes_back_exactly() {
    let files = [
        (Ide::IntelliJ, intellij("JUnit", " value=\"-Dé=&quot;a b&quot;\"") + "<configuration type='TestNG' />"),
        (Ide::VsCode, vscode("[ // é\n \"a\", /* b */ ], \"c\": 1") + ", { /* d */ \"type\": \"java\" // e\n}"),
        (Ide::Eclipse, eclipse("'a b' &#10;")),
    ];
    let mut round_trips = 0;
    for (ide, text) in files.map(|(ide, text)| (ide, file(ide, &text))) {
        for (position, character) in text.char_indices() {
            for replacement in ["", " ", "\n", ",", "\"", "/", "//\n", "\u{a0}"] {
                let damaged = [&text[..position], replacement, &text[position + character.len_utf8()..]].concat();
                if ide.configurations(&damaged, "App").is_ok() {
                    assert_eq!(switch(ide, &switch(ide, &damaged, Some(AWKWARD_FLAG)), None), damaged);
                    round_trips += 1;
                }
            }
        }
    }
    assert!(round_trips > 500, "{round_trips}");
}
