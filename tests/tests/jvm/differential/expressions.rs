//! A class of random expressions that mix all numeric types.

use fastrand::Rng;

const METHODS: usize = 10;
const EXPRESSIONS_PER_METHOD: usize = 30;
const DEPTH: usize = 4;
/// Each type, and the array of its edge values in `Arithmetic.java`. The integers come first.
const TYPES: [(&str, &str); 4] = [("int", "INTS"), ("long", "LONGS"), ("float", "FLOATS"), ("double", "DOUBLES")];
const EDGES: usize = 12;

pub fn source() -> String {
    let (mut random, mut calls, mut methods) = (Rng::with_seed(1), String::new(), String::new());
    for method in 0..METHODS {
        calls += &format!("part{method}(digest); ");
        methods += &format!("static void part{method}(Digest digest) {{\n");
        for count in 0..EXPRESSIONS_PER_METHOD {
            methods += &format!("digest.add({});\n", expression(&mut random, count % TYPES.len(), DEPTH));
        }
        methods += "}\n";
    }
    format!(
        "public class Expressions implements Trials.Computation {{
        public void addTo(Digest digest) {{ {calls} }}\n{methods}}}"
    )
}

fn expression(random: &mut Rng, kind: usize, depth: usize) -> String {
    let ((name, edges), is_integer) = (TYPES[kind], kind < 2);
    if depth == 0 {
        return format!("Arithmetic.{edges}[{}]", random.usize(..EDGES));
    }
    let other_kind = random.usize(..TYPES.len());
    let [left, right, other] = [kind, kind, other_kind].map(|kind| expression(random, kind, depth - 1));
    match random.usize(..8) {
        0 => format!("(-{left})"),
        1 => format!("(({name}) ({}) {other})", random.choice([name, name, "byte", "char", "short"]).unwrap()),
        2 => format!(
            "({other} {} {left} ? {left} : {right})",
            random.choice(["<", "<=", "==", "!=", ">", ">="]).unwrap()
        ),
        3 if is_integer => format!("({left} {} ({right} | 1))", random.choice(["/", "%"]).unwrap()),
        3 => format!("({left} {} {right})", random.choice(["/", "%"]).unwrap()),
        4 | 5 if is_integer => {
            format!("({left} {} {right})", random.choice(["&", "|", "^", "<<", ">>", ">>>"]).unwrap())
        }
        _ => format!("({left} {} {right})", random.choice(["+", "-", "*"]).unwrap()),
    }
}
