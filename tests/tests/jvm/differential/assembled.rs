//! A `LongSupplier` of instructions that javac seldom or never writes. Its version is old enough for subroutines.

const NOP: u8 = 0x00;
const ICONST_0: u8 = 0x03;
const BIPUSH: u8 = 0x10;
const SIPUSH: u8 = 0x11;
const LDC_W: u8 = 0x13;
const ILOAD: u8 = 0x15;
const ILOAD_0: u8 = 0x1a;
const ALOAD_0: u8 = 0x2a;
const BALOAD: u8 = 0x33;
const ISTORE: u8 = 0x36;
const ASTORE: u8 = 0x3a;
const ISTORE_0: u8 = 0x3b;
const BASTORE: u8 = 0x54;
const POP: u8 = 0x57;
const DUP: u8 = 0x59;
const DUP2: u8 = 0x5c;
const SWAP: u8 = 0x5f;
const IADD: u8 = 0x60;
const IMUL: u8 = 0x68;
const IINC: u8 = 0x84;
const I2L: u8 = 0x85;
const I2F: u8 = 0x86;
const I2D: u8 = 0x87;
const L2I: u8 = 0x88;
const F2I: u8 = 0x8b;
const D2I: u8 = 0x8e;
const GOTO: u8 = 0xa7;
const JSR: u8 = 0xa8;
const RET: u8 = 0xa9;
const IRETURN: u8 = 0xac;
const LRETURN: u8 = 0xad;
const RETURN: u8 = 0xb1;
const GETSTATIC: u8 = 0xb2;
const PUTSTATIC: u8 = 0xb3;
const INVOKESPECIAL: u8 = 0xb7;
const INVOKESTATIC: u8 = 0xb8;
const NEWARRAY: u8 = 0xbc;
const ARRAYLENGTH: u8 = 0xbe;
const WIDE: u8 = 0xc4;
const GOTO_W: u8 = 0xc8;
const JSR_W: u8 = 0xc9;
const T_BOOLEAN: u8 = 4;

/// Folds the two newest `int`s into one, in a way that tells their order.
const FOLD: [u8; 4] = [BIPUSH, 31, IMUL, IADD];
/// Folds the newest `int` into the hash below it.
const ABSORB: [u8; 5] = [SWAP, BIPUSH, 31, IMUL, IADD];

const VERSION: u16 = 49;
const PUBLIC: u16 = 0x01;
const STATIC: u16 = 0x08;

pub fn class_file() -> Vec<u8> {
    let mut pool = Pool::default();
    let [this, object, supplier] =
        ["Assembled", "java/lang/Object", "java/util/function/LongSupplier"].map(|it| pool.class(it));
    let constructor = [&[ALOAD_0, INVOKESPECIAL][..], &pool.member(10, object, "<init>", "()V"), &[RETURN]].concat();
    let result = [vec![ICONST_0], shuffles(), locals(), subroutines(), narrowing(&mut pool, this), vec![I2L, LRETURN]];
    let mut rest = shorts(&[PUBLIC, this, object, 1, supplier]);
    rest.extend(shorts(&[1, STATIC, pool.text("small"), pool.text("B"), 0, 3]));
    rest.extend(pool.method(PUBLIC, "<init>", "()V", &constructor));
    rest.extend(pool.method(PUBLIC, "getAsLong", "()J", &result.concat()));
    rest.extend(pool.method(STATIC, "narrow", "(I)B", &[ILOAD_0, IRETURN]));
    [shorts(&[0xcafe, 0xbabe, 0, VERSION, pool.count + 1]), pool.bytes, rest, shorts(&[0])].concat()
}

/// Each instruction from `pop` to `swap`, on four different numbers.
fn shuffles() -> Vec<u8> {
    let mut code = Vec::new();
    for (opcode, numbers_left) in (POP..=SWAP).zip([3, 2, 5, 5, 5, 6, 6, 6, 4]) {
        code.extend([ICONST_0 + 2, ICONST_0 + 3, ICONST_0 + 4, ICONST_0 + 5, opcode]);
        code.extend(FOLD.repeat(numbers_left - 1));
        code.extend(ABSORB);
    }
    code
}

