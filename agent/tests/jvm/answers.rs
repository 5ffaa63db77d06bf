use hangproof_trace::fact::*;
use hangproof_trace::question::Question;

use crate::child::Jvm;
use crate::script::{Script, ask, id};

fn resolve(from: Option<ClassId>, name: &str) -> Question {
    Question::Resolve { from, name: name.to_owned() }
}

fn own_class(script: &mut Script) -> Class {
    let method = script.stack.frames[0].method;
    ask!(script, Question::Owner(method) => Class)
}

#[test]
fn classes_are_described_without_being_initialised() {
    let jvm = Jvm::start("", "Sharing nobody");
    let mut script = jvm.connect();
    script.open_in("spin");
    let class = own_class(&mut script);
    assert_eq!((&*class.signature, class.source_file.as_deref()), ("LSharing;", Some("Sharing.java")));
    assert!(matches!(class.loader, Loader::Other(_)));
    assert_eq!(script.object(Datum::Object(class.mirror)).mirrored, Some(class.id));
    let object = ask!(script, resolve(Some(class.id), "java/lang/Object") => Class);
    assert_eq!((Some(object.id), object.loader), (class.superclass, Loader::Boot));
    let refusal = ask!(script, resolve(Some(class.id), "Loops") => Refused);
    assert_eq!(refusal, "Loops is not yet loaded by the class loader of Sharing");
    assert!(ask!(script, resolve(None, "Sharing") => Refused).contains("not yet loaded"));

    let code = ask!(script, Question::Code(script.stack.frames[0].method) => Code);
    assert_eq!((&code.bytes[..3], code.max_locals, code.lines[0].0), (&[0x2a, 0x03, 0x32][..], 1, 0));
    for class in [class.id, object.id] {
        assert_eq!(ask!(script, Question::ClassFile(class) => ClassFile)[..4], [0xca, 0xfe, 0xba, 0xbe]);
    }

    let statics = ask!(script, Question::Statics(class.id) => Statics);
    assert_eq!((statics.is_initialized, statics.values[2]), (true, Datum::Bits(((-0.5f32).to_bits() as i32).into())));
    let Layout::Fields(offsets) = ask!(script, Question::Layout(class.id) => Layout) else { panic!("not fields") };
    assert!(offsets.len() == class.fields.len() && offsets.iter().all(Option::is_some), "{offsets:?}");

    let uninitialized = script.object(statics.values[1]).mirrored.unwrap();
    assert_eq!(ask!(script, Question::Class(uninitialized) => Unprepared).superclass, Some(object.id));
    let array = ask!(script, Question::ArrayOf(uninitialized) => Class);
    assert_eq!((array.component, array.superclass, array.interfaces.len()), (Some(uninitialized), Some(object.id), 2));
    assert_eq!(jvm.read("stdout"), "");
}

#[test]
fn strings_arrays_and_arithmetic_come_from_the_jvm() {
    let jvm = Jvm::start("", "Sharing nobody");
    let mut script = jvm.connect();
    script.open_in("spin");
    let text: Vec<u16> = (0..300).map(|index| index % 200).collect();
    let string = ask!(script, Question::NewString(text.clone()) => Value);
    assert_eq!(ask!(script, Question::FindLiteral(text) => Value), Datum::Null);
    let Body::Fields(fields) = script.object(string).body else { panic!("not fields") };
    let bytes = script.object(fields[0]);
    let Body::Array { length: 300, first_page } = bytes.body else { panic!("not the string's bytes") };
    assert_eq!((first_page.len(), first_page[199]), (PAGE as usize, Datum::Bits(-57)));
    let page = |page| Question::Page { array: bytes.id, page };
    assert_eq!(ask!(script, page(1) => Page), (56..100).map(Datum::Bits).collect::<Vec<_>>());
    assert_eq!(ask!(script, page(u32::MAX) => Page), []);
    assert!(matches!(ask!(script, Question::Layout(bytes.class) => Layout), Layout::Elements { base: 12.., scale: 1 }));
    let component = ask!(script, Question::Class(bytes.class) => Class).component.unwrap();
    assert_eq!(ask!(script, Question::Class(component) => Class).signature, "B");

    let math = ask!(script, resolve(None, "java/lang/Math") => Class);
    let evaluate = |name: &str, arguments: &[f64]| Question::Evaluate {
        method: math.methods.iter().find(|(_, member)| member.name == name).unwrap().0,
        arguments: arguments.iter().map(|argument| argument.to_bits() as i64).collect(),
    };
    assert_eq!(ask!(script, evaluate("pow", &[2.0, 10.0]) => Value), Datum::Bits(1024f64.to_bits() as i64));
    for nonsense in [
        evaluate("random", &[]),
        evaluate("pow", &[2.0]),
        Question::Page { array: id(string), page: 0 },
        Question::Chain { start: id(string), slot: 99, count: 1 },
        Question::Chain { start: bytes.id, slot: 0, count: 1 },
        Question::Objects(vec![ObjectId(u32::MAX)]),
        Question::Class(ClassId(u32::MAX)),
        Question::Code(MethodId(u32::MAX)),
    ] {
        assert!(matches!(script.ask(nonsense.clone())[..], [Fact::Refused(_)]), "{nonsense:?}");
    }
}

#[test]
fn a_chain_goes_once_round_a_ring_with_dense_ids() {
    const SIZE: usize = 300_000;
    let jvm = Jvm::start("", "Loops longRing");
    let mut script = jvm.connect();
    script.open_in("search");
    let start = id(ask!(script, Question::Frames(1) => Frames)[0].locals[0]);
    let mut facts = script.ask(Question::Chain { start, slot: 1, count: 10 });
    let links = |fact: &Fact| match fact {
        Fact::Object(Object { id: own, body: Body::Fields(fields), .. }) => (*own, fields[0], id(fields[1])),
        other => panic!("not a node: {other:?}"),
    };
    assert_eq!(facts.len(), 10);
    facts.extend(script.ask(Question::Chain { start: links(&facts[9]).2, slot: 1, count: u32::MAX }));
    assert_eq!((facts.len(), links(&facts[SIZE - 1]).2), (SIZE, start));
    for pair in facts[1..].windows(2) {
        let ((own, Datum::Bits(value), next), second) = (links(&pair[0]), links(&pair[1])) else { panic!("no value") };
        assert_eq!((next, next.0, Datum::Bits((value + 1) % SIZE as i64)), (second.0, own.0 + 1, second.1));
    }
}
