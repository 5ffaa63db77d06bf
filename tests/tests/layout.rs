//! The modules of a crate must not use each other in a circle.
//!
//! A module may use its ancestors and its descendants. Any other use counts between the two siblings that hold its ends,
//! and a name that a module only imports counts where it comes from. Calls of methods are not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use hangproof_tests::paths;

type ModulePath = Vec<String>;

/// For each module, the paths that its source spells out.
#[derive(Default)]
struct Crate(BTreeMap<ModulePath, Vec<Mention>>);

struct Mention {
    path: Vec<String>,
    is_import: bool,
}

#[test]
fn no_modules_form_a_circle() {
    let mut folders = paths::entries(&paths::project("analyzer"));
    folders.retain(|folder| folder.join("Cargo.toml").exists());
    assert!(!folders.is_empty());
    folders.extend(["agent", "analyzer", "bytecode", "trace"].map(paths::project));
    let mut circles = Vec::new();
    for folder in folders {
        let mut sources = Crate::default();
        sources.read(&folder.join("src"), &[]);
        circles.extend(sources.circular_uses().iter().map(|it| format!("{}: {it}", folder.display())));
    }
    assert!(circles.is_empty(), "these uses are part of a circle:\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_children_and_imports() {
    let circles = |last: &str| {
        let mut sources = Crate::default();
        sources.add(&[], "pub use a::Thing;");
        sources.add(&["a".into()], "use inner::Part;");
        sources.add(&["a".into(), "inner".into()], "use super::Thing; use crate::{b::{self, Other}};");
        sources.add(&["b".into()], last);
        sources.circular_uses()
    };
    assert_eq!(circles("fn make() { crate::Thing::new() }"), ["a::inner uses b", "b uses a"]);
    assert_eq!(circles("/// Unlike [`crate::Thing`].\nstruct Other;"), [""; 0]);
}

impl Crate {
    fn read(&mut self, folder: &Path, parent: &[String]) {
        for path in paths::entries(folder) {
            let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
            let module =
                if ["lib", "main", "mod"].contains(&&*name) { parent.to_vec() } else { [parent, &[name]].concat() };
            if path.is_dir() {
                self.read(&path, &module);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.add(&module, &fs::read_to_string(&path).unwrap());
            }
        }
    }

    fn add(&mut self, module: &[String], source: &str) {
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let mut tokens = code.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(tokens).peekable();
        let (mentions, mut is_import) = (self.0.entry(module.to_vec()).or_default(), false);
        // The start of the path at each open `::{`.
        let (mut path, mut groups): (Vec<String>, Vec<Vec<String>>) = Default::default();
        while let Some(token) = tokens.next() {
            match token {
                "use" | ";" => (is_import, groups) = (token == "use", Vec::new()),
                "{" if is_import => groups.push(path.clone()),
                "}" if is_import => drop(groups.pop()),
                _ if token.starts_with(is_in_word) => {
                    path.push(token.to_owned());
                    if tokens.next_if_eq(&"::").is_some() {
                        continue;
                    }
                    mentions.extend((path.len() > 1).then(|| Mention { path: path.clone(), is_import }));
                }
                _ => {}
            }
            path = groups.last().cloned().unwrap_or_default();
        }
    }

    /// The module that defines what the path names. For another crate's item, that is the last module on the way.
    fn resolve(&self, from: &[String], path: &[String]) -> ModulePath {
        let mut module = from.to_vec();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match &**name {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    let mut imports = self.0.get(&module).into_iter().flatten().filter(|it| it.is_import);
                    let import = imports.find(|it| index > 0 && it.path.last() == Some(name));
                    return import.map_or(module.clone(), |import| self.resolve(&module, &import.path));
                }
            }
        }
        module
    }

    fn circular_uses(&self) -> Vec<String> {
        let mut uses = BTreeMap::<(ModulePath, ModulePath), BTreeSet<String>>::new();
        for (from, mentions) in &self.0 {
            for to in mentions.iter().map(|mention| self.resolve(from, &mention.path)) {
                if let Some(fork) = from.iter().zip(&to).position(|(left, right)| left != right) {
                    let siblings = (from[..=fork].to_vec(), to[..=fork].to_vec());
                    uses.entry(siblings).or_default().insert(format!("{} uses {}", from.join("::"), to.join("::")));
                }
            }
        }
        let reaches = |start: &ModulePath, goal: &ModulePath| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![start]);
            while let Some(module) = open.pop() {
                open.extend(uses.keys().filter(|(from, to)| from == module && seen.insert(to)).map(|(_, to)| to));
            }
            seen.contains(goal)
        };
        uses.iter().filter(|((from, to), _)| reaches(to, from)).flat_map(|(_, places)| places.clone()).collect()
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, `::`, and single other characters.
fn tokens(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let length = match rest.chars().next()? {
            first if is_in_word(first) => rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()),
            _ if rest.starts_with("::") => 2,
            first => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}
