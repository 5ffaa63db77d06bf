//! Loops over what the models stand for: collections, texts, random numbers and dates.
//!
//! Each has one or two subjects. Random steps work on them, some in every lap and some only far off, and random tests
//! end the loop. The generator does not know whether any test ever holds.

use fastrand::Rng;

/// Java code, in which `FAR` stands for the loop's far lap. A `|` separates choices.
struct Subject {
    /// One choice of each is run before the loop.
    setup: &'static [&'static str],
    /// One of these is run in every lap.
    motors: &'static str,
    steps: &'static str,
    /// Steps that change much, and so are taken only once.
    upsets: &'static str,
    exits: &'static str,
}

const SUBJECTS: [Subject; 7] = [
    Subject {
        setup: &[
            "Queue<String> queue = new ArrayDeque<>(); | Queue<String> queue = new LinkedList<>();
                | Queue<String> queue = new PriorityQueue<>(); | Queue<String> queue = new ConcurrentLinkedQueue<>();
                | Queue<String> queue = new LinkedBlockingQueue<>();
                | Queue<String> queue = new LinkedBlockingQueue<>(2 * FAR);",
            r#"String item = "a"; fill(queue, FAR, "a"); | String item = "a"; fill(queue, FAR / 2, "a", "b");"#,
            r#"| | queue.add("z"); fill(queue, 60, "a");"#,
        ],
        motors: r#"item = queue.poll(); queue.add(item); | item = queue.remove(); queue.add("a"); queue.offer("b");
            | item = queue.poll(); if ("a".equals(item)) { queue.add("a"); queue.add("b"); }
            | item = queue.poll(); if ("b".equals(item)) queue.addAll(List.of("a", "a")); | queue.add("a");"#,
        steps: r#"item = queue.poll(); | item = queue.peek(); | queue.add("b"); | queue.offer(item);"#,
        upsets: r#"queue.add("z"); | queue.clear(); | queue.add(null); | queue.removeIf("a"::equals);"#,
        exits: r#"queue.isEmpty() | item == null | "z".equals(item) | queue.size() > 2 * FAR | !queue.offer("a")"#,
    },
    Subject {
        setup: &[
            "List<String> list = new ArrayList<>(); | List<String> list = new LinkedList<>();",
            r#"int index = 0; fill(list, 40, "a", "b"); | int index = 0; fill(list, FAR, "a");"#,
            r#"| | list.add("z"); fill(list, 60, "a");"#,
        ],
        motors: r#"list.add(list.get(index++)); | list.add("a"); | list.add(list.remove(0)); | list.add(0, "b");"#,
        steps: r#"index++; | list.add("b"); | list.remove(list.size() - 1); | list.addAll(List.of("a"));"#,
        upsets: r#"list.add("z"); | list.set(0, "z"); | list.clear(); | index = -1; | list.add(null);"#,
        exits: r#"index >= list.size() | list.isEmpty() | list.get(0).equals("z") | list.get(index).equals("z")
            | list.size() == 2 * FAR"#,
    },
    Subject {
        setup: &[
            "Map<Long, String> map = new HashMap<>(); | Map<Long, String> map = new LinkedHashMap<>();
                | Map<Long, String> map = new TreeMap<>();",
            r#"for (long key = -40; key < 0; key++) map.put(key, "a");"#,
            r#"| | map.put((long) FAR, "z"); | map.put((long) FAR, null);"#,
        ],
        motors: r#"map.putIfAbsent(lap, "a"); | map.put(lap - 1, "a"); | map.put(-lap, "b" + lap);"#,
        steps: r#"map.put(lap % 7, "b"); | map.remove(lap - 3); | map.containsKey(lap);
            | map.merge(-1L, "a", (old, given) -> given); | map.computeIfAbsent(-lap, key -> "a");
            | map.put(-1L, "a");"#,
        upsets: r#"map.put(-1L, "z"); | map.put(null, "a"); | map.clear(); | map.put(-2L, null); | map.remove(-1L);
            | map.merge(-1L, "a", (old, given) -> null);"#,
        exits: r#"map.isEmpty() | map.size() > FAR | !map.containsKey(-1L) | "z".equals(map.get(lap))
            | map.getOrDefault(lap, "a") == null | map.getOrDefault(-1L, "a").equals("z")
            | map.getOrDefault(lap, "a").isEmpty() && lap < 0"#,
    },
    Subject {
        setup: &[r#"String text = "a&b".repeat(40); | String text = "x".repeat(600) + "&" + "y".repeat(FAR);
            | String text = "&".repeat(FAR) + "z";"#],
        motors: r#"text = text + "x"; | text = "&" + text; | text = text.replaceFirst("&", "&amp;");
            | text = text.substring(1) + "x"; | text = text.concat("&"); | text = text.replaceFirst("&", "");"#,
        steps: r#"text = text.substring(1); | text = text.replace("x", "y"); | text += lap % 2; | text = "x" + text;"#,
        upsets: r#"text = text.replace("&", "+"); | text = "z" + text; | text += "z"; | text = text.substring(0, 3);"#,
        exits: r#"!text.contains("&") | text.isEmpty() | text.startsWith("z") | text.length() > 2 * FAR
            | text.indexOf('&') < 0 | text.charAt(0) == 'z' | text.indexOf("z") == 0"#,
    },
    Subject {
        setup: &[r#"StringBuilder out = new StringBuilder("a/b".repeat(40));
            | StringBuffer out = new StringBuffer("/".repeat(FAR)).append('z');"#],
        motors: r#"out.append("x"); | out.insert(0, "a/"); | out.append(lap); | out.replace(0, 1, "//");
            | out.delete(0, 1).append('x');"#,
        steps: r#"out.delete(0, 1); | out.append('/'); | out.insert(1, 'x'); | out.append(lap > 9);"#,
        upsets: r#"out.setLength(0); | out.insert(0, 'z'); | out.reverse(); | out.setCharAt(0, 'z');"#,
        exits: r#"out.length() == 0 | out.charAt(0) == 'z' | out.indexOf("/") < 0 | out.length() > 3 * FAR"#,
    },
    Subject {
        setup: &[
            "Random random = new Random(FAR); | SplittableRandom random = new SplittableRandom(FAR);",
            "int bound = 4 * FAR; long drawn = 1; | int bound = 4 * FAR + 1; long drawn = 1;",
        ],
        motors: "drawn = random.nextInt(bound); | drawn = random.nextInt(1, bound + 1); | drawn = random.nextLong(bound);
            | drawn = (int) (random.nextDouble() * bound); | drawn = Math.round(random.nextDouble() * bound);
            | drawn = (long) Math.ceil(random.nextFloat() * bound); | drawn = random.nextInt() % bound;",
        steps: "drawn += random.nextInt(2); | drawn = Math.abs(drawn); | if (random.nextBoolean()) drawn--;",
        upsets: "bound = 0; | bound *= 2; | bound = -bound;",
        exits: "drawn == 4 * FAR | drawn > 4 * FAR | drawn == 0 | drawn < -4 * FAR | drawn == -1",
    },
    Subject {
        setup: &[r#"Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone("UTC")); calendar.clear();
            calendar.set(2024, 1, 5); LocalDate day = LocalDate.of(2024, 2, 5), last = day.plusDays(FAR);"#],
        motors: "calendar.roll(Calendar.DAY_OF_MONTH, 1); | calendar.add(Calendar.DAY_OF_MONTH, 1); | day.plusDays(1);
            | calendar.set(Calendar.HOUR_OF_DAY, 0); | day = day.plusDays(1); | day = day.withDayOfMonth(1).plusDays(9);",
        steps: "calendar.set(Calendar.MINUTE, 5); | calendar.getTimeInMillis(); | day.toString();",
        upsets: "calendar.set(Calendar.YEAR, 3000); | day = last; | calendar.setTimeInMillis(1L << 50);",
        exits: "calendar.get(Calendar.YEAR) > 2024 + FAR / 365 | !day.isBefore(last) | day.getDayOfMonth() > 31",
    },
];

/// The statements before a loop, and those of one lap. `lap` counts from 1.
pub struct Generated {
    pub setup: String,
    pub body: String,
}

pub fn generate(seed: u64) -> Generated {
    let random = &mut Rng::with_seed(seed);
    let count = if random.u8(..4) == 0 { 2 } else { 1 };
    let (mut setup, mut body) = (Vec::new(), Vec::new());
    for subject in random.choose_multiple(&SUBJECTS, count) {
        setup.extend(subject.setup.iter().map(|choices| choose(random, choices).to_owned()));
        body.push(choose(random, subject.motors).to_owned());
        if random.bool() {
            let guard = choose(random, "true | lap % 3 == 0 | lap > FAR");
            body.push(format!("if ({guard}) {{ {} }}", choose(random, subject.steps)));
        }
        if random.bool() {
            body.push(format!("if (lap == FAR) {{ {} }}", choose(random, subject.upsets)));
        }
        body.push(format!("if ({}) return;", choose(random, subject.exits)));
    }
    let far = random.u32(3_000..5_000).to_string();
    let [setup, body] = [setup, body].map(|lines| lines.join("\n").replace("FAR", &far));
    Generated { setup, body }
}

fn choose(random: &mut Rng, choices: &'static str) -> &'static str {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap().trim()
}
