//! The graph of waits as SVG. Each row has some threads and what they wait for, and a curve leads from
//! that to the row of whoever has it.

use maud::{Markup, html};

use crate::finding::Arrow;
use crate::printable;

const MOST_ROWS: usize = 12;
const ROW_HEIGHT: i32 = 84;
const BOX_HEIGHT: i32 = 48;
const THREAD_WIDTH: i32 = 300;
const GAP: i32 = 50;
const OBJECT_WIDTH: i32 = 400;
const MARGIN: i32 = 16;
const LETTER_WIDTH: i32 = 8;

pub fn section(arrows: &[Arrow]) -> Markup {
    let arrows = &arrows[..arrows.len().min(MOST_ROWS)];
    let mut rows: Vec<Vec<String>> = arrows.iter().map(|arrow| arrow.threads.clone()).collect();
    // Each is the row of an object and that of a thread which has it.
    let mut links = Vec::new();
    for (from, arrow) in arrows.iter().enumerate() {
        for provider in &arrow.providers {
            if !rows.iter().flatten().any(|name| name == provider) && rows.len() < MOST_ROWS {
                rows.push(vec![provider.clone()]);
            }
            let link = rows.iter().position(|names| names.contains(provider)).map(|to| (from as i32, to as i32));
            links.extend(link.filter(|link| !links.contains(link)));
        }
    }
    let (left, top) = (THREAD_WIDTH + GAP, |row: i32| row * ROW_HEIGHT + MARGIN);
    let size = (left + OBJECT_WIDTH + 2, rows.len() as i32 * ROW_HEIGHT + MARGIN);
    html! {
        section.waits {
            h2 { "Who waits for whom" }
            svg role="img" aria-label="The graph of waits" viewBox={ "-1 0 " (size.0) " " (size.1) } {
                marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" orient="auto" {
                    path d="M0 0 10 5 0 10z" {}
                }
                @for (from, to) in links {
                    @let (start, end) = (top(from) + if to < from { 0 } else { BOX_HEIGHT }, top(to) + if to > from { 0 } else { BOX_HEIGHT });
                    @let (out, into) = (if to < from { -24 } else { 24 }, if to > from { -24 } else { 24 });
                    path.edge.provides marker-end="url(#head)" d={
                        "M" (left + 40) " " (start) " C" (left + 40) " " (start + out) " " (THREAD_WIDTH - 40) " " (end + into) " "
                        (THREAD_WIDTH - 40) " " (end)
                    } {}
                }
                @for (row, names) in (0..).zip(&rows) {
                    @let arrow = arrows.get(row as usize);
                    @let more = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
                    @let at = arrow.and_then(|it| it.at.as_deref()).and_then(|at| at.rsplit('(').next()).unwrap_or_default();
                    (boxed(0, top(row), THREAD_WIDTH, &(names[0].clone() + &more), at.trim_end_matches(')')))
                    @if let Some(arrow) = arrow {
                        @let (what, rest) = arrow.awaits.split_once(", ").or(arrow.awaits.split_once(" that ")).unwrap_or((&arrow.awaits, ""));
                        path.edge marker-end="url(#head)" d={ "M" (THREAD_WIDTH) " " (top(row) + BOX_HEIGHT / 2) " h" (GAP) } {}
                        (boxed(left, top(row), OBJECT_WIDTH, what, rest))
                    }
                }
            }
            p.note { "A solid arrow leads from a thread to what it waits for, and a dashed one from there to a thread that has it or could provide it." }
        }
    }
}

fn boxed(x: i32, y: i32, width: i32, name: &str, detail: &str) -> Markup {
    let fitted = |text: &str| super::ring::shortened(&printable(text), (width / LETTER_WIDTH) as usize);
    html! {
        g.node {
            title { (printable(name)) " " (printable(detail)) }
            rect x=(x) y=(y) width=(width) height=(BOX_HEIGHT) rx="6" {}
            text.name x=(x + width / 2) y=(y + if detail.is_empty() { 28 } else { 20 }) { (fitted(name)) }
            text x=(x + width / 2) y=(y + 37) { (fitted(detail)) }
        }
    }
}
