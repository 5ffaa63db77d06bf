//! Which frames are the user's own.

use std::rc::Rc;

use hangproof_trace::event::Stack;
use hangproof_trace::options::Pattern;
use hangproof_world::{Class, Method, World};

/// The packages of servers, test runners and other code that calls the user's.
const CALLERS: &str = "\
    akka clojure/lang com/code_intelligence/jazzer com/google/common com/intellij/junit5 com/intellij/rt com/sun \
    com/zaxxer groovy hangproof io/grpc io/micrometer io/micronaut io/netty io/opentelemetry io/quarkus io/reactivex \
    io/undertow io/vertx jakarta javax jdk junit kotlin kotlinx net/bytebuddy org/apache/camel org/apache/catalina \
    org/apache/coyote org/apache/flink org/apache/kafka org/apache/maven org/apache/pekko org/apache/spark \
    org/apache/tomcat org/codehaus/groovy org/eclipse/jdt org/eclipse/jetty org/glassfish org/gradle org/hibernate \
    org/jboss org/junit org/mockito org/quartz org/springframework org/testng org/xnio reactor scala worker/org/gradle";

/// The methods by which JUnit 5 and 4 call a test, or what prepares one.
const TEST_CALLERS: [(&str, &str); 2] = [
    ("org/junit/platform/commons/util/ReflectionUtils", "invokeMethod"),
    ("org/junit/runners/model/FrameworkMethod$1", "runReflectiveCall"),
];

/// Oldest first, each with its depth.
pub fn methods(world: &mut World, stack: &Stack) -> Vec<(u32, Rc<Method>)> {
    (1..=stack.depth).filter_map(|depth| Some((depth, world.classes.method(stack.at(depth)?.method).ok()?))).collect()
}

/// Of the user's newest frame up to this depth, or else of their first above it. Without patterns, the user's code is
/// taken to be the first that the thread came to outside the JDK and the well-known callers.
pub fn own_depth(world: &mut World, stack: &Stack, depth: u32, app: &[Pattern]) -> Option<u32> {
    let mut frames = methods(world, stack);
    frames.retain(|(_, method)| !is_generated(&method.class));
    if app.is_empty() {
        frames.retain(|(_, method)| !method.class.is_jdk() && !is_caller(&method.class));
        let first = frames.first()?.1.clone();
        frames.retain(|(_, method)| method.class.family() == first.class.family());
    } else {
        frames.retain(|(_, method)| app.iter().any(|pattern| pattern.matches(&method.class.java_name())));
    }
    frames.iter().rfind(|frame| frame.0 <= depth).or(frames.first()).map(|frame| frame.0)
}

pub fn test(world: &mut World, stack: &Stack) -> Option<Rc<Method>> {
    let frames = methods(world, stack);
    let caller = frames.iter().rposition(|(_, it)| TEST_CALLERS.contains(&(&it.class.name, &it.name)))?;
    let mut callees = frames.into_iter().skip(caller + 1).map(|(_, method)| method);
    callees.find(|method| !method.class.is_jdk() && !is_generated(&method.class) && !is_caller(&method.class))
}

fn is_caller(class: &Class) -> bool {
    let is_in = |package: &str| class.name.strip_prefix(package).is_some_and(|rest| rest.starts_with('/'));
    CALLERS.split_whitespace().any(is_in)
}

fn is_generated(class: &Class) -> bool {
    class.is_hidden()
        || ["CGLIB$$", "$MockitoMock$", "$HibernateProxy", "$Proxy"].iter().any(|it| class.name.contains(it))
}
