//! Where the agent's flag stands in a configuration, and the splices that change it.

use std::ops::Range;

use anyhow::bail;

use crate::cli::agent_file::AGENT;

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

impl Place {
    pub fn new(range: Range<usize>, spelling: Spelling) -> Place {
        Place { range, before: String::new(), after: String::new(), spelling }
    }

    /// Adds text outside what is already around the flag.
    pub fn between(self, before: &str, after: &str) -> Place {
        Place { before: before.to_owned() + &self.before, after: self.after + after, ..self }
    }

    pub fn fill(&self, flag: &str) -> anyhow::Result<Splice> {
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
