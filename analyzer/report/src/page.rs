//! A finding as one HTML page that needs nothing else. `maud` escapes all that is spliced into a template, and the
//! page's policy would let nothing run or load even if it did not.

mod code;
mod ring;
mod sources;
mod waits;
mod yours;

use std::hash::{BuildHasher, RandomState};

use hangproof_trace::Verdict;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::names::{count, simple_name};
use super::picture::{Column, Outline, Picture};
use super::{Finding, printable, redact};

const STYLE: &str = include_str!("page/style.css");
const OPENING_LABELS: [&str; 5] = ["advice", "yours", "request", "test", "fix"];
const PROOF_LABELS: [&str; 2] = ["proof", "assumes"];
/// These lines are sentences of ours, without names or values.
const PROSE_LABELS: [&str; 4] = ["advice", "assumes", "ends", "grows"];
const SHOWN_OBLIGATIONS: usize = 3;
const OBLIGATION_LINES: usize = 60;

pub fn page(finding: &Finding) -> String {
    let nonce = format!("{:016x}", RandomState::new().hash_one(()));
    let policy = format!("default-src 'none'; style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'");
    let (verdict, picture) = (finding.verdict.name(), finding.picture.as_ref());
    let title = finding.place.as_ref().map_or_else(
        || finding.arrows.first().map_or_else(|| "No loop was found".to_owned(), |it| printable(&it.threads[0])),
        |place| printable(&format!("{}.{}", simple_name(&place.class.replace('.', "/")), place.method)),
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (verdict) ": " (title) }
                style nonce=(nonce) { (PreEscaped(STYLE)) }
            }
            body class=(verdict) {
                (heading(finding, &title))
                main {
                    section { (lines(finding, |label| OPENING_LABELS.contains(&label))) }
                    @if let Some(own) = &finding.own_frame { (yours::section(own)) }
                    @if !finding.arrows.is_empty() { (waits::section(&finding.arrows)) }
                    @if let Some(picture) = picture {
                        div.figures {
                            (code::section(finding, picture))
                            @if let Some(ring) = &picture.ring { (ring::section(ring)) }
                        }
                    }
                    section { h2 { "The finding" } (lines(finding, |label| !PROOF_LABELS.contains(&label) && !OPENING_LABELS.contains(&label))) }
                    @if let Some(picture) = picture.filter(|it| !it.columns.is_empty()) { (values(picture)) }
                    @if finding.verdict.is_proof() { (proof(finding)) }
                    section {
                        details {
                            summary { "The stack" }
                            pre { @for frame in &finding.stack { "at " (printable(frame)) "\n" } }
                        }
                    }
                }
                footer { "hangproof " (env!("CARGO_PKG_VERSION")) " reached this verdict in " (finding.millis) " ms." }
            }
        }
    };
    page.into_string()
}

fn heading(finding: &Finding, title: &str) -> Markup {
    let check = &finding.check;
    let claim = match finding.verdict {
        Verdict::Infinite if finding.about == Some("recursion") => {
            "This call never returns, whatever other threads do."
        }
        Verdict::Infinite => "The thread never leaves this loop, whatever other threads do.",
        Verdict::Stuck => "The thread never leaves this loop, unless something outside it changes.",
        Verdict::Waiting => "The thread polls something that is meant to change, and stays until it does.",
        Verdict::Overflow => "The thread never leaves this loop, unless a number wraps around.",
        Verdict::Finite if finding.about == Some("recursion") => "This call will end, if no other thread interferes.",
        Verdict::Finite => "The thread will leave this loop, if no other thread interferes.",
        Verdict::LikelyInfinite => "The thread seems to get nowhere in this loop. That is not proved.",
        Verdict::LikelyFinite => "The thread seems to be getting through its work. That is not proved.",
        Verdict::Deadlock => "The thread waits without a time limit, and nothing that can still run can wake it.",
        Verdict::Blocked => "The thread has stayed in one wait. Something might still end it.",
        Verdict::Unknown => "Nothing was proved. The thread may leave, or it may not.",
    };
    html! {
        header {
            h1 { span.verdict { (finding.verdict.name()) } " " code { (title) } }
            p.claim { (claim) }
            p.note {
                "Thread " code { (printable(&check.thread_name)) } " of process " (check.pid) ", on Java "
                (check.java_version) ", " (finding.watch())
            }
            @if redact::is_on() {
                p.note { "Redacted: a tag stands for each of the program's values, and equal values have equal tags." }
            }
        }
    }
}

