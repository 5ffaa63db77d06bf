//! The user's own line, where the loop is in a library.

use maud::{Markup, html};

use super::sources;
use crate::finding::OwnFrame;
use crate::printable;

const CONTEXT: u32 = 3;

/// Empty without the source.
pub fn section(OwnFrame { place, class_path }: &OwnFrame) -> Markup {
    let Some((line, source)) = place.line.and_then(|line| Some((line, sources::find(place, line, class_path)?))) else {
        return html! {};
    };
    let rows: Vec<(u32, &String)> =
        (1u32..).zip(&source.lines).filter(|(it, _)| it.abs_diff(line) <= CONTEXT).collect();
    let indent = sources::common_indent(rows.iter().map(|(_, text)| text.as_str()));
    html! {
        section.code {
            h2 { "Your code" }
            div.scroll.listing tabindex="0" {
                table {
                    @for (number, text) in rows {
                        tr class=(if number == line { "runs" } else { "outside" }) {
                            th scope="row" { (number) }
                            td { code { (printable(text.get(indent..).unwrap_or_default())) } }
                        }
                    }
                }
            }
            p.note { "The thread is in the call at line " (line) " of " code { (printable(&source.path.to_string_lossy())) } "." }
        }
    }
}
