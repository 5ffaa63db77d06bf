//! Random Java expressions and statements over the variables of a [`Start`].

use fastrand::Rng;

use crate::start::{Start, Word};

const INT_EDGES: [i64; 16] =
    [0, 1, -1, 2, 3, 7, 31, 32, 33, 127, 255, -128, 32_767, 65_536, i32::MAX as i64, i32::MIN as i64];
const LONG_EDGES: [i64; 10] = [0, 1, -1, 5, 63, 64, 1 << 31, 1 << 32, i64::MAX, i64::MIN];
pub const FLOAT_EDGES: [f64; 10] = [0.0, -0.0, 1.0, -1.5, 0.1, 1e-30, 16_777_216.0, 3e38, f64::INFINITY, f64::NAN];

/// Where a number is kept, the word that sets it, and another name that may be the same place.
#[derive(Clone, Copy)]
pub struct Variable {
    pub name: &'static str,
    pub word: Word,
    pub alias: &'static str,
}

const fn variable(name: &'static str, word: Word, alias: &'static str) -> Variable {
    Variable { name, word, alias }
}

const INTS: [Variable; 11] = [
    variable("a", Word::A, "a"),
    variable("a", Word::A, "a"),
    variable("b", Word::B, "b"),
    variable("b", Word::B, "b"),
    variable("c", Word::C, "c"),
    variable("Statics.i", Word::StaticInt, "Statics.i"),
    variable("x.n", Word::NodeInt, "y.get()"),
    variable("y.n", Word::NodeInt, "Statics.node.n"),
    variable("x.next.n", Word::NodeInt, "y.n"),
    variable("u[0]", Word::Fill, "v[0]"),
    variable("v[c & 1]", Word::Fill, "u[b & 1]"),
];
const LONGS: [Variable; 5] = [
    variable("p", Word::P, "p"),
    variable("p", Word::P, "p"),
    variable("q", Word::Q, "q"),
    variable("Statics.j", Word::StaticLong, "Statics.j"),
    variable("x.m", Word::NodeLong, "y.m"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Int,
    Long,
}

impl Width {
    pub fn literal(self, value: i64) -> String {
        if self == Width::Int { format!("({})", value as i32) } else { format!("({value}L)") }
    }

    pub fn most(self) -> i64 {
        if self == Width::Int { i32::MAX.into() } else { i64::MAX }
    }
}

pub fn double_literal(value: f64) -> String {
    match value {
        f64::INFINITY => "Double.POSITIVE_INFINITY".into(),
        _ if value.is_nan() => "Double.NaN".into(),
        _ => format!("({value:?})"),
    }
}

/// Makes the same choices for a loop and for its twin.
pub struct Writer {
    pub random: Rng,
    pub start: Start,
    pub is_twin: bool,
    /// Keeps the names of nested declarations apart.
    pub names: usize,
}

impl Writer {
    pub fn below(&mut self, bound: usize) -> usize {
        self.random.usize(..bound)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *self.random.choice(choices).unwrap()
    }

    pub fn width(&mut self) -> Width {
        self.pick(&[Width::Int, Width::Int, Width::Int, Width::Long])
    }

    pub fn edge(&mut self, width: Width) -> i64 {
        self.pick(if width == Width::Int { &INT_EDGES } else { &LONG_EDGES })
    }

    pub fn variable(&mut self, width: Width) -> Variable {
        self.pick(if width == Width::Int { &INTS } else { &LONGS })
    }

    fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("local{}", self.names)
    }

    pub fn operation(&self, left: &str, operator: &str, right: &str) -> String {
        match operator {
            "+" if self.is_twin => format!("add({left}, {right})"),
            "-" if self.is_twin => format!("subtract({left}, {right})"),
            "*" if self.is_twin => format!("multiply({left}, {right})"),
            _ => format!("({left} {operator} {right})"),
        }
    }

    pub fn increase(&self, name: &str, amount: &str) -> String {
        if self.is_twin { format!("{name} = add({name}, {amount});") } else { format!("{name} += {amount};") }
    }

    pub fn integer(&mut self, width: Width, depth: usize) -> String {
        let choice = if depth == 0 { self.below(3) } else { self.below(12) };
        let (inner, is_int) = (depth.saturating_sub(1), width == Width::Int);
        match choice {
            0 => width.literal(self.edge(width)),
            1 | 2 => self.variable(width).name.into(),
            3..=6 => {
                let (left, right) = (self.integer(width, inner), self.integer(width, 0));
                let operator = self.pick(&["+", "+", "-", "&", "|", "^", "<<", ">>", ">>>"]);
                self.operation(&left, operator, &right)
            }
            7 => {
                let (left, right) = (self.integer(width, inner), width.literal(self.pick(&[2, 3, -1, 8])));
                let operator = self.pick(&["*", "/", "%"]);
                self.operation(&left, operator, &right)
            }
            8 if is_int => {
                format!("((int) ({}) {})", self.pick(&["byte", "short", "char"]), self.integer(width, inner))
            }
            9 if is_int => format!("((int) {})", self.integer(Width::Long, inner)),
            10 if is_int && self.one_in(2) => format!("((Mixer) x).mix({})", self.integer(width, inner)),
            10 if is_int => self.pick(&["((int) f)", "((int) d)", "u.length", "x.get()", "((int) x.h)"]).into(),
            8 | 9 => format!("((long) {})", self.integer(Width::Int, inner)),
            10 => self.pick(&["((long) f)", "((long) d)"]).into(),
            _ => format!("({} ? {} : {})", self.condition(), self.integer(width, inner), self.integer(width, 0)),
        }
    }

    fn float(&mut self) -> String {
        let (left, right) = (self.pick(&["f", "d", "(float) a", "(double) p"]), self.pick(&FLOAT_EDGES));
        format!("({left} {} {})", self.pick(&["+", "-", "*", "/", "%"]), double_literal(right))
    }

    pub fn condition(&mut self) -> String {
        let how = self.pick(&["==", "==", "!=", "<", "<=", ">", ">="]);
        match self.below(10) {
            0 => self.pick(&["x == y", "x.next == y", "x instanceof Odd", "u == v", "x.next != null"]).into(),
            1 => format!("{} {how} {}", self.pick(&["f", "d"]), double_literal(self.pick(&FLOAT_EDGES))),
            _ => {
                let width = self.width();
                let depth = self.below(2);
                format!("{} {how} {}", self.variable(width).name, self.integer(width, depth))
            }
        }
    }

    /// A statement that is not meant to leave the loop, though it may.
    pub fn statement(&mut self, depth: usize) -> String {
        let (width, inner) = (self.width(), depth.saturating_sub(1));
        match self.below(if depth == 0 { 9 } else { 15 }) {
            0..=2 => format!("{} = {};", self.variable(width).name, self.integer(width, 2)),
            3 => {
                let (variable, amount) = (self.variable(width), self.integer(width, 0));
                self.increase(variable.name, &amount)
            }
            4 => format!("{} {};", self.pick(&["f = (float)", "d ="]), self.float()),
            5 => format!("{}({});", self.pick(&["x.set", "y.set", "x.h = (short) "]), self.integer(Width::Int, 1)),
            6 => format!("u[{} & 3] = {};", self.integer(Width::Int, 0), self.integer(Width::Int, 1)),
            7 | 8 => self.rewiring(),
            9 | 10 => {
                format!("if ({}) {{ {} }} else {{ {} }}", self.condition(), self.statement(inner), self.statement(0))
            }
            11 => {
                let (key, last) = (self.integer(Width::Int, 1), self.pick(&[2, 1_000]));
                let [first, second, third] = [(); 3].map(|()| self.statement(0));
                format!("switch ({key}) {{ case 0: {first} case 1: {second} break; case {last}: {third} }}")
            }
            12 => {
                let (index, bound) = (self.fresh_name(), self.integer(Width::Int, 0));
                format!("for (int {index} = 0; {index} < ({bound} & 3); {index}++) {{ {} }}", self.statement(inner))
            }
            13 => format!("synchronized (y) {{ {} }}", self.statement(inner)),
            _ => {
                let (condition, handler) = (self.condition(), self.statement(0));
                let thrower = self.thrower(&condition);
                self.guarded(&thrower, &handler)
            }
        }
    }

    fn rewiring(&mut self) -> String {
        let spare = self.fresh_name();
        let template = self.pick(&[
            "x = x.next;",
            "x = x.next;",
            "y = y.next;",
            "y = x;",
            "Statics.node = x;",
            "x.next = y;",
            "x.next = x.next.next;",
            "x = x.copy();",
            "x = new Node(x.n, x.next);",
            "y = new Node(y.n, y);",
            "y = new Odd(x.n, x);",
            "{ Node @ = x; x = y; y = @; }",
            "{ Node @ = x.next; x.next = y; y = x; x = @; }",
            "{ int[] @ = u; u = v; v = @; }",
            "v = u;",
            "u = new int[] {u[0], u[1], v[0], a};",
            "System.arraycopy(u, 0, v, 1, 2);",
        ]);
        template.replace('@', &spare)
    }

    /// Throws if the condition holds.
    pub fn thrower(&mut self, condition: &str) -> String {
        let template = self.pick(&[
            "if (#) throw new IllegalStateException();",
            "Statics.refuse(#);",
            "{ int @ = 1 / (# ? 0 : 1); }",
            "{ long @ = q % (# ? 0 : 3); }",
            "{ int @ = u[# ? u.length : 0]; }",
            "{ int @ = (# ? null : y).n; }",
            "{ int[] @ = new int[# ? -1 : 1]; }",
            "{ Node @ = (Node) (# ? (Object) u : y); }",
            "{ Object[] @ = new Node[1]; @[0] = # ? u : y; }",
        ]);
        template.replace('@', &self.fresh_name()).replace('#', &format!("({condition})"))
    }

    /// The handler runs only if the type that was chosen fits what is thrown.
    pub fn guarded(&mut self, body: &str, handler: &str) -> String {
        let caught = self.pick(&["RuntimeException", "RuntimeException", "Throwable", "ArithmeticException"]);
        let (name, note) = (self.fresh_name(), if self.is_twin { "noteCatch(); " } else { "" });
        let finally = if self.one_in(3) { format!(" finally {{ {} }}", self.statement(0)) } else { String::new() };
        format!("try {{ {body} }} catch ({caught} {name}) {{ {note}{handler} }}{finally}")
    }
}
