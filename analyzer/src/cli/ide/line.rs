//! VM arguments as one command line, inside an XML attribute or a JSON string.
//!
//! `off` restores the bytes that `on` found, and nothing is kept outside the file. So the flag's position says what
//! was there before it:
//!
//! | before                   | with the agent                                         |
//! |--------------------------|--------------------------------------------------------|
//! | no setting               | `FLAG`, or `-ea FLAG` where the IDE's default is `-ea` |
//! | a setting with no value  | ` FLAG`                                                |
//! | `REST`, even if empty    | `FLAG REST`                                            |

use std::ops::Range;

use super::splice::{Agent, Place, Spelling, Splice, loads_agent};

pub struct Line<'a> {
    pub text: &'a str,
    /// Between the quotes of the attribute or string.
    pub range: Range<usize>,
    pub dialect: Dialect,
    /// Takes the whole setting out of its configuration.
    pub remove_setting: Vec<Splice>,
    /// Leaves the setting with no value.
    pub remove_value: Splice,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub spelling: Spelling,
    /// What the IDE passes if the setting is absent, and a space. It must not be lost when the setting is added.
    pub implied: &'static str,
    /// Eclipse and VS Code split as a shell does. IntelliJ knows only `"` and `\"`.
    pub is_like_shell: bool,
}

/// A character of the line, and the bytes that spell it in the file.
struct Letter {
    value: char,
    range: Range<usize>,
}

struct Word {
    value: String,
    letters: Range<usize>,
}

impl Dialect {
    pub fn new_setting(self, range: Range<usize>) -> Place {
        Place::new(range, self.spelling).between(self.implied, "")
    }

    pub fn new_value(self, range: Range<usize>) -> Place {
        Place::new(range, self.spelling).between(" ", "")
    }
}

impl Line<'_> {
    pub fn vacancy(&self) -> Place {
        Place::new(self.range.start..self.range.start, self.dialect.spelling).between("", " ")
    }

    pub fn agents(&self) -> Vec<Agent> {
        let letters = self.letters();
        let words = split(&letters, self.dialect.is_like_shell).into_iter().filter(|word| loads_agent(&word.value));
        let agent = |word: Word| {
            let Range { start, end } = word.letters;
            let bytes = |start: usize, end: usize| letters[start].range.start..letters[end - 1].range.end;
            let before = &self.text[self.range.start..letters[start].range.start];
            let removal = match (start, end == letters.len()) {
                (_, true) if before == self.dialect.implied => self.remove_setting.clone(),
                (_, true) if before == " " => vec![self.remove_value.clone()],
                (0, true) => vec![Splice::delete(bytes(start, end))],
                (0, false) => vec![Splice::delete(bytes(start, end + 1))],
                _ => vec![Splice::delete(bytes(start - 1, end))],
            };
            Agent { flag: word.value, place: Place::new(bytes(start, end), self.dialect.spelling), removal }
        };
        words.map(agent).collect()
    }

    fn letters(&self) -> Vec<Letter> {
        let mut letters = Vec::new();
        let mut position = self.range.start;
        while let Some(first) = self.text[position..self.range.end].chars().next() {
            let rest = &self.text[position..self.range.end];
            let escape = match (self.dialect.spelling, first) {
                (Spelling::XmlWord, '&') => xml_reference(rest),
                (Spelling::JsonWord, '\\') => json_escape(rest),
                _ => None,
            };
            let (value, length) = escape.unwrap_or((first, first.len_utf8()));
            letters.push(Letter { value, range: position..position + length });
            position += length;
        }
        letters
    }
}

/// The parsers give no positions inside a value, so its escapes are read again here.
fn xml_reference(text: &str) -> Option<(char, usize)> {
    let end = text.find(';')?;
    let value = match &text[1..end] {
        "quot" => '"',
        "apos" => '\'',
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        name => match name.strip_prefix("#x") {
            Some(digits) => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
            None => char::from_u32(name.strip_prefix('#')?.parse().ok()?)?,
        },
    };
    Some((value, end + 1))
}

fn json_escape(text: &str) -> Option<(char, usize)> {
    // One letter, a code unit, or a surrogate pair.
    [2, 6, 12]
        .into_iter()
        .find_map(|length| Some((serde_json::from_str(&format!("\"{}\"", text.get(..length)?)).ok()?, length)))
}

fn split(letters: &[Letter], is_like_shell: bool) -> Vec<Word> {
    let mut words = Vec::new();
    let mut next = 0;
    while next < letters.len() {
        let (start, mut value, mut quote) = (next, String::new(), None);
        while let Some(letter) = letters.get(next).filter(|letter| quote.is_some() || !letter.value.is_whitespace()) {
            next += 1;
            let following = letters.get(next).map(|letter| letter.value);
            let is_escaped = |following| match quote {
                Some('\'') => false,
                Some(_) => following == '"' || (is_like_shell && following == '\\'),
                None => following == '"' || is_like_shell,
            };
            match letter.value {
                '\\' if following.is_some_and(is_escaped) => {
                    value.extend(following);
                    next += 1;
                }
                mark if quote == Some(mark) => quote = None,
                mark if quote.is_none() && (mark == '"' || (mark == '\'' && is_like_shell)) => quote = Some(mark),
                other => value.push(other),
            }
        }
        words.push(Word { value, letters: start..next });
        next += 1;
    }
    words
}
