//! The one class that the agent defines. A `StackWalker` needs a function, and the JDK has none that stops early:
//!
//! ```java
//! final class hangproof.Take implements Function, IntFunction {
//!     long count;
//!     public Object from(StackWalker walker) { return walker.walk(this); }
//!     public Object apply(Object frames) { return ((Stream) frames).limit(count).toArray(this); }
//!     public Object apply(int length) { return new Object[length]; }
//! }
//! ```
//!
//! The plain `toArray` would link a lambda, which is slow and asks the security manager.

use super::class_writer::{attribute, table, words};

pub(super) const COUNT_FIELD: &str = "count";

const JAVA_8: u16 = 52;
const PUBLIC: u16 = 0x0001;
const FINAL_SUPER_SYNTHETIC: u16 = 0x1030;
const FIELD_REFERENCE: u8 = 9;
const METHOD_REFERENCE: u8 = 10;
const INTERFACE_METHOD_REFERENCE: u8 = 11;
const NO_ATTRIBUTES: u16 = 0;

const ILOAD_1: u8 = 0x1b;
const ALOAD_0: u8 = 0x2a;
const ALOAD_1: u8 = 0x2b;
const ARETURN: u8 = 0xb0;
const GETFIELD: u8 = 0xb4;
const INVOKEVIRTUAL: u8 = 0xb6;
const INVOKEINTERFACE: u8 = 0xb9;
const ANEWARRAY: u8 = 0xbd;
const CHECKCAST: u8 = 0xc0;

pub(super) fn class_file() -> Vec<u8> {
    let mut pool = Pool::default();
    let this = pool.class("hangproof/Take");
    let object = pool.class("java/lang/Object");
    let function = pool.class("java/util/function/Function");
    let int_function = pool.class("java/util/function/IntFunction");
    let stream = pool.class("java/util/stream/Stream");
    let walker = pool.class("java/lang/StackWalker");
    let count = pool.member(FIELD_REFERENCE, this, COUNT_FIELD, "J");
    let walk = pool.member(METHOD_REFERENCE, walker, "walk", "(Ljava/util/function/Function;)Ljava/lang/Object;");
    let limit = pool.member(INTERFACE_METHOD_REFERENCE, stream, "limit", "(J)Ljava/util/stream/Stream;");
    let to_array = pool.member(
        INTERFACE_METHOD_REFERENCE,
        stream,
        "toArray",
        "(Ljava/util/function/IntFunction;)[Ljava/lang/Object;",
    );

    let field = words(&[0, pool.text(COUNT_FIELD), pool.text("J"), NO_ATTRIBUTES]);
    let from = [&[ALOAD_1, ALOAD_0][..], &[INVOKEVIRTUAL, 0, walk as u8], &[ARETURN]];
    let from = method(&mut pool, "from", "(Ljava/lang/StackWalker;)Ljava/lang/Object;", from.concat());
    let apply = [
        &[ALOAD_1, CHECKCAST, 0, stream as u8][..],
        &[ALOAD_0, GETFIELD, 0, count as u8],
        &[INVOKEINTERFACE, 0, limit as u8, 3, 0],
        &[ALOAD_0, INVOKEINTERFACE, 0, to_array as u8, 2, 0],
        &[ARETURN],
    ];
    let apply = method(&mut pool, "apply", "(Ljava/lang/Object;)Ljava/lang/Object;", apply.concat());
    let new_array =
        method(&mut pool, "apply", "(I)Ljava/lang/Object;", vec![ILOAD_1, ANEWARRAY, 0, object as u8, ARETURN]);
    [
        words(&[0xcafe, 0xbabe, 0, JAVA_8, pool.count + 1]),
        pool.bytes,
        words(&[FINAL_SUPER_SYNTHETIC, this, object]),
        table(&[words(&[function]), words(&[int_function])]),
        table(&[field]),
        table(&[from, apply, new_array]),
        words(&[NO_ATTRIBUTES]),
    ]
    .concat()
}

fn method(pool: &mut Pool, name: &str, descriptor: &str, code: Vec<u8>) -> Vec<u8> {
    // The spare local makes the warm-up read a primitive slot.
    let (max_stack, max_locals, no_handlers) = (3, 3, 0);
    let body =
        [words(&[max_stack, max_locals, 0, code.len() as u16]), code, words(&[no_handlers, NO_ATTRIBUTES])].concat();
    let attribute = attribute(pool.text("Code"), &body);
    [words(&[PUBLIC, pool.text(name), pool.text(descriptor)]), table(&[attribute])].concat()
}

#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    count: u16,
}

impl Pool {
    fn add(&mut self, tag: u8, body: &[u8]) -> u16 {
        self.bytes.push(tag);
        self.bytes.extend(body);
        self.count += 1;
        self.count
    }

    fn text(&mut self, text: &str) -> u16 {
        self.add(1, &[&words(&[text.len() as u16]), text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.add(7, &words(&[name]))
    }

    fn member(&mut self, tag: u8, class: u16, name: &str, descriptor: &str) -> u16 {
        let parts = [self.text(name), self.text(descriptor)];
        let name_and_type = self.add(12, &words(&parts));
        self.add(tag, &words(&[class, name_and_type]))
    }
}
