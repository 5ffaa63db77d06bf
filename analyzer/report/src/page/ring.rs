//! A ring as SVG. It runs clockwise from a box at the top, down the right side and up the left.

use maud::{Markup, html};

use crate::picture::Ring;
use crate::printable;

const BOX_WIDTH: i32 = 168;
const BOX_HEIGHT: i32 = 54;
const ROW_HEIGHT: i32 = 92;
/// From the middle to the boxes at the sides.
const SIDE: i32 = 122;
const WIDTH: i32 = 2 * SIDE + BOX_WIDTH + 4;
/// How far an edge keeps its direction from a box.
const REACH: i32 = 40;
const LINE_LETTERS: usize = 22;
const LINK_LETTERS: usize = 10;

type Point = (i32, i32);

const UP: Point = (0, -1);
const DOWN: Point = (0, 1);
const LEFT: Point = (-1, 0);
const RIGHT: Point = (1, 0);

pub fn section(ring: &Ring) -> Markup {
    let count = ring.nodes.len() + usize::from(ring.gap.is_some());
    let centres: Vec<Point> = (0..count).map(|position| centre(position, count)).collect();
    // An odd ring closes with a curve below its last row.
    let bottom =
        centres.iter().map(|&(_, y)| y).max().unwrap_or(0) + BOX_HEIGHT / 2 + if count % 2 == 1 { 62 } else { 4 };
    let top = -BOX_HEIGHT / 2 - 26;
    let (variable, is_linked) = (printable(&ring.variable), ring.nodes.iter().all(|node| node.link.is_some()));
    html! {
        section.ring {
            h2 { "The cycle" }
            svg role="img" aria-label={ "The values that " (variable) " goes round" }
                viewBox={ (-WIDTH / 2) " " (top) " " (WIDTH) " " (bottom - top) } {
                marker #head viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" orient="auto" {
                    path d="M0 0 10 5 0 10z" {}
                }
                text.variable y=(top + 16) { (shortened(&variable, 2 * LINE_LETTERS)) }
                @for (position, &from) in centres.iter().enumerate() {
                    @let link = ring.nodes.get(position).map(|node| node.link.as_deref());
                    (edge(from, centres[(position + 1) % count], link.flatten(), link.map_or(is_linked, |it| it.is_some())))
                }
                @for (node, &centre) in ring.nodes.iter().zip(&centres) { (boxed(centre, "node", &node.text)) }
                @if let Some(gap) = &ring.gap { (boxed(centres[count - 1], "node rest", &format!("…({gap})"))) }
            }
            p.note {
                code { (variable) } " takes these values over and over."
                @if !is_linked { " A dashed arrow is no field: it shows the order in which they first come." }
            }
        }
    }
}

fn centre(position: usize, count: usize) -> Point {
    let row = position.min(count - position);
    let side = if position == 0 { 0 } else { (count as i32 - 2 * position as i32).signum() };
    (side * SIDE, row as i32 * ROW_HEIGHT)
}

fn edge(from: Point, to: Point, link: Option<&str>, is_field: bool) -> Markup {
    // The side of each box that the edge touches.
    let (out, into) = match (from.0.signum(), to.0.signum()) {
        (0, 0) if to.1 > from.1 => (RIGHT, RIGHT),
        (0, 0) if to.1 < from.1 => (LEFT, LEFT),
        (0, 0) => (DOWN, DOWN),
        (0, 1) => (RIGHT, UP),
        (1, 1) => (DOWN, UP),
        (1, 0) => (DOWN, RIGHT),
        (1, _) => (DOWN, DOWN),
        (0, _) => (LEFT, DOWN),
        (_, 0) => (UP, LEFT),
        _ => (UP, DOWN),
    };
    let spread = if from == to { BOX_WIDTH / 4 } else { 0 };
    let port = |(x, y): Point, (dx, dy): Point| (x + dx * BOX_WIDTH / 2, y + dy * BOX_HEIGHT / 2);
    let (start, end) = (port((from.0 + spread, from.1), out), port((to.0 - spread, to.1), into));
    let reach = if out == into { REACH * 5 / 4 } else { REACH * 2 / 3 };
    let handle = |(x, y): Point, (dx, dy): Point| (x + dx * reach, y + dy * reach);
    let (first, second) = (handle(start, out), handle(end, into));
    let middle = |a: i32, b: i32, c: i32, d: i32| (a + 3 * b + 3 * c + d) / 8;
    let (x, y) = (middle(start.0, first.0, second.0, end.0), middle(start.1, first.1, second.1, end.1));
    let (anchor, x, y) = match (out, into) {
        (DOWN, DOWN) => ("middle", x, y + 16),
        _ if x > 0 => ("start", x + 10, y + 4),
        _ => ("end", x - 10, y + 4),
    };
    let curve =
        format!("M{} {}C{} {} {} {} {} {}", start.0, start.1, first.0, first.1, second.0, second.1, end.0, end.1);
    html! {
        path.edge.dashed[!is_field] d=(curve) marker-end="url(#head)" {}
        @if let Some(link) = link.map(printable) {
            text.link x=(x) y=(y) text-anchor=(anchor) { title { (link) } (shortened(&link, LINK_LETTERS)) }
        }
    }
}

/// `Node(value=10)` takes two lines.
fn boxed((x, y): Point, class: &str, text: &str) -> Markup {
    let text = printable(text);
    let parts = text.strip_suffix(')').and_then(|call| call.split_once('(')).filter(|_| !text.starts_with(['"', '{']));
    html! {
        // An inner `svg` clips letters that are wider than they were taken for.
        svg class=(class) x=(x - BOX_WIDTH / 2) y=(y - BOX_HEIGHT / 2) width=(BOX_WIDTH) height=(BOX_HEIGHT) {
            title { (text) }
            rect x="1" y="1" width=(BOX_WIDTH - 2) height=(BOX_HEIGHT - 2) rx="8" {}
            @if let Some((name, fields)) = parts {
                text.name x="50%" y="22" { (shortened(name, LINE_LETTERS)) }
                text x="50%" y="41" { (shortened(fields, LINE_LETTERS)) }
            } @else {
                text x="50%" y="32" { (shortened(&text, LINE_LETTERS)) }
            }
        }
    }
}

pub(super) fn shortened(text: &str, letters: usize) -> String {
    if text.chars().count() <= letters {
        text.to_owned()
    } else {
        text.chars().take(letters - 1).chain(['…']).collect()
    }
}
