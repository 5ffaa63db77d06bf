//! The result for a reader: a row for each group, then what there is to say about each.

use hangproof_trace::text::labelled;

use super::groups::{Group, Kind, Run};
use super::text;

const LISTED_INPUTS: usize = 10;

pub fn render(groups: &[Group]) -> String {
    let mut lines = vec![format!("{:>3}  {:6}  {:>6}  {:8}  where", "#", "result", "inputs", "verdict")];
    for (number, group) in (1..).zip(groups) {
        let verdict = group.example().finding().map_or("-", |finding| finding.verdict.name());
        let (kind, count, invocation) = (group.kind.name(), group.runs.len(), invocation(group.example()));
        lines.push(format!("{number:3}  {kind:6}  {count:6}  {verdict:8}  {invocation}"));
    }
    for (number, group) in (1..).zip(groups).filter(|(_, group)| group.kind != Kind::Ran) {
        lines.extend([String::new(), format!("#{number} {}: {}", group.kind.name(), invocation(group.example()))]);
        lines.extend(labelled(details(group)));
    }
    let counts = Kind::ALL.map(|kind| format!("{} {}", kind.count(groups), kind.name()));
    lines.extend([String::new(), counts.join(", ")]);
    lines.iter().map(|line| text::plain(line.trim_end()) + "\n").collect()
}

fn invocation(run: &Run) -> String {
    match (run.kind, run.finding(), run.message()) {
        (Kind::Crash, _, Some(message)) => format!("{}: {message}", run.outcome.end),
        (Kind::Crash, _, None) => run.outcome.end.to_string(),
        (_, Some(finding), _) => finding.place().unwrap_or_else(|| "no loop was found".to_owned()),
        (_, None, Some(warning)) => warning.to_owned(),
        (Kind::Ran, None, None) => String::new(),
        (_, None, None) => "no thread was seen to spin".to_owned(),
    }
}

fn details<'a>(group: &'a Group) -> Vec<(&'a str, String)> {
    let describe = |run: &Run| {
        let unit = if run.input.bytes == 1 { "byte" } else { "bytes" };
        let seconds = run.outcome.millis as f64 / 1000.0;
        format!("{} ({} {unit}, {seconds:.1} s, {})", text::name(&run.input.path), run.input.bytes, run.outcome.end)
    };
    let (label, listed) = if group.kind == Kind::Hang { ("smallest", 1) } else { ("inputs", LISTED_INPUTS) };
    let mut lines: Vec<_> = group.runs.iter().take(listed).map(|run| (label, describe(run))).collect();
    if group.runs.len() > listed {
        lines.push((label, format!("and {} more, which --report lists", group.runs.len() - listed)));
    }
    let explanation = group.example().finding().into_iter().flat_map(|finding| finding.explanation());
    lines.extend(explanation.map(|(label, line)| (label, line.to_owned())));
    lines
}
