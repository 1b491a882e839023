//! `--html` and `--dot`, and text from a spec that must stay text in every output.

use crate::project::{Project, Run};

fn saying(text: &str) -> Project {
    let project = Project::new();
    let spec = format!(
        "---- MODULE Say ----\nEXTENDS TLC\nVARIABLE said\nInit == said = \"\"\n\
         Say(text) == PrintT(text) /\\ said' = text\nNext == Say(\"{text}\")\nSilent == said = \"\"\n====\n"
    );
    project.write("Say.tla", &spec);
    project
}

/// The data that a page draws. The tests in `web` look at the drawing.
fn scene(page: &str) -> serde_json::Value {
    let call = page.lines().find_map(|line| line.strip_prefix("showPage(document.querySelector(\"main\"), "));
    serde_json::from_str(call.expect("a scene").trim_end_matches(");")).expect("JSON")
}

#[test]
fn markup_in_a_spec_stays_text_in_the_page() {
    let project = saying("</pre><script>alert(1)</script>");
    project.run("check Say.tla --invariant Silent --html page.html").expect(1, "violated");
    let page = project.read("page.html");
    assert_eq!(page.matches("<script").count(), 1, "only the page's own script");
    assert_eq!(page.matches("</script").count(), 1);
    assert_eq!(scene(&page)["steps"][1]["variables"][0]["value"], "\"</pre><script>alert(1)</script>\"");
    assert!(!page.contains("src=") && !page.contains("href="), "the page needs no other file");
}

#[test]
fn the_page_marks_the_loop_of_a_lasso() {
    let project = Project::new();
    project.write("Lift.cfg", "SPECIFICATION Fair CONSTANT Top = 2 PROPERTY Arrives CHECK_DEADLOCK FALSE");
    project.run("check Lift.tla --html page.html").expect(1, "violated");
    let scene = scene(&project.read("page.html"));
    assert_eq!((&scene["loopStart"], scene["steps"].as_array().unwrap().len()), (&0.into(), 2));
    assert!(scene["ending"].as_str().unwrap().starts_with("Back to state 1 by Shut"));
    assert_eq!(scene["notes"][0]["code"], "liveness-violated");
}

#[test]
fn the_page_has_lanes_a_graph_and_places_in_utf_16() {
    let project = Project::new();
    let spec = "---- MODULE Two ----\r\n\\* 锁 🔒\r\nVARIABLE in, secret\r\nInit == in = {} /\\ secret = 0\r\n\
        Go(p) == in' = in \\cup {p} /\\ secret' = 0\r\nNext == \\E p \\in {1, 2} : Go(p)\r\nSafe == in # {1, 2}\r\n====";
    project.write("Two.tla", spec);
    project.run("check Two.tla --invariant Safe --hide secret --html page.html").expect(1, "violated");
    let scene = scene(&project.read("page.html"));
    assert_eq!([&scene["steps"][1]["lane"], &scene["steps"][2]["lane"]], ["1", "2"]);
    assert_eq!(scene["graph"]["path"], serde_json::json!([0, 1, 3]));
    assert_eq!(scene["graph"]["states"][3], serde_json::json!([{"name": "in", "value": "{1, 2}", "isChanged": false}]));
    let end = |name: &str| scene["notes"][0]["marks"][0]["place"][name].as_u64().unwrap() as usize;
    let units: Vec<u16> = spec.encode_utf16().collect();
    assert_eq!(String::from_utf16_lossy(&units[end("from")..end("to")]), "in # {1, 2}");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let project = saying("\u{1b}]0;title\u{7}\u{9b}2J");
    for line in [
        "check Say.tla --invariant Silent --dot say.dot",
        "run Say.tla --invariant Silent",
        "eval --spec Say.tla 'Assert(FALSE, \"\u{1b}]0;title\u{7}\")'",
    ] {
        // In a pipe escapes would be dropped anyway, so the colours of a terminal are asked for.
        let mut command = project.command(line);
        command.env_remove("NO_COLOR").env("CLICOLOR_FORCE", "1");
        let text = Run::of(command, "").text;
        assert!(text.contains("0;title") && text.contains("\u{1b}[1m"), "{text:?}");
        assert!(!text.contains("\u{1b}]") && !text.contains(['\u{7}', '\u{9b}']), "{text:?}");
    }
    assert!(!project.read("say.dot").contains('\u{1b}'));
}

#[test]
fn a_pipe_gets_no_colours() {
    let project = Project::new();
    let mut command = project.command("check Lift.tla --invariant Low");
    command.env_remove("NO_COLOR");
    assert!(!Run::of(command, "").expect(1, "violated").text.contains('\u{1b}'));
}

#[test]
fn the_graph_has_every_state_and_step() {
    let project = Project::new();
    project.run("check Lift.tla --const Top=1 --dot lift.dot").expect(0, "4 distinct states");
    insta::assert_snapshot!("graph", project.read("lift.dot"));
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        Project::new().run(&format!("completions {shell}")).expect(0, "inductive-invariant");
    }
}
