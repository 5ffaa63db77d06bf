//! A setting that is a child element with a `value` attribute, as IntelliJ and Eclipse both write it.

use std::ops::Range;

use anyhow::Context;
use roxmltree::{Document, Node, ParsingOptions};

use super::line::{Dialect, Line};
use super::splice::{Configuration, Place, Splice, space_before};

/// Ends the setting that was added to `<parent/>`. The missing space tells `off` to close the parent again.
const END_IN_OPENED_PARENT: &str = "\"/>";
const END: &str = "\" />";

/// Written as `<tag key_attribute="key" value="..." />`.
pub struct Setting {
    pub tag: &'static str,
    pub key_attribute: &'static str,
    pub key: &'static str,
}

pub fn parse(text: &str) -> anyhow::Result<Document<'_>> {
    // A DTD could define entities, whose text lies elsewhere in the file.
    let options = ParsingOptions { allow_dtd: false, ..ParsingOptions::default() };
    Document::parse_with_options(text, options).context("it is not XML")
}

impl Setting {
    /// Of two, the IDE keeps the last.
    pub fn find<'a, 'text>(&self, parent: Node<'a, 'text>) -> Option<Node<'a, 'text>> {
        let is_setting =
            |node: &Node| node.has_tag_name(self.tag) && node.attribute(self.key_attribute) == Some(self.key);
        parent.children().rfind(is_setting)
    }

    pub fn configuration(&self, name: &str, parent: Node, dialect: Dialect) -> Configuration {
        let (text, name) = (parent.document().input_text(), name.to_owned());
        let Some(setting) = self.find(parent) else {
            return Configuration { name, vacancy: self.addition(parent, dialect), agents: Vec::new() };
        };
        let Some(value) = setting.attribute_node("value") else {
            let end = setting.attributes().next_back().map_or(setting.range().start, |last| last.range().end);
            let vacancy = dialect.new_value(end..end).between(" value=\"", "\"");
            return Configuration { name, vacancy, agents: Vec::new() };
        };
        let line = Line {
            text,
            range: value.range_value(),
            dialect,
            remove_setting: vec![removal(setting, parent)],
            remove_value: Splice::delete(space_before(text, value.range().start).start..value.range().end),
        };
        Configuration { name, vacancy: line.vacancy(), agents: line.agents() }
    }

    /// As the first child, indented like the one that was first.
    fn addition(&self, parent: Node, dialect: Dialect) -> Place {
        let text = parent.document().input_text();
        let start = format!("<{} {}=\"{}\" value=\"", self.tag, self.key_attribute, self.key);
        let tag = start_tag(parent);
        if text[tag.clone()].ends_with("/>") {
            let name = text[tag.start + 1..].split([' ', '\t', '\r', '\n', '/']).next().unwrap_or_default();
            let end = format!("{END_IN_OPENED_PARENT}</{name}>");
            return dialect.new_setting(tag.end - 2..tag.end).between(&format!(">{start}"), &end);
        }
        let content = &text[tag.end..];
        let indent = &content[..content.len() - content.trim_start_matches([' ', '\t', '\r', '\n']).len()];
        dialect.new_setting(tag.end..tag.end).between(&format!("{indent}{start}"), END)
    }
}

fn removal(setting: Node, parent: Node) -> Splice {
    let (text, range) = (parent.document().input_text(), setting.range());
    if !setting.has_siblings() && text[range.clone()].ends_with(END_IN_OPENED_PARENT) {
        return Splice { range: range.start - 1..parent.range().end, text: "/>".to_owned() };
    }
    Splice::delete(space_before(text, range.start).start..range.end)
}

/// A `>` may stand inside the value of an attribute.
fn start_tag(element: Node) -> Range<usize> {
    let (text, start) = (element.document().input_text(), element.range().start);
    let mut quote = None;
    let is_end = |character| {
        match (quote, character) {
            (None, '"' | '\'') => quote = Some(character),
            (Some(mark), _) if mark == character => quote = None,
            _ => {}
        }
        quote.is_none() && character == '>'
    };
    start..text[start..].find(is_end).map_or(text.len(), |length| start + length + 1)
}
