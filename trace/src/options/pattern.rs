use std::fmt;

/// Matches a whole name. `*` stands for any run of characters, and nothing else is special.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(String);

impl Pattern {
    pub fn new(text: &str) -> Pattern {
        Pattern(text.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, name: &str) -> bool {
        let Some((prefix, tail)) = self.0.split_once('*') else { return self.0 == name };
        let (middle, suffix) = tail.rsplit_once('*').unwrap_or(("", tail));
        let Some(between) = name.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) else { return false };
        middle.split('*').try_fold(between, |rest, part| rest.split_once(part).map(|(_, after)| after)).is_some()
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
