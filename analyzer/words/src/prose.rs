//! Counts, times and lists in a sentence.

use crate::redact;

/// With commas between the thousands.
pub fn count(number: u64) -> String {
    let digits = redact::count(number).to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    let bound = if redact::is_coarse(number) { "≤" } else { "" };
    bound.to_owned() + &groups.collect::<Vec<_>>().join(",")
}

/// In the largest unit of which there are at least two.
pub fn duration(seconds: f64) -> String {
    let units = [(31_557_600.0, "years"), (86_400.0, "days"), (3_600.0, "hours"), (60.0, "minutes"), (1.0, "seconds")];
    match units.into_iter().find(|&(length, _)| seconds >= 2.0 * length) {
        Some((length, unit)) => format!("{} {unit}", count((seconds / length).round() as u64)),
        None => "a second".to_owned(),
    }
}

/// `a, b or c`.
pub fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The first few in quotes, and how many more there are.
pub fn some_names(names: &[&str]) -> String {
    const NAMED: usize = 5;
    let named: Vec<String> = names.iter().take(NAMED).map(|name| format!("\"{}\"", crate::printable(name))).collect();
    let more = (names.len() > NAMED).then(|| format!(" and {} more", names.len() - NAMED));
    named.join(", ") + &more.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_times() {
        assert_eq!([0.2, 119.0, 10_000.0, 1e12].map(duration), ["a second", "119 seconds", "3 hours", "31,688 years"]);
    }

    #[test]
    fn groups_digits() {
        assert_eq!([0, 999, 1_000, 12_345_678].map(count), ["0", "999", "1,000", "12,345,678"]);
    }
}
