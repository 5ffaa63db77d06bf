//! The scanned code that a call may run when its callee is not certain, and the initialisers that a class's first use
//! may run. Methods are lumped by name and descriptor, and lambdas by name, since a part of the hierarchy may not have
//! been scanned. That only finds too many.

use std::hash::BuildHasher;

use hangproof_bytecode::pool::MemberName;
use hangproof_bytecode::{Dispatch, access};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::effects::Summaries;
use super::{Class, Program, Routine};
use hangproof_bytecode::BOXES;

/// Final classes, which the JDK alone implements.
const TEXT_CLASSES: [&str; 3] = ["java/lang/String", "java/lang/StringBuilder", "java/lang/StringBuffer"];

/// What the scanned classes offer to a virtual call, by a hash of its name and descriptor.
pub struct Offers(FxHashMap<u64, Namesakes>);

#[derive(Default)]
pub struct Namesakes {
    pub summaries: Summaries,
    /// The position of a class, and of a method in it.
    methods: Vec<(usize, usize)>,
    /// The position of a class, and an `invokedynamic` in its pool.
    lambdas: Vec<(usize, u16)>,
}

fn key(name: &str, descriptor: Option<&str>) -> u64 {
    FxBuildHasher.hash_one((name, descriptor))
}

impl Offers {
    pub fn of(classes: &[Class]) -> Offers {
        let mut offers = FxHashMap::<u64, Namesakes>::default();
        for (position, class) in classes.iter().enumerate() {
            let not_selected = access::STATIC | access::PRIVATE | access::ABSTRACT;
            for (number, it) in class.routines().enumerate().filter(|(_, it)| !it.has(not_selected)) {
                let namesakes = offers.entry(key(&it.method.name, Some(&it.method.descriptor))).or_default();
                namesakes.methods.push((position, number));
            }
            for (index, site) in class.file.pool().call_sites() {
                offers.entry(key(site.name, None)).or_default().lambdas.push((position, index));
            }
        }
        Offers(offers)
    }

    /// The overrides and the lambdas that a call may select.
    pub fn to(&self, dispatch: Dispatch, call: MemberName) -> impl Iterator<Item = &Namesakes> {
        let is_open = matches!(dispatch, Dispatch::Virtual | Dispatch::Interface)
            && !TEXT_CLASSES.contains(&call.class)
            && !BOXES.contains(&call.class);
        let methods = is_open.then(|| key(call.name, Some(call.descriptor)));
        let lambdas = (dispatch == Dispatch::Interface).then(|| key(call.name, None));
        methods.into_iter().chain(lambdas).filter_map(|key| self.0.get(&key))
    }
}

impl Namesakes {
    pub fn methods<'a>(&self, program: &'a Program) -> impl Iterator<Item = Routine<'a>> {
        self.methods.iter().filter_map(|&(class, method)| program.classes[class].routines().nth(method))
    }

    pub fn lambdas<'a>(&self, program: &'a Program) -> impl Iterator<Item = (&'a Class, u16)> {
        self.lambdas.iter().map(|&(class, index)| (&program.classes[class], index))
    }
}

/// Every method that a call may resolve to, in any version of the named class or of its supertypes.
pub fn declarations<'a>(
    program: &'a Program,
    from: &'a Class,
    dispatch: Dispatch,
    call: MemberName,
) -> Vec<Routine<'a>> {
    // The JVM starts a `super` call's search at the direct superclass.
    let start = from.file.superclass().filter(|_| dispatch == Dispatch::Special && call.name != "<init>");
    let classes = [call.class].into_iter().chain(start).flat_map(|name| program.ancestors(name));
    let classes = classes.filter(|class| call.name != "<init>" || class.name == call.class);
    classes.filter_map(|class| class.routine(call.name, call.descriptor)).collect()
}

/// The initialisers that using the named class may run. Those of a running class and its superclasses have begun.
pub fn initialisers<'a>(program: &'a Program, running: &[&'a Class], name: &str) -> Vec<Routine<'a>> {
    let has_begun = |class: &Class| {
        running.iter().flat_map(|from| program.lineage(from, &from.name)).any(|begun| begun.name == class.name)
    };
    program.ancestors(name).filter_map(Class::initialiser).filter(|it| !has_begun(it.class)).collect()
}
