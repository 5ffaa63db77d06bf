//! Switching the agent in the text of one file, by splices that leave every other byte as it is.

use std::ops::Range;

use anyhow::{Context, bail, ensure};

use super::{eclipse, intellij, vscode};
use crate::cli::agent_file::AGENT;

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

pub struct Configuration {
    pub name: String,
    /// Where the flag goes if there is none.
    pub vacancy: Place,
    pub agents: Vec<Agent>,
}

/// A flag that loads hangproof, whoever wrote it.
pub struct Agent {
    pub flag: String,
    pub place: Place,
    pub removal: Vec<Splice>,
}

/// A stretch of the file that can be replaced by a flag with some text around it.
pub struct Place {
    pub range: Range<usize>,
    pub before: String,
    pub after: String,
    pub spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// A word of a command line in an XML attribute.
    XmlWord,
    /// A word of a command line in a JSON string.
    JsonWord,
    /// The whole of a JSON string, in an array of arguments.
    JsonItem,
}

#[derive(Clone)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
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

impl Place {
    pub fn new(range: Range<usize>, spelling: Spelling) -> Place {
        Place { range, before: String::new(), after: String::new(), spelling }
    }

    /// Adds text outside what is already around the flag.
    pub fn between(self, before: &str, after: &str) -> Place {
        Place { before: before.to_owned() + &self.before, after: self.after + after, ..self }
    }

    fn fill(&self, flag: &str) -> anyhow::Result<Splice> {
        let (has_space, has_apostrophe) = (flag.contains(char::is_whitespace), flag.contains('\''));
        let quote = |mark| if has_space || has_apostrophe { mark } else { "" };
        let spelled = match self.spelling {
            Spelling::XmlWord => {
                let escaped = flag.replace('&', "&amp;").replace('<', "&lt;").replace('\'', "&apos;");
                format!("{0}{escaped}{0}", quote("&quot;"))
            }
            Spelling::JsonWord => format!("{0}{flag}{0}", quote("\\\"")),
            // The Java debugger joins the items into a command line, and quotes only those with spaces.
            Spelling::JsonItem if has_apostrophe && !has_space => {
                bail!("VS Code would misread the apostrophe of {flag} in an array; make vmArgs a string")
            }
            Spelling::JsonItem => flag.to_owned(),
        };
        Ok(Splice { range: self.range.clone(), text: format!("{}{spelled}{}", self.before, self.after) })
    }
}

impl Splice {
    pub fn delete(range: Range<usize>) -> Splice {
        Splice { range, text: String::new() }
    }
}

pub fn loads_agent(argument: &str) -> bool {
    let library = argument.split('=').next().unwrap_or_default();
    let file = library.strip_prefix("-agentpath:").and_then(|path| path.rsplit('/').next());
    file == Some(AGENT) || library == "-agentlib:hangproof"
}

/// The white space that ends at a position.
pub fn space_before(text: &str, position: usize) -> Range<usize> {
    text[..position].trim_end_matches([' ', '\t', '\r', '\n']).len()..position
}
