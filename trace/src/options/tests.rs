use fastrand::Rng;

use super::*;

#[track_caller]
fn check_refusal(text: &str, expected: &str) {
    assert_eq!(Options::parse(text).unwrap_err().to_string(), expected);
}

#[test]
fn the_documented_defaults_are_the_real_ones() {
    let mut options = Options::default();
    for spec in SPECS {
        if let Some(default) = spec.default {
            options.set(spec.name, default).unwrap();
        }
    }
    assert_eq!(options, Options { is_hang_given: true, ..Options::default() });
    assert_eq!(options.to_string(), "hang=infinite:stuck");
    assert_eq!(Options::default().to_string(), "");
}

#[test]
fn every_option_is_read_and_printed() {
    let text = "after=1s500ms,report=a,,b=%p,on-hang=exit,hang=waiting,grace=0s,pause=1m,ignore=a*:b,save=s,analyzer=h";
    let options = Options::parse(text).unwrap();
    assert_eq!(options.after, Duration::from_millis(1500));
    assert_eq!(options.report_for(7), Some("a,b=7".into()));
    assert_eq!(options.to_string(), text);
}

#[test]
fn after_is_a_time_or_a_count_whichever_came_last() {
    let counted = Options::parse("after=1h,after=1000x,instrument=a.*:b").unwrap();
    assert_eq!((counted.after, counted.after_iterations), (Options::default().after, Some(1000)));
    assert_eq!(counted.to_string(), "after=1000x,instrument=a.*:b");
    assert_eq!(Options::parse("after=1000x,after=1h"), Options::parse("after=1h"));
}

#[test]
fn a_flag_is_turned_on_by_its_name() {
    for (text, expected) in [
        ("redact", true),
        ("redact=true", true),
        ("redact=Yes", true),
        ("redact=off", false),
        ("redact,save=s", true),
        ("redact,redact=false", false),
    ] {
        let options = Options::parse(text).unwrap();
        assert_eq!(options.redact, expected, "{text}");
        assert_eq!(Options::parse(&options.to_string()), Ok(options));
    }
    check_refusal("redact=", "option 'redact' needs a value, as in redact=true");
    check_refusal("redact=ture", "option 'redact' cannot be 'ture'; give true or false");
}

#[test]
fn any_path_survives_a_round_trip() {
    let mut random = Rng::with_seed(1);
    for _ in 0..2000 {
        let mut options = Options::default();
        for name in ["report", "save", "analyzer"] {
            let path: String =
                (0..=random.usize(..6)).map(|_| [',', '=', ':', '\\', ' ', 'é'][random.usize(..6)]).collect();
            options.set(name, &path).unwrap();
        }
        assert_eq!(Options::parse(&options.to_string()), Ok(options));
    }
}

#[test]
fn mistakes_are_refused_by_name() {
    check_refusal("aftr=2s", "unknown option 'aftr'; did you mean 'after'?");
    check_refusal("onhang=exit", "unknown option 'onhang'; did you mean 'on-hang'?");
    check_refusal("sa\nve=x", "unknown option 'sa\\nve'; did you mean 'save'?");
    check_refusal("after", "option 'after' needs a value, as in after=2s");
    check_refusal("after=2", "option 'after' cannot be '2'; give a unit, as in 2s or 2ms");
    check_refusal("after=0x", "option 'after' cannot be '0x'; give a count from 1x to 2147483647x");
    check_refusal("after=1e6x", "option 'after' cannot be '1e6x'; give a count from 1x to 2147483647x");
    check_refusal("instrument=com/acme/*", "option 'instrument' cannot be 'com/acme/*'; did you mean 'com.acme.*'?");
    check_refusal("grace=soon", "option 'grace' cannot be 'soon'; give a time such as 500ms, 2s or 1m");
    check_refusal("pause=9999y", "option 'pause' cannot be '9999y'; the longest time is 365d");
    check_refusal("after=5M", "option 'after' cannot be '5M'; M could mean minutes or months; write m for minutes");
    check_refusal(
        "hang=infinite,stuck",
        "option 'hang' cannot be 'infinite,stuck'; separate the items of a list by colons, as in 'infinite:stuck'",
    );
    check_refusal("ignore=a::b", "option 'ignore' cannot be 'a::b'; put one colon between the items of a list");
    check_refusal(
        "on-hang=trow",
        "option 'on-hang' cannot be 'trow'; did you mean 'throw'? (one of report, throw, exit)",
    );
}

#[test]
fn patterns_match_whole_names() {
    for (pattern, name, expected) in [
        ("main", "main", true),
        ("main", "main2", false),
        ("*", "", true),
        ("com.*.spin", "com.acme.Loop.spin", true),
        ("a*a", "a", false),
        ("*b*c*", "abxcd", true),
        ("*c*b*", "abxcd", false),
    ] {
        assert_eq!(Pattern::new(pattern).matches(name), expected, "{pattern} on {name}");
    }
}
