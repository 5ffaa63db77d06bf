//! IntelliJ's run configurations, in files of their own or in `workspace.xml`.

use roxmltree::Node;

use super::line::Dialect;
use super::splice::{Configuration, Spelling};
use super::xml::{self, Setting};

const VM_PARAMETERS: Setting = Setting { tag: "option", key_attribute: "name", key: "VM_PARAMETERS" };

const MANAGERS: [&str; 2] = ["RunManager", "ProjectRunConfigurationManager"];

/// The types that read `VM_PARAMETERS`, each with what it passes when the option is absent.
const TYPES: [(&str, &str); 6] = [
    ("Application", ""),
    ("JarApplication", ""),
    ("JetRunConfigurationType", ""),
    ("JUnit", "-ea "),
    ("SpringBootApplicationConfigurationType", ""),
    ("TestNG", "-ea "),
];

pub fn configurations(text: &str) -> anyhow::Result<Vec<Configuration>> {
    let document = xml::parse(text)?;
    let is_manager = |node: &Node| {
        node.has_tag_name("component") && node.attribute("name").is_some_and(|name| MANAGERS.contains(&name))
    };
    let children = document.descendants().filter(is_manager).flat_map(|manager| manager.children());
    Ok(children.filter(|node| node.has_tag_name("configuration")).filter_map(configuration).collect())
}

fn configuration(element: Node) -> Option<Configuration> {
    let kind = element.attribute("type")?;
    let implied = match TYPES.iter().find(|(known, _)| *known == kind) {
        Some((_, implied)) => implied,
        // A plugin's type shows that it has the option by using it.
        None => VM_PARAMETERS.find(element).map(|_| "")?,
    };
    let kind = element.attribute("factoryName").unwrap_or(kind);
    let name = match element.attribute("default") {
        Some("true") => &format!("{kind} template"),
        _ => element.attribute("name").unwrap_or(kind),
    };
    let dialect = Dialect { spelling: Spelling::XmlWord, implied, is_like_shell: false };
    Some(VM_PARAMETERS.configuration(name, element, dialect))
}
