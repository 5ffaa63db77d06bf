//! Lines in which the program's own text stays text.

use hangproof_trace::text::{escaped, is_printable};

const LINE_LIMIT: usize = 400;

pub fn json_line(json: &serde_json::Value) -> String {
    // JSON lets these stand as they are, but a terminal that shows the file would obey them.
    let escape =
        |letter: char| if is_printable(letter) { letter.to_string() } else { format!("\\u{:04x}", letter as u32) };
    json.to_string().chars().map(escape).collect()
}

/// One line of plain text, cut if it is very long.
pub fn printable(text: &str) -> String {
    let cut = if text.chars().nth(LINE_LIMIT).is_some() { "..." } else { "" };
    escaped(&text.chars().take(LINE_LIMIT).collect::<String>()) + cut
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_on_one_line_and_commands_no_terminal() {
        assert_eq!(printable("é\n\u{1b}[2J\u{9b}\u{202e}"), r"é\n\u{1b}[2J\u{9b}\u{202e}");
        assert_eq!(printable(&"x".repeat(1000)).len(), LINE_LIMIT + 3);
    }
}
