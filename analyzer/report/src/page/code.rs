//! The loop's source and bytecode, with what runs and the exits marked.

use std::collections::BTreeMap;

use hangproof_trace::Verdict;
use maud::{Markup, html};

use super::sources::{self, SourceFile};
use crate::names::count;
use crate::picture::{Mark, Picture, Step};
use crate::{Finding, printable};

/// How many rows are shown on each side of one that matters.
const CONTEXT: usize = 3;
/// A longer loop is shown only where it runs.
const WHOLE_LOOP: usize = 60;
const ROW_LIMIT: usize = 300;

struct Row<'a> {
    number: u32,
    text: &'a str,
    mark: Mark,
    /// Each exit's condition, with the mark of its test.
    exits: Vec<(&'a str, Mark)>,
}

pub fn section(finding: &Finding, picture: &Picture) -> Markup {
    let steps = &picture.steps;
    let last_line = steps.iter().filter(|step| step.mark != Mark::Outside).filter_map(|step| step.line).max();
    let source =
        finding.place.as_ref().zip(last_line).and_then(|(at, line)| sources::find(at, line, &picture.class_path));
    let bytecode = listing(finding.verdict, &instructions(steps), 0);
    let has = |mark| steps.iter().any(|step| step.mark == mark);
    html! {
        section.code {
            h2 { "The loop" }
            @match &source {
                Some(source) => (source_listing(finding.verdict, source, steps)),
                None => (bytecode),
            }
            p.note {
                @if has(Mark::Runs) {
                    span.key.runs { "runs" }
                    @if has(Mark::Idle) { span.key.idle { "does not run" } }
                    "in the next " (count(picture.watched_laps)) " iterations"
                } @else {
                    span.key.inside { "in the loop" }
                }
            }
            @if let Some(source) = &source {
                details {
                    summary { "The bytecode" }
                    p.note { "This is what was judged. The source is " code { (printable(&source.path.to_string_lossy())) } ", as it is now." }
                    (bytecode)
                }
            }
        }
    }
}

fn instructions(steps: &[Step]) -> Vec<Row<'_>> {
    steps
        .iter()
        .map(|step| Row { number: step.offset.into(), text: &step.text, mark: step.mark, exits: exit(step) })
        .collect()
}

fn exit(step: &Step) -> Vec<(&str, Mark)> {
    step.exit.iter().map(|condition| (condition.as_str(), step.mark)).collect()
}

fn source_listing(verdict: Verdict, source: &SourceFile, steps: &[Step]) -> Markup {
    let mut by_line = BTreeMap::<u32, Vec<&Step>>::new();
    steps.iter().for_each(|step| by_line.entry(step.line.unwrap_or(0)).or_default().push(step));
    let rows = (1..).zip(&source.lines).map(|(number, text)| {
        let steps = by_line.remove(&number).unwrap_or_default();
        let mark = steps.iter().map(|step| step.mark).max().unwrap_or(Mark::Outside);
        Row { number, text, mark, exits: steps.into_iter().flat_map(exit).collect() }
    });
    let rows: Vec<Row> = rows.collect();
    listing(verdict, &rows, sources::common_indent(shown(&rows).into_iter().map(|index| rows[index].text)))
}

/// The positions of the rows that are worth showing.
fn shown(rows: &[Row]) -> Vec<usize> {
    let is_long = rows.iter().filter(|row| row.mark != Mark::Outside).count() > WHOLE_LOOP;
    let matters = |row: &Row| row.mark != Mark::Outside && !(is_long && row.mark == Mark::Idle);
    let near = |index: usize| &rows[index.saturating_sub(CONTEXT)..rows.len().min(index + CONTEXT + 1)];
    (0..rows.len()).filter(|&index| near(index).iter().any(matters)).collect()
}

fn listing(verdict: Verdict, rows: &[Row], indent: usize) -> Markup {
    let shown = shown(rows);
    let gap = html! { tr.gap { th {} td { "⋯" } } };
    html! {
        div.scroll.listing tabindex="0" {
            table {
                @for (position, &index) in shown.iter().enumerate().take(ROW_LIMIT) {
                    @let row = &rows[index];
                    @if position > 0 && shown[position - 1] + 1 != index { (gap) }
                    tr class=(class(row.mark)) {
                        th scope="row" { (row.number) }
                        td {
                            code { (printable(row.text.get(indent..).unwrap_or_default())) }
                            @for &(condition, mark) in &row.exits {
                                div.exit { b { (fate(verdict, mark)) } " " (printable(condition)) }
                            }
                        }
                    }
                }
                @if shown.len() > ROW_LIMIT { (gap) }
            }
        }
    }
}

fn class(mark: Mark) -> &'static str {
    match mark {
        Mark::Outside => "outside",
        Mark::Inside => "inside",
        Mark::Idle => "idle",
        Mark::Runs => "runs",
    }
}

/// Only a proof may say that an exit is not taken.
fn fate(verdict: Verdict, test: Mark) -> &'static str {
    match verdict {
        Verdict::Infinite => "exit never taken:",
        Verdict::Stuck | Verdict::Waiting => "exit not taken until something changes:",
        Verdict::Overflow => "exit not taken before a wrap-around:",
        _ if test == Mark::Idle => "exit, not reached so far:",
        _ => "exit:",
    }
}
