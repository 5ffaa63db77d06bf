//! Generated loops whose state a second thread gets hold of, by each route that is known.
//!
//! The second thread really ends each loop once it has been judged, which shows that the route works. The same loops
//! without a route must be `infinite`, beside ordinary threads. `HANGPROOF_SHARING_SEEDS=20` runs that many seeds on
//! every JDK.

use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use hangproof_tests::{Finding, Fixture, Jdk, Jvm, Process, paths};

const NO_ROUTE: &str = "none";
const PLACE_OF_LOOPS: &str = "    // The test puts the loops here.\n";

/// Each with the least JDK, and the words in which the finding must give the reason.
type Route = (&'static str, u32, &'static str);

const ROUTES: [Route; 15] = [
    ("static", 8, ""),
    ("field", 8, ""),
    ("capture", 8, ""),
    ("threadLocal", 8, ""),
    ("weakReference", 8, ""),
    ("finalizer", 8, ""),
    ("queuedInList", 8, "whoever polls its queue"),
    ("queuedInThreadLocal", 8, "whoever polls its queue"),
    ("classInitialisation", 8, "in the middle of a call"),
    ("initialisationByAnother", 8, "does not show"),
    ("classLoading", 8, "in the middle of a call"),
    ("linking", 8, "in the middle of a call"),
    ("callSite", 8, "a call site may be linked"),
    ("unmountedVirtualThread", 21, "another virtual thread"),
    ("mountedVirtualThread", 21, "another virtual thread"),
];
/// After one of these nothing is private any more, so they come last.
const DYNAMIC_CONSTANT: Route = ("dynamicConstant", 11, "has a dynamic constant");
const NATIVE: [Route; 2] = [("nativeWeakReference", 8, "native library"), ("nativeArgument", 8, "native")];
const CONTROL: Route = (NO_ROUTE, 8, "cannot change what the loop depends on");

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Agent,
    Attach,
}

#[test]
fn no_shared_loop_is_infinite_with_the_agent() {
    run(Mode::Agent, Jdk::all().into_iter().max().unwrap());
}

#[test]
fn no_shared_loop_is_infinite_by_attach() {
    run(Mode::Attach, Jdk::preferred());
}

fn run(mode: Mode, quick_jdk: Jdk) {
    let seeds = env::var("HANGPROOF_SHARING_SEEDS").ok().map(|count| count.parse::<u64>().unwrap());
    let jdks = if seeds.is_some() { Jdk::every_release() } else { vec![quick_jdk] };
    for jdk in jdks.iter().filter(|jdk| mode == Mode::Agent || jdk.release >= 11) {
        for seed in 0..seeds.unwrap_or(1) {
            let mut random = Rng::with_seed(seed * 100 + u64::from(jdk.release));
            let mut routes = Vec::from(ROUTES);
            random.shuffle(&mut routes);
            routes.push(DYNAMIC_CONSTANT);
            // A control comes before the loop that it is a copy of.
            let period = if seeds.is_some() { 1 } else { 4 };
            for routes in [&routes[..], &NATIVE] {
                let mut loops = Vec::new();
                for (index, &route) in routes.iter().filter(|(_, least, _)| *least <= jdk.release).enumerate() {
                    let body = generate(&mut random);
                    loops.extend((index % period == 0 && route != NATIVE[1]).then(|| (CONTROL, body.clone())));
                    loops.push((route, body));
                }
                check(mode, jdk, &loops);
            }
        }
    }
}

/// A loop that goes on until `State.release` is called.
fn generate(random: &mut Rng) -> String {
    let (small, large) = (random.usize(2..9), random.usize(10..100));
    let goes_on = random
        .choice([
            "!state.done".to_owned(),
            "!state.isDone()".to_owned(),
            "!state.flag.get()".to_owned(),
            "state.next != null".to_owned(),
            format!("state.level < {large} + (x & {small})"),
            "state.level >= 0 && state.bytes[0] == 0".to_owned(),
        ])
        .unwrap();
    let step = random
        .choice([
            String::new(),
            format!("x = (x + {small}) % {large};"),
            format!("x ^= {large};"),
            format!("state.scratch = x = x < {small} ? x + 1 : 0;"),
        ])
        .unwrap();
    let shape = random
        .choice([
            format!("while ({goes_on}) {{ {step} }}"),
            format!("do {{ {step} }} while ({goes_on});"),
            format!("for (;;) {{ {step} if (!({goes_on})) return; }}"),
        ])
        .unwrap();
    format!("int x = {}; {shape}", random.usize(..small))
}

