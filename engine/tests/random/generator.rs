//! Random well-formed models in both languages, with every kind of variable that is stored or cached in its own way.

use std::fmt;
use std::sync::Arc;

use primed_model::{Language, Model, Request};
use primed_text::Sources;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::grammar::{Drawing, Grammar};

/// The files of a model, of which the first is its spec, and what is asked of it.
pub struct Case {
    language: Language,
    files: Vec<(&'static str, String)>,
    request: Request,
}

/// What is checked, beside the steps themselves.
struct Checks {
    invariants: usize,
    step_properties: usize,
    liveness: bool,
    constraint: bool,
    deadlock: bool,
}

impl Checks {
    /// The name and body of each invariant, and of each property.
    fn draw(&self, drawing: &mut Drawing) -> [Vec<(String, String)>; 2] {
        let mut some = |name: &str, rule: &str, count: usize| {
            (0..count).map(|at| (format!("{name}{at}"), drawing.text(rule))).collect::<Vec<_>>()
        };
        let properties =
            [some("Prop", "property", self.step_properties), some("Alive", "liveness", self.liveness.into())];
        [some("Inv", "invariant", self.invariants), properties.concat()]
    }
}

impl Case {
    pub fn draw(seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let is_live = rng.random_bool(0.2);
        let mut count = |most| if !is_live && rng.random() { most } else { 0 };
        let (invariants, step_properties) = (count(6), count(3));
        let (constraint, deadlock) = (is_live || rng.random_bool(0.8), rng.random_bool(0.2));
        let checks = Checks { invariants, step_properties, liveness: is_live, constraint, deadlock };
        // Only a search that ends has a liveness verdict, so those models are smaller.
        let variables = rng.random_range(if is_live { 2..=3 } else { 2..=5 });
        // Fairness compares every variable with its next value, which is an error for one that changes its kind.
        let barred: &[&str] = if is_live { &["morph"] } else { &[] };
        let is_tla = rng.random_bool(0.75);
        let grammar = if is_tla { include_str!("grammars/tla.txt") } else { include_str!("grammars/quint.txt") };
        let drawing = Drawing::new(Grammar::read(grammar), rng, variables, barred);
        if is_tla { tla(drawing, &checks) } else { quint(drawing, &checks) }
    }

    /// Stops asking for an invariant or a property, here and in the model that was loaded from here.
    pub fn withdraw(&mut self, name: &str, model: &mut Model) {
        for (_, text) in &mut self.files {
            *text = text.replace(&format!("\nINVARIANT {name}"), "").replace(&format!("\nPROPERTY {name}"), "");
        }
        self.request.invariants.retain(|own| own != name);
        self.request.properties.retain(|own| own != name);
        model.invariants.retain(|own| own.name != name);
        model.properties.retain(|own| own.name != name);
    }

