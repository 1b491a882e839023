//! `replay --log`.

#[path = "../../examples/box-office/office.rs"]
mod office;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::project::{Project, Run, command, in_repository, read};

fn queue() -> Project {
    let project = Project::new();
    for name in ["JobQueue.tla", "JobQueue.cfg", "jobQueue.qnt"] {
        project.write(name, &read(&in_repository(&format!("corpus/job-queue/{name}"))));
    }
    project
}

fn replay(project: &Project, arguments: &str, lines: &[Value]) -> Run {
    project.write("log.jsonl", &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    project.run(&format!("replay {arguments} --log log.jsonl"))
}

#[test]
fn a_real_race_is_caught_and_its_cure_accepted() {
    let replay = |lines: Vec<String>| {
        let line = "replay BoxOffice.tla --log - --mapping mapping.toml";
        Run::of(command(&in_repository("examples/box-office"), line), &lines.join("\n"))
    };
    replay(office::open(office::sell)).expect(0, "the log of 4 events");
    // Nearly every day has the race, and then more tickets than seats.
    let raced = (0..1000).map(|_| office::open(office::sell_hastily)).find(|log| log.len() > 5).expect("a race");
    replay(raced).expect(1, "blocks Sell(");
}

#[test]
fn an_event_may_give_any_of_its_name_its_arguments_and_parts_of_the_state() {
    let project = queue();
    let log = [
        json!({"action": "Init"}),
        json!({"action": "Take", "args": ["ann", "j1"], "host": 1.5}),
        json!({"args": {"w": "bob", "j": "j2"}}),
        json!({"action": "Serve", "args": {"w": "ann"}}),
        json!({"note": "nothing"}),
        json!({"state": {"jobs": {"j1": {"status": "done", "lease": null}}}}),
        json!({"action": "Crash"}),
    ];
    let result = replay(&project, "JobQueue.tla --json", &log).json();
    assert_eq!([&result["verdict"], &result["events"], &result["skipped"]], [&json!("ok"), &json!(6), &json!(1)]);
    for (line, wrong) in [
        (3, json!({"args": {"w": "ann", "j": "j2"}})),
        (4, json!({"action": "Submit"})),
        (4, json!({"action": "Work", "args": ["eve"]})),
        (4, json!({"action": "Work", "args": [[7]]})),
        (6, json!({"state": {"jobs": {"j2": {"status": "done"}}}})),
        (6, json!({"state": {"jobs": {"j3": {"status": "ready"}}}})),
        (6, json!({"state": {"jobs": {}}})),
    ] {
        let mut log = log.clone();
        log[line - 1] = wrong;
        let result = replay(&project, "JobQueue.tla --json", &log).json();
        assert_eq!((&result["verdict"], &result["line"]), (&json!("rejected"), &json!(line)), "{}", log[line - 1]);
    }
}

#[test]
fn a_rejection_shows_each_possible_state_and_what_rules_it_out() {
    let project = queue();
    project.write("m.toml", &read(&in_repository("tests/fixtures/mapping-v1/mapping.toml")));
    let log = [
        json!({"what": "leased", "who": "ann", "job": {"id": 1, "status": "Leased"}}),
        json!({"what": "heartbeat", "job": {"id": 1, "status": "Done"}}),
        json!({"what": "submit", "who": "ann", "job": {"id": 1, "status": "Done"}}),
    ];
    replay(&project, "jobQueue.qnt --mapping m.toml", &log).expect(0, "the log of 2 events");
    let mut log = log;
    log[2]["job"]["status"] = "Shelved".into();
    insta::assert_snapshot!(replay(&project, "jobQueue.qnt --mapping m.toml", &log).text);
    let result = replay(&project, "jobQueue.qnt --mapping m.toml --json", &log).json();
    assert_eq!(result["possible_states"], 4);
    assert_eq!(result["possible"][3]["unlogged"], json!(["work(\"ann\")", "expire(1)"]));
}

#[test]
fn a_line_that_cannot_be_read_is_an_error_with_its_number() {
    let project = queue();
    for (line, words) in [
        ("[1]", "line 2 of the log: it is not a JSON object"),
        (r#"{"action": 3}"#, "line 2 of the log: the name of its action"),
        (r#"{"action": "Work", "args": [0.5]}"#, "line 2 of the log: 0.5 is not a value"),
        (r#"{"action": "Tkae"}"#, "line 2 of the log, the spec has no action `Tkae`; did you mean `Take`?"),
        (r#"{"action": "Take", "args": ["ann"]}"#, "line 2 of the log, `Take` has 2 parameter"),
        (r#"{"action": "Take", "args": {"v": 1}}"#, "line 2 of the log, `Take` has no parameter `v`"),
        (r#"{"action": "Work", "state": {"job": 1}}"#, "line 2 of the log, the spec has no variable `job`"),
        (&"[".repeat(100_000), "line 2 of the log: it is not JSON"),
    ] {
        project.write("log.jsonl", &format!("\u{feff}{{\"action\": \"Take\", \"备注\": 1}}\r\n{line}\r\n"));
        project.run("replay JobQueue.tla --log log.jsonl").expect(2, words);
    }
    for (mapping, words) in
        [("unlogged = ['Wrok']", "no action `Wrok`"), ("arguments = { worker = 'w' }", "no parameter `worker`")]
    {
        project.write("m.toml", &format!("version = 1\n{mapping}"));
        project.run("replay JobQueue.tla --log log.jsonl --mapping m.toml").expect(2, words);
    }
    project.write("m.toml", "version = 1\naction = 'evnet'");
    let log = [json!({"event": "Work", "args": {"w": "ann"}})];
    replay(&project, "JobQueue.tla --mapping m.toml", &log).expect(2, "no line of the log has the field `evnet`");
}

const METER: &str = "module meter {
  var total: int
  var clock: int
  var seen: Set[{ n: int, odd: bool }]
  action init = all { total' = 0, clock' = 0, seen' = Set() }
  action add = { nondet n = Nat.oneOf()  all { total' = total + n, seen' = seen.union(Set({ n: n, odd: n % 2 == 1 })) } }
  action idle = all { total' = total, seen' = seen }
  action step = all { if (clock % 2 == 0) add else idle, clock' = clock + 1 }
}";

#[test]
fn an_argument_settles_a_choice_that_cannot_be_listed() {
    let project = Project::new();
    project.write("meter.qnt", METER);
    let add = |n: i64| json!({"action": "add", "args": {"n": n}});
    let seen = |seen: Value| json!({"action": "idle", "state": {"total": 1_000_000_007, "seen": seen}});
    let log =
        |last| [add(1_000_000_000), json!({"action": "idle"}), json!({"action": "add", "args": {"n": 7.0}}), last];
    replay(&project, "meter.qnt", &log(seen(json!([{"n": 1_000_000_000}, {"odd": true}])))).expect(0, "ok");
    replay(&project, "meter.qnt", &log(seen(json!([{"n": 7}, {"odd": true}])))).expect(1, "line 4");
    replay(&project, "meter.qnt", &log(add(1))).expect(1, "line 4");
    replay(&project, "meter.qnt", &[add(-1)]).expect(1, "line 1");
    replay(&project, "meter.qnt", &[json!({"action": "add"})]).expect(2, "it is infinite");
}

#[test]
fn unlogged_steps_without_end_are_incomplete_until_they_are_bounded() {
    let project = Project::new();
    let actions = "action tick = t' = t + 1  action ring = all { t >= 3, t' = 0 }  action step = any { tick, ring }";
    project.write("bell.qnt", &format!("module bell {{ var t: int  action init = t' = 0  {actions} }}"));
    for (bound, code, words) in [
        ("", 3, "more than 50 states"),
        ("most_unlogged = 3", 0, "ok"),
        ("most_unlogged = 2", 1, "at most 2 unlogged steps"),
    ] {
        project.write("m.toml", &format!("version = 1\nunlogged = ['tick']\n{bound}"));
        replay(&project, "bell.qnt --mapping m.toml --max-states 50", &[json!({"action": "ring"})]).expect(code, words);
    }
}

/// The reference is the subset construction over the library's own steps.
#[test]
fn random_logs_end_where_a_naive_search_says() {
    let project = queue();
    let model = primed::Spec::file(project.path("JobQueue.tla")).load().expect("it loads");
    let mut known = std::collections::HashMap::new();
    let mut steps = |state: &primed::State| {
        known.entry(state.clone()).or_insert_with(|| model.successors(state).expect("steps")).clone()
    };
    project.write("m.toml", "version = 1\nunlogged = ['Work', 'Expire']");
    let mut verdicts = [0, 0];
    for seed in 0..24 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let (mut states, mut log) = (vec![model.initial_states().expect("a start")[0].state.clone()], Vec::new());
        while !states.is_empty() && log.len() < 7 {
            let (mut at, mut all) = (0, Vec::new());
            while at < states.len() {
                for step in steps(&states[at]) {
                    if !["Work", "Expire"].contains(&&*step.action) {
                        all.push(step);
                    } else if !states.contains(&step.state) {
                        states.push(step.state);
                    }
                }
                at += 1;
            }
            let words = |step: &primed::Step| {
                step.arguments
                    .iter()
                    .map(|value| {
                        if let primed::Value::ModelValue(name) = value {
                            name.clone()
                        } else {
                            unreachable!("workers and jobs are model values")
                        }
                    })
                    .collect::<Vec<_>>()
            };
            let step = &all[rng.random_range(0..all.len())];
            let (action, mut args) = (step.action.clone(), words(step));
            args.iter_mut().take(1).filter(|_| rng.random_ratio(1, 3)).for_each(|worker| *worker = "bob".into());
            states = all
                .iter()
                .filter(|step| step.action == action && words(step) == args)
                .map(|step| step.state.clone())
                .collect();
            log.push(json!({"action": action, "args": args}));
        }
        let result = replay(&project, "JobQueue.tla --mapping m.toml --json", &log).json();
        let expected = if states.is_empty() { json!(["rejected", log.len()]) } else { json!(["ok", null]) };
        assert_eq!(json!([result["verdict"], result["line"]]), expected, "{log:?}");
        verdicts[usize::from(states.is_empty())] += 1;
    }
    assert!(verdicts.iter().all(|count| *count >= 4), "{verdicts:?}");
}
