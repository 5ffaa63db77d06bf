//! Switching the agent in the text of one file, by splices that leave every other byte as it is.

use anyhow::{Context, bail, ensure};

use super::splice::{Configuration, Splice};
use super::{eclipse, intellij, vscode};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A pass makes one change to each configuration, so only repeated flags need more than one.
const MOST_PASSES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ide {
    IntelliJ,
    VsCode,
    Eclipse,
}

pub enum Wish {
    On(String),
    Off,
}

/// The text with the wish granted in the chosen configurations. The result has been parsed again.
pub fn apply(
    ide: Ide,
    text: &str,
    stem: &str,
    wish: &Wish,
    is_chosen: impl Fn(&str) -> bool,
) -> anyhow::Result<String> {
    let mut text = text.to_owned();
    for _ in 0..MOST_PASSES {
        let mut splices = Vec::new();
        for configuration in ide.configurations(&text, stem).context("the change would damage it")? {
            if is_chosen(&configuration.name) {
                splices.extend(configuration.next_change(wish)?);
            }
        }
        if splices.is_empty() {
            return Ok(text);
        }
        let offset = text.len() - without_mark(&text).len();
        splices.sort_by_key(|splice| splice.range.start);
        for splice in splices.iter().rev() {
            text.replace_range(splice.range.start + offset..splice.range.end + offset, &splice.text);
        }
    }
    bail!("it names the agent too many times")
}

impl Ide {
    pub const ALL: [Ide; 3] = [Ide::IntelliJ, Ide::VsCode, Ide::Eclipse];

    pub fn id(self) -> &'static str {
        match self {
            Ide::IntelliJ => "intellij",
            Ide::VsCode => "vscode",
            Ide::Eclipse => "eclipse",
        }
    }

    /// The configurations that start a JVM. Positions count from after the byte order mark.
    pub fn configurations(self, text: &str, stem: &str) -> anyhow::Result<Vec<Configuration>> {
        let text = without_mark(text);
        match self {
            Ide::IntelliJ => intellij::configurations(text),
            Ide::VsCode => vscode::configurations(text),
            Ide::Eclipse => eclipse::configurations(text, stem),
        }
    }
}

fn without_mark(text: &str) -> &str {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text)
}

impl Wish {
    /// The IDEs differ on escapes inside quotes, and expand `${name}` or `$NAME$` with no way to escape them.
    pub fn on(flag: String) -> anyhow::Result<Wish> {
        let has_variable = flag.contains("${") || flag.matches('$').count() > 1;
        let has_escape = flag.contains(|character: char| character.is_control() || matches!(character, '"' | '\\'));
        ensure!(
            !has_variable && !has_escape,
            "an IDE would misread {flag}; leave out double quotes, backslashes, control characters and $"
        );
        Ok(Wish::On(flag))
    }
}

impl Configuration {
    fn next_change(&self, wish: &Wish) -> anyhow::Result<Vec<Splice>> {
        Ok(match (wish, self.agents.as_slice()) {
            (Wish::Off, []) => Vec::new(),
            (Wish::On(flag), []) => vec![self.vacancy.fill(flag)?],
            (Wish::On(flag), [agent]) if agent.flag == *flag => Vec::new(),
            (Wish::On(flag), [agent]) => vec![agent.place.fill(flag)?],
            (_, [.., last]) => last.removal.clone(),
        })
    }
}