/// A store and a load of each kind, in each of their encodings.
fn locals() -> Vec<u8> {
    let conversions: [(&[u8], u8); 5] =
        [(&[NOP], NOP), (&[I2L], L2I), (&[I2F], F2I), (&[I2D], D2I), (&[NEWARRAY, T_BOOLEAN], ARRAYLENGTH)];
    let mut code = Vec::new();
    for (kind, (from_int, to_int)) in (0..).zip(conversions) {
        let short = (0..4).map(|local| vec![ISTORE_0 + 4 * kind + local, ILOAD_0 + 4 * kind + local]);
        let long =
            [vec![ISTORE + kind, 200, ILOAD + kind, 200], vec![WIDE, ISTORE + kind, 1, 2, WIDE, ILOAD + kind, 1, 2]];
        for (number, accesses) in (1..).zip(short.chain(long)) {
            code.extend([&[BIPUSH, 10 * kind + number], from_int, &accesses, &[to_int], &ABSORB].concat());
        }
    }
    code
}

/// One subroutine is called from two places, and calls another.
fn subroutines() -> Vec<u8> {
    let inner = [WIDE, ASTORE, 1, 9, WIDE, IINC, 0, 5, 0x80, 0x01, WIDE, RET, 1, 9];
    let outer = [ASTORE, 6, IINC, 5, 0xfd, JSR, 0, 5, RET, 6];
    let calls = [ISTORE, 5, JSR, 0, 16, JSR_W, 0, 0, 0, 13, GOTO_W, 0, 0, 0, 5, GOTO, 0, 27];
    [&calls[..], &outer, &inner, &[ILOAD, 5]].concat()
}

/// The JVM cuts an `int` down when it is returned or stored as something smaller.
fn narrowing(pool: &mut Pool, this: u16) -> Vec<u8> {
    let (narrow, small) = (pool.member(10, this, "narrow", "(I)B"), pool.member(9, this, "small", "B"));
    let big = pool.add(&[3, 0x12, 0x34, 0x56, 0xf8]).to_be_bytes();
    let returned = [&[LDC_W][..], &big, &[INVOKESTATIC], &narrow].concat();
    let in_field = [&[SIPUSH, 0x01, 0x80, PUTSTATIC][..], &small, &[GETSTATIC], &small].concat();
    let in_array = vec![ICONST_0 + 1, NEWARRAY, T_BOOLEAN, ICONST_0, DUP2, BIPUSH, 6, BASTORE, BALOAD, DUP, IADD];
    [returned, in_field, in_array].map(|code| [&code[..], &ABSORB].concat()).concat()
}

fn shorts(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

#[derive(Default)]
struct Pool {
    bytes: Vec<u8>,
    count: u16,
}

impl Pool {
    fn add(&mut self, entry: &[u8]) -> u16 {
        self.bytes.extend(entry);
        self.count += 1;
        self.count
    }

    fn refer(&mut self, tag: u8, indices: &[u16]) -> u16 {
        self.add(&[vec![tag], shorts(indices)].concat())
    }

    fn text(&mut self, text: &str) -> u16 {
        self.add(&[&[1, 0, text.len() as u8], text.as_bytes()].concat())
    }

    fn class(&mut self, name: &str) -> u16 {
        let name = self.text(name);
        self.refer(7, &[name])
    }

    /// As an operand. The tag is 9 for a field, and 10 for a method.
    fn member(&mut self, tag: u8, class: u16, name: &str, descriptor: &str) -> [u8; 2] {
        let texts = [self.text(name), self.text(descriptor)];
        let name_and_type = self.refer(12, &texts);
        self.refer(tag, &[class, name_and_type]).to_be_bytes()
    }

    fn method(&mut self, modifiers: u16, name: &str, descriptor: &str, code: &[u8]) -> Vec<u8> {
        let (length, max_stack, max_locals) = (code.len() as u16, 10, 300);
        let header = [modifiers, self.text(name), self.text(descriptor), 1, self.text("Code"), 0, length + 12];
        [&shorts(&header), &shorts(&[max_stack, max_locals, 0, length]), code, &shorts(&[0, 0])].concat()
    }
}
