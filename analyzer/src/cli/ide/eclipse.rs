//! Eclipse's launch configurations: one to a file, which gives it its name.

use super::line::Dialect;
use super::splice::{Configuration, Spelling};
use super::xml::{self, Setting};

const VM_ARGUMENTS: Setting =
    Setting { tag: "stringAttribute", key_attribute: "key", key: "org.eclipse.jdt.launching.VM_ARGUMENTS" };

const DIALECT: Dialect = Dialect { spelling: Spelling::XmlWord, implied: "", is_like_shell: true };

/// Any other type counts if it has the attribute already.
const TYPES: [&str; 6] = [
    "org.eclipse.jdt.junit.launchconfig",
    "org.eclipse.jdt.launching.localJavaApplication",
    "org.eclipse.pde.ui.JunitLaunchConfig",
    "org.eclipse.pde.ui.RuntimeWorkbench",
    "org.springframework.ide.eclipse.boot.launch",
    "org.testng.eclipse.launchconfig",
];

pub fn configurations(text: &str, name: &str) -> anyhow::Result<Vec<Configuration>> {
    let document = xml::parse(text)?;
    let root = document.root_element();
    let is_java = root.attribute("type").is_some_and(|kind| TYPES.contains(&kind)) || VM_ARGUMENTS.find(root).is_some();
    // ROS names its files `*.launch` too.
    let is_wanted = root.has_tag_name("launchConfiguration") && is_java;
    Ok(is_wanted.then(|| VM_ARGUMENTS.configuration(name, root, DIALECT)).into_iter().collect())
}
