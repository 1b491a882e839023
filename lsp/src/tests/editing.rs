//! References, renaming, completion, fixes and configurations.

use serde_json::{Value, json};

use super::{CLOCK, DIAL, Editor, LIMITS, QUEUE, each, range};

impl Editor {
    /// Opens a text in which `‸` is the cursor, and gives the parameters of a request there.
    fn open_at(&self, name: &str, text: &str) -> Value {
        let before = text.split('‸').next().unwrap();
        let position =
            json!({ "line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().len() });
        self.open(name, &text.replace('‸', ""));
        let range = json!({ "start": position, "end": position });
        let context = json!({ "diagnostics": [], "includeDeclaration": true });
        json!({ "textDocument": { "uri": self.uri(name) }, "position": position, "range": range, "context": context })
    }

    fn ask_at(&mut self, method: &str, name: &str, text: &str) -> Value {
        let params = self.open_at(name, text);
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    fn rename(&mut self, name: &str, text: &str, new_name: &str) -> Result<Value, i32> {
        let mut params = self.open_at(name, text);
        params["newName"] = new_name.into();
        self.request("textDocument/rename", params)
    }

    fn edited(&self, name: &str, text: &str, edit: &Value) -> String {
        let mut text = text.replace('‸', "");
        for change in edit["changes"][self.uri(name)].as_array().unwrap_or_else(|| panic!("{edit}")).iter().rev() {
            let range = serde_json::from_value(change["range"].clone()).unwrap();
            crate::positions::replace(&mut text, range, change["newText"].as_str().unwrap());
        }
        text
    }
}

fn module(body: &str) -> String {
    format!("---- MODULE M ----\n{body}\n====")
}

#[test]
fn references_and_renaming_reach_files_that_are_not_open() {
    let mut editor = Editor::start();
    let aside = "module aside { import limits as L from \"../limits\"  val mostly = L::most + 1 }";
    editor.save("queue.qnt", QUEUE);
    editor.save("deep/aside.qnt", aside);
    editor.save("other.qnt", "module other { val most = 1 }");
    editor.save("limits.qnt", LIMITS);
    let limits = LIMITS.replace("most =", "mo‸st =");
    let found = editor.ask_at("references", "limits.qnt", &limits);
    assert_eq!(each(&found, "uri"), ["deep/aside.qnt", "limits.qnt", "queue.qnt"].map(|name| editor.uri(name)));
    let edit = editor.rename("limits.qnt", &limits, "cap").unwrap();
    assert_eq!(editor.edited("deep/aside.qnt", aside, &edit), aside.replace("L::most", "L::cap"));
    assert_eq!(editor.edited("queue.qnt", QUEUE, &edit), QUEUE.replace("most", "cap"));
    // The first would be captured by a parameter, with no error.
    for taken in ["extra", "filled", "val", "a b"] {
        assert_eq!(editor.rename("limits.qnt", &limits, taken), Err(-32803), "{taken}");
    }
    let symbols = editor.request("workspace/symbol", json!({ "query": "MST" })).unwrap();
    assert_eq!(each(&symbols, "name"), ["mostly", "most", "most"]);
}

#[test]
fn a_tla_name_is_renamed_in_recursion_instances_and_configurations() {
    let mut editor = Editor::start();
    let text = module("CONSTANT N\nRECURSIVE Down(_)\nDo‸wn(n) == IF n = N THEN n ELSE Down(N)");
    let user = "---- MODULE U ----\nCONSTANT N\nI == INSTANCE M\nA == I!Down(1)\n====";
    editor.save("M.tla", &text.replace('‸', ""));
    editor.save("U.tla", user);
    editor.save("MSmall.cfg", "CONSTANT N = 1 Down(1) = 2");
    let edit = editor.rename("M.tla", &text, "Sink").unwrap();
    assert_eq!(editor.edited("M.tla", &text, &edit), text.replace('‸', "").replace("Down", "Sink"));
    assert_eq!(editor.edited("U.tla", user, &edit), user.replace("Down", "Sink"));
    assert_eq!(edit["changes"][editor.uri("MSmall.cfg")][0]["range"], range(0, 15, 19));
    // The instance gives `N` its value by name.
    assert_eq!(editor.rename("M.tla", &text.replace('‸', "").replace("T N", "T ‸N"), "Size"), Err(-32803));
    assert_eq!(editor.rename("M.tla", &module("EXTENDS Sequences\nA == L‸en(<<>>)"), "Size"), Err(-32803));
}

#[test]
fn completion_knows_scope_fields_builtins_and_instances() {
    let mut editor = Editor::start();
    editor.save("Dial.tla", DIAL);
    editor.save("limits.qnt", LIMITS);
    let tla = |body: &str| ("M.tla", module(&format!("D == INSTANCE Dial\nR == [left |-> 1]\n{body}\nLater == 1")));
    let quint = |body: &str| {
        let other = "module other { val apart = 1  val o = { foreign: 1 }.foreign }";
        (
            "m.qnt",
            format!(
                "{other} module m {{ import limits as L from \"./limits\"\nvar r: {{ left: {{ deep: int }} }}\n{body}\n}}"
            ),
        )
    };
    for ((name, text), offered, withheld) in [
        (tla("A(p) == \\E q \\in {} : ‸"), &["q", "p", "R", "D", "UNCHANGED"][..], &["Hours", "Later", "D!Hours"][..]),
        (tla("A == D!‸"), &["Hours"], &["R", "UNCHANGED"]),
        (tla("A == D!Ho‸"), &["Hours"], &["R"]),
        (tla("A == [R EXCEPT !.‸ = 2]"), &["left"], &["R"]),
        (quint("def f(p) = ‸"), &["p", "r", "L::most", "powerset"], &["apart", "most"]),
        (quint("val a = L::‸"), &["most"], &["r"]),
        (quint("val a = r.‸"), &["left", "fieldNames"], &["deep", "foreign", "r"]),
        (quint("val a = Set(r).map(x => x.left.d‸)"), &["deep"], &["left"]),
    ] {
        let items = editor.ask_at("completion", name, &text);
        let labels = each(&items, "label");
        assert!(offered.iter().all(|name| labels.contains(name)), "{text}: {labels:?}");
        assert!(!withheld.iter().any(|name| labels.contains(name)), "{text}: {labels:?}");
    }
}

#[test]
fn signature_help_follows_the_commas_of_an_unfinished_call() {
    let mut editor = Editor::start();
    let tla = module("Send(to, F(_, _), what) == to\nA == Send(<<1, \",\">>, (* , *) ‸");
    let help = editor.ask_at("signatureHelp", "M.tla", &tla);
    assert_eq!(
        (each(&help["signatures"][0]["parameters"], "label"), &help["activeParameter"]),
        (vec!["to", "F(_, _)", "what"], &json!(1))
    );
    let help = editor.ask_at("signatureHelp", "m.qnt", "module m { val a = Set(1).fold(0, ‸ }");
    assert_eq!(
        (&help["signatures"][0]["label"], &help["activeParameter"]),
        (&json!("fold(Set[a], b, (b, a) => b): b"), &json!(2))
    );
}

#[test]
fn each_quick_fix_mends_its_diagnostic() {
    let mut editor = Editor::start();
    let tla = |from: &str, to: &str| {
        ("M.tla", module(&format!("VARIABLES x, y\n{from}")), module(&format!("VARIABLES x, y\n{to}")))
    };
    let quint = |from: &str, to: &str| {
        let text =
            |body| format!("module m {{ var x: int  var y: int  action both = all {{ x' = 0, y' = 0 }}  {body} }}");
        ("m.qnt", text(from), text(to))
    };
    for (name, before, after) in [
        tla("Count == 1\nA == Co‸nut", "Count == 1\nA == Count"),
        tla("Next == ‸x' = 1", "Next == x' = 1 /\\ UNCHANGED y"),
        tla(
            "A == /\\ ‸x = 1\n     /\\ x' = 2\nNext == A",
            "A == /\\ x = 1\n     /\\ x' = 2\n     /\\ UNCHANGED y\nNext == A",
        ),
        tla("Next == ‸x' = IF x THEN 1 ELSE 2", "Next == (x' = IF x THEN 1 ELSE 2) /\\ UNCHANGED y"),
        ("M.tla", module("A == L‸en(<<>>)"), module("EXTENDS Sequences\nA == Len(<<>>)")),
        ("M.tla", module("EXTENDS TLC\nA == L‸en(<<>>)"), module("EXTENDS Sequences, TLC\nA == Len(<<>>)")),
        quint("action a = any { both, ‸x' = 1 }", "action a = any { both, all { x' = 1, y' = y } }"),
        quint("action a = any { both, ‸all { x' = 1 } }", "action a = any { both, all { y' = y, x' = 1 } }"),
        quint("val a = { left: 1 }.le‸tf", "val a = { left: 1 }.left"),
    ] {
        let actions = editor.ask_at("codeAction", name, &before);
        assert_eq!(editor.edited(name, &before, &actions[0]["edit"]), after);
        editor.open(name, &after);
        assert_eq!(editor.problems(name), json!([]), "{after}");
    }
}

#[test]
fn a_variable_that_may_get_a_value_is_not_called_forgotten() {
    let mut editor = Editor::start();
    for body in [
        "vars == <<x, y>>\nNext == UNCHANGED vars",
        "Set(v) == v' = 1\nNext == Set(x) /\\ Set(y)",
        "Both(A) == A /\\ y' = 1\nNext == Both(x' = 1)",
        "Next == x' = 1\nWhole == Next /\\ y' = 1",
        "Next == LET v == y IN x' = 1 /\\ v' = 1",
    ] {
        editor.open("M.tla", &module(&format!("VARIABLES x, y\n{body}")));
        assert_eq!(editor.problems("M.tla"), json!([]), "{body}");
    }
}

#[test]
fn a_configuration_is_checked_against_its_unsaved_module() {
    let mut editor = Editor::start();
    let text = module("CONSTANT N\nVARIABLE x\nInit == x = N\nNext == x' = x\nSafe == x = N");
    editor.open("M.tla", &text);
    let config = "CONSTANT N = 1\nINIT Init NEXT Next\nINVARIANT Sa‸fe";
    assert_eq!(editor.ask_at("definition", "M.cfg", config)["range"], range(5, 0, 4));
    let items = editor.ask_at("completion", "M.cfg", config);
    assert!(["Safe", "INVARIANT"].iter().all(|name| each(&items, "label").contains(name)));
    assert_eq!(editor.problems("M.cfg"), json!([]));
    editor.change("M.tla", json!({ "text": text.replace("Safe", "Save") }));
    assert_eq!(editor.problems("M.cfg")[0]["range"], range(2, 10, 14));
    editor.open("M.cfg", "INIT Init NEXT Next");
    assert_eq!(
        (each(&editor.problems("M.cfg"), "code"), editor.problems("M.tla")),
        (vec!["constant-without-value"], json!([]))
    );
}

#[test]
fn each_spec_and_property_has_a_command_above_it() {
    let mut editor = Editor::start();
    let tla =
        "VARIABLE x\nvars == <<x>>\nInit == x = 0\nSpec == Init /\\ [][x' = x]_vars\nSafe == x = 0\nLive == <>Safe";
    let quint =
        "module m { var x: int  action step = x' = x  val Safe = x == 0  val n = x  temporal Live = eventually(Safe) }";
    for (name, text) in [("M.tla", module(tla)), ("m.qnt", quint.to_owned())] {
        let lenses = editor.ask_at("codeLens", name, &text);
        let flags: Value =
            lenses.as_array().unwrap().iter().map(|lens| lens["command"]["arguments"][1].clone()).collect();
        assert_eq!(flags, json!([[], ["--invariant=Safe"], ["--temporal=Live"]]));
    }
}

#[test]
fn a_plain_client_gets_only_what_every_client_knows() {
    let mut editor = Editor::with(json!({}));
    editor.save("Dial.tla", DIAL);
    editor.open("Clock.tla", CLOCK);
    assert_eq!(
        editor.ask("hover", "Clock.tla", 3, 35)["contents"],
        json!({ "kind": "plaintext", "value": "Hours\n\nOn the face." })
    );
    assert_eq!(editor.ask("documentSymbol", "Clock.tla", 0, 0)[1]["location"]["range"], range(2, 9, 13));
    assert_eq!(editor.ask_at("codeAction", "M.tla", &module("Count == 1\nA == Co‸nut")), Value::Null);
    editor.open("a.qnt", "module a {\n  val b = 1\n  val b = 2\n}");
    let found = &editor.problems("a.qnt")[0];
    assert!(
        found.get("relatedInformation").is_none() && found["message"].as_str().unwrap().contains("a.qnt:3: "),
        "{found}"
    );
}