    pub fn load(&self) -> (Model, Arc<Sources>) {
        let mut sources = Sources::default();
        self.files.iter().for_each(|(name, text)| sources.overlay(name, text));
        let request = Request { spec: Some(self.files[0].0.into()), ..self.request.clone() };
        let loaded = match self.language {
            Language::Tla => primed_tla::load(&mut sources, &request),
            Language::Quint => primed_quint::load(&mut sources, &request),
        };
        let mut model =
            loaded.unwrap_or_else(|failure| panic!("the model is ill formed: {:?}", failure.diagnostics[0]));
        // Quint has no configuration to list a constraint in.
        model.constraints.append(&mut model.expressions);
        (model, Arc::new(sources))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.files.iter().try_for_each(|(name, text)| writeln!(out, ">>> {name}\n{text}"))?;
        let Request { invariants, properties, expressions, deadlock, .. } = &self.request;
        match self.language {
            Language::Tla => Ok(()),
            Language::Quint => writeln!(
                out,
                "invariants {invariants:?}, properties {properties:?}, constraints {expressions:?}, deadlock {deadlock:?}"
            ),
        }
    }
}

/// The name and body of each action. Every variable has one that changes it, and there are at least four.
fn actions(drawing: &mut Drawing) -> (Vec<String>, Vec<String>) {
    let count = drawing.variables.len().max(3) + drawing.rng.random_range(1..=2);
    let foci = drawing.variables.clone().into_iter().cycle().take(count).enumerate();
    foci.map(|(at, focus)| (format!("Act{at}"), drawing.action(focus))).unzip()
}

fn size_limit(drawing: &mut Drawing) -> String {
    let sizes = [drawing.each("size"), vec!["0".to_owned()]].concat();
    format!("{} <= {}", sizes.join(" + "), drawing.rng.random_range(2..=5))
}

fn tla(mut drawing: Drawing, checks: &Checks) -> Case {
    let variables = drawing.variables.join(", ");
    let mut lines = vec![
        "---- MODULE M ----".to_owned(),
        "EXTENDS Integers, Sequences, FiniteSets, TLC, Bags, FiniteSetsExt".to_owned(),
        "CONSTANTS P1, P2, P3, P4, D1, D2, Nil".to_owned(),
        format!("VARIABLES {variables}\nvars == <<{variables}>>"),
    ];
    lines.extend(drawing.definitions());
    lines.push(format!("Init == {}", drawing.each("init").join(" /\\ ")));
    let (names, bodies) = actions(&mut drawing);
    lines.extend(names.iter().zip(bodies).map(|(name, body)| format!("{name} == {body}")));
    let guard = if checks.deadlock && drawing.rng.random() { "Young /\\ " } else { "" };
    lines.push(format!("Next == {guard}({})", names.join(" \\/ ")));
    lines.push(format!("Typed == {}", [drawing.each("type"), vec!["TRUE".to_owned()]].concat().join(" /\\ ")));
    let fairness = if checks.liveness { format!(" /\\ {}", drawing.text("fairness")) } else { String::new() };
    lines.push(format!("Spec == Init /\\ [][Next]_vars{fairness}"));

    let mut config =
        "CONSTANTS P1 = p1 P2 = p2 P3 = p3 P4 = p4 D1 = d1 D2 = d2 Nil = Nil\nSPECIFICATION Spec".to_owned();
    config += if checks.deadlock { "" } else { "\nCHECK_DEADLOCK FALSE" };
    let entries = [
        ("CONSTRAINT", "Small", checks.constraint.then(|| size_limit(&mut drawing))),
        ("ACTION_CONSTRAINT", "Calm", drawing.rng.random_bool(0.15).then(|| drawing.text("calm"))),
        ("SYMMETRY", "Alike", drawing.rng.random_bool(0.55).then(|| drawing.text("symmetry"))),
        // A cycle of views need not be a behaviour, so liveness has no one right verdict under a view.
        ("VIEW", "Shown", (!checks.liveness && drawing.rng.random_bool(0.35)).then(|| drawing.text("view"))),
    ];
    for (keyword, name, body) in entries {
        if let Some(body) = body {
            lines.push(format!("{name} == {body}"));
            config += &format!("\n{keyword} {name}");
        }
    }
    for (keyword, formulas) in ["INVARIANT", "PROPERTY"].into_iter().zip(checks.draw(&mut drawing)) {
        for (name, body) in formulas {
            lines.push(format!("{name} == {body}"));
            config += &format!("\n{keyword} {name}");
        }
    }
    let spec = lines.join("\n") + "\n====";
    let files = vec![("M.tla", spec), ("M.cfg", config), ("Dial.tla", include_str!("grammars/Dial.tla").to_owned())];
    Case { language: Language::Tla, files, request: Request { config: Some("M.cfg".into()), ..Request::default() } }
}

fn quint(mut drawing: Drawing, checks: &Checks) -> Case {
    let mut lines = [drawing.definitions(), drawing.each("declare")].concat();
    lines.push(format!("val vars = (0, {})", drawing.each("value").join(", ")));
    lines.push(format!("action init = all {{ {} }}", drawing.each("init").join(", ")));
    let (names, bodies) = actions(&mut drawing);
    lines.extend(names.iter().zip(bodies).map(|(name, body)| format!("action {name} = {body}")));
    lines.push(format!("action step = any {{ {} }}", names.join(", ")));

    let mut request = Request { main: Some("m".to_owned()), deadlock: Some(checks.deadlock), ..Request::default() };
    if checks.constraint {
        lines.push(format!("val small = {}", size_limit(&mut drawing)));
        request.expressions.push("small".to_owned());
    }
    let lists = [("val", &mut request.invariants), ("temporal", &mut request.properties)];
    for ((mode, list), formulas) in lists.into_iter().zip(checks.draw(&mut drawing)) {
        for (name, body) in formulas {
            lines.push(format!("{mode} {name} = {body}"));
            list.push(name);
        }
    }
    let spec = format!("{}\nmodule m {{\n  {}\n}}", include_str!("grammars/dial.qnt"), lines.join("\n  "));
    Case { language: Language::Quint, files: vec![("m.qnt", spec)], request }
}
