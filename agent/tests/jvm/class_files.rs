use std::fs;

use hangproof_bytecode::Code;
use hangproof_bytecode::class_file::ClassFile;
use hangproof_trace::question::Question;

use crate::child::{Jvm, fixtures};
use crate::script::ask;

/// What the analyzer reads of a class file.
fn contents(bytes: &[u8]) -> Vec<String> {
    let file = ClassFile::parse(bytes).unwrap();
    let methods = file.methods().map(Result::unwrap).map(|method| {
        let code = file.code(method.name, method.descriptor).unwrap();
        let handlers = code.handlers(&Code::decode(code.bytes()).unwrap()).unwrap();
        format!("{method:?} {:?} {} {handlers:?} {:?}", code.bytes(), code.max_locals(), code.variables())
    });
    let fields = file.fields().map(Result::unwrap);
    let fields = fields.map(|field| format!("{field:?} {}", file.field_has_annotation(field.name, "LTables$Marked;")));
    let sites = file.pool().call_sites().map(|(index, _)| {
        format!("{index} {:?} {:?}", file.bootstrap(index), file.handled_calls(index).collect::<Vec<_>>())
    });
    let nest = format!("{:?} {}", file.nest_host(), file.has_nest_member("Tables$Inner"));
    let header = format!("{:?} {:?} {:?}", &bytes[..8], file.name(), file.superclass());
    let mut contents: Vec<_> = methods.chain(fields).chain(sites).chain([nest, header]).collect();
    contents.sort();
    contents
}

#[test]
fn the_class_file_that_the_agent_writes_says_what_javac_wrote() {
    for options in ["", "instrument=Tables*"] {
        let jvm = Jvm::start(options, "Tables");
        let mut script = jvm.connect();
        script.open_in("spin");
        let method = script.stack.frames.last().unwrap().method;
        let from = Some(ask!(script, Question::Owner(method) => Class).id);
        for name in ["Tables", "Tables$Inner"] {
            let class = ask!(script, Question::Resolve { from, name: name.to_owned() } => Class).id;
            let written = ask!(script, Question::ClassFile(class) => ClassFile);
            assert_eq!(contents(&written), contents(&fs::read(fixtures().join(format!("{name}.class"))).unwrap()));
        }
    }
}