fn lines(finding: &Finding, is_wanted: impl Fn(&str) -> bool) -> Markup {
    let groups = finding.lines.chunk_by(|first, second| first.0 == second.0).filter(|group| is_wanted(group[0].0));
    html! {
        dl {
            @for group in groups {
                dt { (group[0].0) }
                @for (label, text) in group { dd.prose[PROSE_LABELS.contains(label)] { (text) } }
            }
        }
    }
}

fn values(picture: &Picture) -> Markup {
    let columns = &picture.columns;
    let laps = columns.first().map_or(0, |column| column.cells.len());
    let (stem, period) = picture.outline.as_ref().map_or((0, None), |outline| (outline.stem, outline.period));
    let period = period.filter(|period| (2..laps as u64).contains(period));
    let opens_period = |lap: usize| lap > 0 && period.is_some_and(|period| (lap as u64).is_multiple_of(period));
    let is_unchanged = |column: &Column, lap: usize| lap > 0 && column.cells[lap] == column.cells[lap - 1];
    html! {
        section {
            h2 { "Values by iteration" }
            div.scroll tabindex="0" {
                table.values {
                    thead {
                        tr {
                            th scope="col" { "#" }
                            @for column in columns { th.tested[column.is_tested] scope="col" { (printable(&column.name)) } }
                        }
                    }
                    tbody {
                        @for lap in 0..laps {
                            tr.period[opens_period(lap)] {
                                th scope="row" { (count(stem + lap as u64 + 1)) }
                                @for column in columns {
                                    td.same[is_unchanged(column, lap)] { (printable(column.cells[lap].as_deref().unwrap_or("–"))) }
                                }
                            }
                        }
                    }
                }
            }
            p.note {
                "The iterations that follow the check, as they go if nothing outside changes. Variables are shown as each begins"
                @if columns.iter().any(|column| column.is_tested) { ", and " span.tested { "what an exit tests" } " as it is tested" }
                ". A grey value reads the same as the one above it."
                @if period.is_some() { " A rule marks each period." }
            }
        }
    }
}

fn proof(finding: &Finding) -> Markup {
    let outline = finding.picture.as_ref().and_then(|picture| picture.outline.as_ref());
    html! {
        section {
            h2 { "The proof" }
            (lines(finding, |label| PROOF_LABELS.contains(&label)))
            @if let Some(outline) = outline { (argument(finding.verdict, outline)) }
            @if !finding.obligations.is_empty() {
                details {
                    summary { "The solver's part: " (finding.obligations.len()) " of its answers were needed, each " code { "unsat" } }
                    @for (number, script) in (1..).zip(&finding.obligations).take(SHOWN_OBLIGATIONS) {
                        h3 { "obligation-" (number) ".smt2" }
                        pre {
                            @for line in script.lines().take(OBLIGATION_LINES) { (printable(line)) "\n" }
                            @if script.lines().count() > OBLIGATION_LINES { "..." }
                        }
                    }
                    p.note { "Each is saved whole beside this page." }
                }
            }
        }
    }
}

/// The checker's argument, in the words of this verdict.
fn argument(verdict: Verdict, outline: &Outline) -> Markup {
    let proviso = match verdict {
        Verdict::Stuck | Verdict::Waiting => ", as long as the outside things that the finding names stay as they are",
        Verdict::Overflow => ", as long as the operations that the finding names do not wrap around",
        _ => "",
    };
    html! {
        ol {
            li {
                @if outline.cuts == 1 { "The proof describes one set of states at the head of the loop, and the thread was held in it." }
                @else { "The proof describes " (outline.cuts) " sets of states at loop heads, and the thread was held in the first." }
            }
            @if verdict == Verdict::Finite {
                li { "From any such state, every path leaves the loop or comes to another, and on every way round a measure falls." }
                li { "A measure is a machine integer, and cannot fall for ever. So the thread leaves." }
            } @else {
                li { "From any such state, every path comes to such a state again, with no exit and no uncaught exception on the way." }
                li { "So the thread goes round for ever" (proviso) "." }
            }
        }
    }
}
