//! Reading the value of one option.

use std::time::Duration;

use super::{OptionError, Pattern};

/// Keeps every deadline that is computed from an option far from overflow.
const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(super) fn split_pairs(text: &str) -> Vec<String> {
    let mut pairs = Vec::new();
    let mut pair = String::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if character == ',' && characters.next_if_eq(&',').is_none() {
            pairs.push(std::mem::take(&mut pair));
        } else {
            pair.push(character);
        }
    }
    pairs.push(pair);
    pairs.retain(|pair| !pair.is_empty());
    pairs
}

pub(super) fn comma_in_list(name: &'static str, value: &str) -> OptionError {
    let joined = value.split(',').map(str::trim).collect::<Vec<_>>().join(":");
    let hint = if name == "ignore" { "; write * for a comma in a name" } else { "" };
    let advice = format!("separate the items of a list by colons, as in '{}'{hint}", joined.escape_debug());
    OptionError::BadValue { name, value: value.to_owned(), advice }
}

pub(super) fn parse_time(name: &'static str, value: &str) -> Result<Duration, OptionError> {
    let advice = match humantime::parse_duration(value) {
        _ if value.split(|it: char| !it.is_alphabetic()).any(|unit| unit == "M") => {
            "M could mean minutes or months; write m for minutes".to_owned()
        }
        Ok(time) if time <= LONGEST_TIME => return Ok(time),
        Ok(_) => "the longest time is 365d".to_owned(),
        Err(_) if value.parse::<u32>().is_ok() => format!("give a unit, as in {value}s or {value}ms"),
        Err(_) => "give a time such as 500ms, 2s or 1m".to_owned(),
    };
    Err(OptionError::BadValue { name, value: value.to_owned(), advice })
}

/// A counter is a Java `int`.
pub(super) fn parse_count(name: &'static str, value: &str) -> Result<u32, OptionError> {
    let count = value.strip_suffix('x').and_then(|digits| digits.parse::<i32>().ok()).filter(|&count| count > 0);
    count.map(i32::unsigned_abs).ok_or_else(|| {
        let advice = format!("give a count from 1x to {}x", i32::MAX);
        OptionError::BadValue { name, value: value.to_owned(), advice }
    })
}

pub(super) fn parse_switch(name: &'static str, value: &str) -> Result<bool, OptionError> {
    match value.to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(OptionError::BadValue { name, value: value.to_owned(), advice: "give true or false".to_owned() }),
    }
}

pub(super) fn parse_class_pattern(name: &'static str, item: &str) -> Result<Pattern, OptionError> {
    if item.contains('/') {
        let advice = format!("did you mean '{}'?", item.replace('/', ".").escape_debug());
        return Err(OptionError::BadValue { name, value: item.to_owned(), advice });
    }
    Ok(Pattern::new(item))
}

pub(super) fn parse_choice<T: Copy>(
    name: &'static str,
    value: &str,
    choices: &[T],
    name_of: fn(T) -> &'static str,
) -> Result<T, OptionError> {
    choices.iter().copied().find(|&choice| name_of(choice) == value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().copied().map(name_of).collect();
        let advice = format!("did you mean '{}'? (one of {})", nearest(value, names.iter().copied()), names.join(", "));
        OptionError::BadValue { name, value: value.to_owned(), advice }
    })
}

pub(super) fn parse_list<T>(
    name: &'static str,
    value: &str,
    parse_item: impl Fn(&str) -> Result<T, OptionError>,
) -> Result<Vec<T>, OptionError> {
    if value.split(':').any(str::is_empty) {
        let advice = "put one colon between the items of a list".to_owned();
        return Err(OptionError::BadValue { name, value: value.to_owned(), advice });
    }
    value.split(':').map(parse_item).collect()
}

pub(super) fn nearest(wrong: &str, right: impl Iterator<Item = &'static str>) -> &'static str {
    let wrong: String = wrong.to_lowercase().chars().take(64).collect();
    let likeness = |name: &str| strsim::normalized_damerau_levenshtein(&wrong, name) + strsim::jaro(&wrong, name);
    right.max_by(|left, right| likeness(left).total_cmp(&likeness(right))).unwrap_or_default()
}
