//! VS Code's `launch.json`, which is JSON with comments and trailing commas.

use std::ops::Range;

use anyhow::{Context, bail};
use jsonc_parser::ast::{Array, Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::{Token, TokenAndRange};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::line::{Dialect, Line};
use super::splice::{Agent, Configuration, Place, Spelling, Splice, loads_agent, space_before};

const VM_ARGS: &str = "vmArgs";

const DIALECT: Dialect = Dialect { spelling: Spelling::JsonWord, implied: "", is_like_shell: true };

/// What VS Code accepts, and no more.
const GRAMMAR: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

struct Source<'a> {
    text: &'a str,
    /// Without the comments.
    tokens: Vec<TokenAndRange<'a>>,
}

pub fn configurations(text: &str) -> anyhow::Result<Vec<Configuration>> {
    let collect = CollectOptions { tokens: true, ..CollectOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &collect, &GRAMMAR).context("it is not JSON")?;
    let source = Source { text, tokens: parsed.tokens.unwrap_or_default() };
    let Some(root) = parsed.value else { return Ok(Vec::new()) };
    let root = root.as_object().context("it is not a JSON object")?;
    let Some(list) = property(root, "configurations") else { return Ok(Vec::new()) };
    let list = list.value.as_array().context("its 'configurations' is not an array")?;
    let objects = list.elements.iter().filter_map(Value::as_object).filter(|object| starts_jvm(object));
    objects.map(|object| source.configuration(object)).collect()
}

impl Source<'_> {
    fn configuration(&self, object: &Object) -> anyhow::Result<Configuration> {
        let name = string(object, "name").unwrap_or("unnamed").to_owned();
        // What stands under "linux" overrides the rest.
        let linux = property(object, "linux").and_then(|linux| linux.value.as_object());
        let object = linux.filter(|linux| property(linux, VM_ARGS).is_some()).unwrap_or(object);
        let Some(setting) = property(object, VM_ARGS) else {
            let (start, indent) = self.opening(object, object.properties.first());
            let vacancy = DIALECT.new_setting(start).between(&format!("{indent}\"{VM_ARGS}\": \""), "\",");
            return Ok(Configuration { name, vacancy, agents: Vec::new() });
        };
        let (vacancy, agents) = match &setting.value {
            Value::NullKeyword(null) => (DIALECT.new_value(span(null)).between("\"", "\""), Vec::new()),
            Value::StringLit(string) => {
                let line = Line {
                    text: self.text,
                    range: inside(string),
                    dialect: DIALECT,
                    remove_setting: self.removal(setting),
                    remove_value: Splice { range: span(string), text: "null".to_owned() },
                };
                (line.vacancy(), line.agents())
            }
            Value::Array(array) => self.items(array),
            _ => bail!("the {VM_ARGS} of '{name}' is neither a string nor an array"),
        };
        Ok(Configuration { name, vacancy, agents })
    }

    fn items(&self, array: &Array) -> (Place, Vec<Agent>) {
        let (start, indent) = self.opening(array, array.elements.first());
        let end = if array.elements.is_empty() { "\"" } else { "\"," };
        let vacancy = Place::new(start, Spelling::JsonItem).between(&format!("{indent}\""), end);
        let flags = array.elements.iter().filter_map(Value::as_string_lit).filter(|item| loads_agent(&item.value));
        let agents = flags.map(|item| Agent {
            flag: item.value.to_string(),
            place: Place::new(inside(item), Spelling::JsonItem),
            removal: self.removal(item),
        });
        (vacancy, agents.collect())
    }

    /// The position after the opening bracket, and the white space that the first member has before it.
    fn opening(&self, container: &impl Ranged, first: Option<&impl Ranged>) -> (Range<usize>, &str) {
        let indent = first.map_or("", |first| &self.text[space_before(self.text, first.start())]);
        (container.start() + 1..container.start() + 1, indent)
    }

    /// Takes out a member of an object or array, and one comma. Comments stay.
    fn removal(&self, member: &impl Ranged) -> Vec<Splice> {
        let previous = &self.tokens[self.tokens.partition_point(|token| token.start() < member.start()) - 1];
        let next = &self.tokens[self.tokens.partition_point(|token| token.start() < member.end())];
        let comma = [next, previous].into_iter().find(|token| token.token == Token::Comma);

        let space = space_before(self.text, member.start());
        let rest = self.text[member.end()..].trim_start_matches([',', ' ', '\t']);
        // The line break after a comment must stay, unless another follows.
        let may_join_lines = space.start == previous.end() || rest.starts_with(['\r', '\n']);
        let start = if may_join_lines { space.start } else { space.end };
        [Some(start..member.end()), comma.map(span)].into_iter().flatten().map(Splice::delete).collect()
    }
}

/// VS Code ignores the case of a debugger's type.
fn starts_jvm(object: &Object) -> bool {
    string(object, "type").is_some_and(|kind| kind.eq_ignore_ascii_case("java"))
        && string(object, "request") != Some("attach")
}

/// Of two with one name, VS Code keeps the last.
fn property<'a, 'text>(object: &'a Object<'text>, name: &str) -> Option<&'a ObjectProp<'text>> {
    object.properties.iter().rfind(|property| property.name.as_str() == name)
}

fn string<'a>(object: &'a Object, name: &str) -> Option<&'a str> {
    Some(&property(object, name)?.value.as_string_lit()?.value)
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

fn inside(string: &impl Ranged) -> Range<usize> {
    string.start() + 1..string.end() - 1
}
