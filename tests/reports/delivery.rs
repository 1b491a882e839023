//! What holds of every command's result: `--strict`, a result that cannot be written, and hostile text.

use crate::project::{Project, Run};

const WARNS: &str = "module warns {
  type Side = Left | Right
  var n: int
  action init = n' = match Left { Left => 0 | Right => 1 | Left => 2 }
  action step = n' = 1 - n
  run startTest = init
}";

#[test]
fn strict_fails_each_command_that_warns() {
    let project = Project::new();
    project.write("warns.qnt", WARNS);
    let check = "name = 'w'\nspec = 'warns.qnt'\ninvariants = ['n == 0']\nexpect = { verdict = 'invariant' }";
    project.write("suite.toml", &format!("version = 1\n[[check]]\n{check}"));
    for line in [
        "check warns.qnt",
        "verify warns.qnt",
        "run warns.qnt --seed 1 --out-itf t.json",
        "replay warns.qnt --trace t.json",
        "test warns.qnt",
        "typecheck warns.qnt",
        "eval 1 --spec warns.qnt",
        "translate warns.qnt",
        "suite --junit out.xml",
    ] {
        project.run(line).expect(0, "warning[unreachable-case]");
        let strict = project.run(&format!("{line} --strict"));
        assert!(
            !strict.expect(1, "failed").text.lines().any(|line| line.starts_with("ok") || line.starts_with("[ok]"))
        );
        assert_eq!(project.run(&format!("{line} --strict --json")).json()["verdict"], "failed", "{line}");
    }
    assert!(project.read("out.xml").contains("<system-err>warns.qnt:4:60: warning[unreachable-case]"));
    project.run("check bank.qnt --strict").expect(0, "ok");
}

#[cfg(target_os = "linux")]
#[test]
fn a_lost_result_is_no_pass() {
    let project = Project::new();
    project.write("Fine.tla", "---- MODULE Fine ----\nASSUME TRUE\n====");
    project.write("Fine.cfg", "");
    for line in ["check Fine.tla", "parse Fine.tla --json", "eval 1", "tlc Fine", "completions bash", "--help", "repl"]
    {
        let mut command = project.command(line);
        command.stdout(std::fs::File::create("/dev/full").expect("the device"));
        let code = if line.starts_with("tlc") { 153 } else { 2 };
        Run::of(command, if line == "repl" { "1\n" } else { "" }).expect(code, "cannot write standard output");
    }
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "ulimit -f 0; exec \"$0\" check Fine.tla --out r.json", env!("CARGO_BIN_EXE_primed")]);
    let output = limited.current_dir(project.path("")).output().expect("the shell starts");
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("limit on the size of files"));
}

#[test]
fn controls_are_escaped_everywhere() {
    let (project, hostile) = (Project::new(), "a\u{202e}b\u{9b}c\u{2066}");
    let spec = format!(
        "module m {{ var s: str\n action init = s' = q::debug(\"{hostile}\", \"{hostile}\")\n action step = s' = s }}"
    );
    project.write("m.qnt", &spec);
    let check = format!("name = '{hostile}'\nspec = 'm.qnt'\nexpect = {{ verdict = 'deadlock' }}");
    project.write("suite.toml", &format!("version = 1\n[[check]]\n{check}"));
    let line = format!("check m.qnt --invariant 's != \"{hostile}\"' --html h --out o --out-itf i --dot d");
    let lines = [&line, &format!("{line} --json"), "suite --junit j --markdown k", &format!("check --{hostile}")];
    let printed = lines.map(|line| project.run(line).text);
    for text in printed.into_iter().chain(["h", "o", "i", "j", "k"].map(|name| project.read(name))) {
        assert!(text.contains("202e") && !text.contains(['\u{202e}', '\u{9b}', '\u{2066}']), "{text}");
    }
    assert_eq!(project.json("i")["states"][0]["s"], hostile);
}