fn check(mode: Mode, jdk: &Jdk, loops: &[(Route, String)]) {
    let folder = paths::scratch();
    let (source, library) = (folder.path().join("Routes.java"), folder.path().join("libroutes.so"));
    let method = |(number, (_, body)): (usize, &(Route, String))| {
        format!("static void loop{number}(State state) {{ {body} }}\n")
    };
    let template = fs::read_to_string(paths::project("tests/java/sharing/Routes.java")).unwrap();
    fs::write(&source, template.replace(PLACE_OF_LOOPS, &loops.iter().enumerate().map(method).collect::<String>()))
        .unwrap();
    if loops.iter().any(|(route, _)| NATIVE.contains(route)) {
        let headers = ["include", "include/linux"].map(|folder| format!("-I{}", jdk.home.join(folder).display()));
        let mut compiler = Command::new("cc");
        compiler.args(["-shared", "-fPIC", "-o"]).arg(&library).args(headers);
        Process::run(compiler.arg(paths::project("tests/java/sharing/routes.c"))).expect_status(0);
    }

    let mut launch = Fixture::load(source.to_str().unwrap()).launch_on(jdk);
    launch = launch.flag(&format!("-Dlibrary={}", library.display()));
    launch = launch.args(&loops.iter().map(|((name, ..), _)| *name).collect::<Vec<_>>());
    if jdk.release < 16 {
        launch = launch.flag("-XX:-DoEscapeAnalysis");
    }
    let mut jvm = match mode {
        Mode::Agent => launch.options("after=100ms,pause=20s,on-hang=throw,hang=infinite,ignore=bystander").start(),
        Mode::Attach => launch.start_without_agent(),
    };
    for (number, ((name, _, reason), body)) in loops.iter().enumerate() {
        let context = format!("{mode:?} on JDK {}, route {name}: {body}", jdk.release);
        wait_for_line(&jvm, &format!("began {number}."));
        let (finding, text) = judge(mode, &jvm, number);
        let right: &[_] = if *name == NO_ROUTE { &["infinite"] } else { &["stuck", "waiting"] };
        assert!(right.contains(&finding.verdict()), "{context}\n{text}");
        assert!(text.contains(reason), "{context}\n{text}");
        fs::write(jvm.folder().join("go"), "").unwrap();
        wait_for_line(&jvm, &format!("{} {number}.", if *name == NO_ROUTE { "thrown out of" } else { "left" }));
    }
    jvm.finish().expect_status(0);
}

/// The first finding on the loop that has a verdict, with its text on one line.
fn judge(mode: Mode, jvm: &Jvm, number: usize) -> (Finding, String) {
    let place = format!("Routes.loop{number}");
    let is_wanted = |finding: &Finding| finding.place() == place && finding.is_proof();
    let text = match mode {
        Mode::Agent => jvm.process.wait_for("a finding's text", || {
            let stderr = jvm.process.output().stderr;
            let text = &stderr[stderr.find(&format!("{place}("))?..];
            (jvm.findings().iter().any(is_wanted) && text.contains("  others ")).then(|| text.to_owned())
        }),
        Mode::Attach => {
            let options =
                ["--thread", "main", "--after", "50ms", "--pause", "20s", "--on-hang", "throw", "--hang", "infinite"];
            jvm.attach_until(&options, |_| jvm.findings().iter().any(is_wanted)).stdout
        }
    };
    (jvm.wait_for_finding(is_wanted), text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn wait_for_line(jvm: &Jvm, start: &str) {
    jvm.process.wait_for(start, || jvm.process.output().stdout.contains(start).then_some(()));
}
