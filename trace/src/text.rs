//! Names and values come from the user's program. Shown, they must stay on one line and command no terminal.

/// False for controls, line separators and whatever changes the direction of text.
pub fn is_printable(letter: char) -> bool {
    !letter.is_control()
        && !matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn escaped(text: &str) -> String {
    let shown =
        |letter: char| if is_printable(letter) { letter.to_string() } else { letter.escape_default().to_string() };
    text.chars().map(shown).collect()
}

/// Indents the lines of a finding, each behind its label unless the line before has the same.
pub fn labelled<'l>(lines: impl IntoIterator<Item = (&'l str, String)>) -> impl Iterator<Item = String> {
    let mut previous = "";
    lines.into_iter().map(move |(label, line)| {
        let shown = if std::mem::replace(&mut previous, label) == label { "" } else { label };
        format!("  {shown:8} {line}")
    })
}
