//! The two checksums after `BEGIN TRANSLATION`, which TLC computes again to tell whether a file was edited.
//!
//! That of the algorithm is a CRC-32 of the standard translator's syntax tree, printed after it has been translated.
//! By then its nested blocks have had their jumps spelled out and its assignments have been sorted, so this prints
//! the same text, to the space.

use primed_tla_parser::with_stack;

use crate::ast::{
    Algorithm, Assignment, Binding, Call, Label, Main, Modifier, Process, Routine, Sequel, Stmt, StmtKind, Strength,
    Variable, split_at_labels,
};
use crate::expr::Expr;
use crate::fairness;
use crate::lexer::Kind;
use crate::options::{Options, Version};
use crate::steps::{Control, Cutter, entry, is_always_true, quoted};

pub fn of_translation(text: &str) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    text.split(['\n', '\r']).for_each(|line| hasher.update(line.as_bytes()));
    hasher.finalize()
}

/// Whether the columns of `/\` and `\/` count, as they do since 2024.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bullets {
    Placed,
    Unplaced,
}

/// For a `--fair algorithm` it is that of the word `fair` alone, and so tells nothing.
pub fn of_algorithm(algorithm: &Algorithm, control: Control, options: &Options, bullets: Bullets) -> u32 {
    if algorithm.is_fair {
        return crc32fast::hash(b"fair");
    }
    let Some(routine) = algorithm.routines().next() else { return 0 };
    let (hasher, cutter) = (crc32fast::Hasher::new(), Cutter { algorithm, routine, control });
    let mut printer = Printer { hasher, indent: 0, cutter, options, bullets, is_reached: true };
    printer.algorithm(algorithm);
    printer.hasher.finalize()
}

struct Printer<'a> {
    hasher: crc32fast::Hasher,
    indent: usize,
    cutter: Cutter<'a>,
    options: &'a Options,
    bullets: Bullets,
    /// What follows `while (TRUE)` in its step is never written, so its assignments stay unsorted.
    is_reached: bool,
}

impl<'a> Printer<'a> {
    /// Each line break in `text` is followed by the present indentation.
    fn put(&mut self, text: &str) {
        for line in text.split_inclusive('\n') {
            self.hasher.update(line.as_bytes());
            if line.ends_with('\n') {
                self.hasher.update(" ".repeat(self.indent).as_bytes());
            }
        }
    }

    /// Prints `opening`, and indents what follows by its length.
    fn hang(&mut self, opening: &str, inside: impl FnOnce(&mut Self)) {
        self.put(opening);
        self.indent += opening.len();
        with_stack(|| inside(self));
        self.indent -= opening.len();
    }

    fn joined<T>(&mut self, items: impl IntoIterator<Item = T>, mut item: impl FnMut(&mut Self, T)) {
        for (at, each) in items.into_iter().enumerate() {
            self.put(if at > 0 { ", \n" } else { "" });
            item(self, each);
        }
    }

    /// A field whose value is a sequence, and the text after it.
    fn field<T>(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = T>,
        item: impl FnMut(&mut Self, T),
        after: &str,
    ) {
        self.hang(name, |this| this.hang("<<", |this| this.joined(items, item)));
        self.put(">>");
        self.put(after);
    }

    fn expr(&mut self, before: &str, expr: &Expr, after: &str) {
        self.put(before);
        let mut text = String::from("<< ");
        let mut line = 0;
        for (at, token) in expr.tokens.iter().enumerate() {
            text.extend((line..token.at.line).map(|_| '\n'));
            line = token.at.line;
            text += if at > 0 { ", " } else { "" };
            if token.kind == Kind::String {
                text += &format!(r#""\"", {}, "\"""#, token.text);
                continue;
            }
            let is_placed = self.bullets == Bullets::Placed && (token.is("/\\") || token.is("\\/"));
            let place = if is_placed { format!("(col{}) ", token.at.column) } else { String::new() };
            let is_escaped = token.text.starts_with('\\') || token.is("/\\");
            text += &quoted(&(place + &token.text.replacen('\\', "\\\\", usize::from(is_escaped))));
        }
        self.hasher.update(text.as_bytes());
        self.put(" >>");
        self.put(after);
    }

    fn algorithm(&mut self, algorithm: &'a Algorithm) {
        let (kind, gap) = if algorithm.processes().is_empty() { ("uni", " ") } else { ("multi", "") };
        self.put(&format!("[type    {gap}|-> \"{kind}process\", \n name  |-> \"{}\", \n", algorithm.name.text));
        self.field(&format!(" decls {gap}|-> "), &algorithm.variables, Self::variable, ",\n");
        self.expr(&format!(" defs  {gap}|-> "), &algorithm.definitions, ",\n");
        self.field(&format!(" prcds {gap}|-> "), &algorithm.procedures, Self::procedure, ",\n");
        match &algorithm.main {
            Main::Body(main) => self.body(" body  |-> ", main),
            Main::Processes(processes) => self.field(" procs |-> ", processes, Self::process, "]"),
        }
    }

    fn variable(&mut self, Variable { name, binding, value, .. }: &Variable) {
        self.expr(&format!("[var |-> \"{}\", eqOrIn |-> {}, val |-> ", name.text, relation(*binding)), value, "]");
    }

    fn procedure(&mut self, procedure: &'a Routine) {
        let algorithm = self.cutter.algorithm;
        self.put(&format!("[name   |-> \"{}\", \n", procedure.name.text));
        if self.options.version >= Version::V1_5 {
            match &algorithm.main {
                Main::Processes(_) => self.marks(&[procedure], names(fairness::callees(algorithm, procedure))),
                // The marks and calls of the body are recorded with those of the last procedure.
                Main::Body(main) => {
                    let is_last = algorithm.procedures.last().is_some_and(|last| std::ptr::eq(last, procedure));
                    let routines = &[procedure, main][..1 + usize::from(is_last)];
                    let more = main.calls.iter().filter(|name| is_last && !procedure.calls.contains(name));
                    self.marks(routines, procedure.calls.iter().chain(more).map(String::as_str).collect());
                }
            }
        }
        self.field(" params |-> ", &procedure.params, Self::variable, ",\n");
        self.field(" decls  |-> ", &procedure.variables, Self::variable, ",\n");
        self.body(" body   |-> ", procedure);
    }

    fn process(&mut self, process @ Process { routine, binding, id, .. }: &'a Process) {
        self.put(&format!("[name   |-> \"{}\",", routine.name.text));
        if self.options.version >= Version::V1_5 {
            let strength = match fairness::of(process, self.options) {
                None => "unfair",
                Some(Strength::Weak) => "wf",
                Some(Strength::Strong) => "sf",
            };
            self.put(&format!("\n fairness |-> \"{strength}\", "));
            self.marks(&[routine], names(fairness::procedures_reached(self.cutter.algorithm, routine)));
        } else {
            self.put(" \n");
        }
        self.expr(&format!(" eqOrIn |-> {},\n id     |-> ", relation(*binding)), id, ",\n");
        self.field(" decls  |-> ", &routine.variables, Self::variable, ",\n");
        self.body(" body   |-> ", routine);
    }

    fn marks(&mut self, routines: &[&'a Routine], calls: Vec<&str>) {
        // All are renamed as if they were the first routine's.
        let renamed = |label: &'a Label| {
            let own = routines[0].labels().find(|own| own.written == label.written);
            own.map_or(&*label.written, |own| &own.name.text)
        };
        let labels = || routines.iter().flat_map(|routine| routine.labels());
        let marked = |modifier| labels().filter(|label| label.modifier == Some(modifier)).map(renamed).collect();
        let [minus, plus, calls] = [marked(Modifier::Unfair), marked(Modifier::Strong), calls]
            .map(|names| names.into_iter().map(quoted).collect::<Vec<_>>().join(", "));
        self.put(&format!("minusLabels |-> <<{minus}>>, plusLabels |-><<{plus}>>, proceduresCalled |-><<{calls}>>,\n"));
    }

    fn body(&mut self, name: &str, routine: &'a Routine) {
        self.cutter.routine = routine;
        self.groups(name, &split_at_labels(&routine.body).1, self.cutter.exit(), "]");
    }

    fn groups(&mut self, name: &str, groups: &[&[Stmt]], next: &str, after: &str) {
        let group = |this: &mut Self, at: usize| {
            this.put(&format!("[label |-> \"{}\",\n", entry(&groups[at..], "")));
            this.step(" stmts |-> ", groups[at], entry(&groups[at + 1..], next), "]");
        };
        self.field(name, 0..groups.len(), group, after);
    }

    /// Statements that end a step, and are not nested in an `if`, `either` or `with`.
    fn step(&mut self, name: &str, list: &[Stmt], next: &str, after: &str) {
        let was_reached = self.is_reached;
        let statement = |this: &mut Self, (at, stmt): (usize, &Stmt)| match &stmt.kind {
            StmtKind::While(condition, body) => {
                let ((start, groups), label) = (split_at_labels(body), stmt.label_text());
                this.expr("[type    |-> \"while\", \n test    |-> ", condition, ",\n");
                this.groups(" labDo   |-> ", &groups, label, ",\n");
                this.step(" unlabDo |-> ", start, entry(&groups, label), "]");
                this.is_reached &= !is_always_true(condition);
            }
            _ if stmt.has_label_inside() => this.branching(stmt, next),
            kind if at + 1 == list.len() && !kind.blocks().is_empty() => {
                this.cutter.spelled_out(stmt, next).iter().for_each(|stmt| this.statement(stmt));
            }
            _ => this.statement(stmt),
        };
        self.field(name, list.iter().enumerate(), statement, after);
        self.is_reached = was_reached;
    }

    fn branching(&mut self, stmt: &Stmt, next: &str) {
        let branch = |this: &mut Self, block: &[Stmt], names: [&str; 2], after: &str| {
            let (start, groups) = split_at_labels(block);
            let close = || this.cutter.closed(start, entry(&groups, next), stmt, &mut Vec::new());
            let start = if start.is_empty() { Vec::new() } else { close() };
            this.field(names[0], &start, Self::statement, ",\n");
            this.groups(names[1], &groups, next, after);
        };
        if let StmtKind::If(condition, [then, otherwise]) = &stmt.kind {
            self.expr("[type      |-> \"labelIf\",\n test      |-> ", condition, ",\n");
            branch(self, then, [" unlabThen |-> ", " labThen   |-> "], ",\n");
            branch(self, otherwise, [" unlabElse |-> ", " labElse   |-> "], "]\n");
        } else {
            self.put("[type    |-> \"labelEither\",\n");
            let clause =
                |this: &mut Self, block: &Vec<Stmt>| branch(this, block, ["[unlabOr |-> ", " labOr   |-> "], "]\n");
            self.field(" clauses |-> ", stmt.kind.blocks(), clause, "]\n");
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        let routine = &self.cutter.routine.name.text;
        match &stmt.kind {
            StmtKind::Assign(parts) => {
                let mut parts: Vec<&Assignment> = parts.iter().collect();
                if self.is_reached {
                    parts.sort_by_key(|part| &part.variable.text);
                }
                let part = |this: &mut Self, Assignment { variable, path, value, .. }: &Assignment| {
                    this.expr(&format!("[lhs |-> [var |-> \"{}\", sub |-> ", variable.text), path, "],\n");
                    this.expr(" rhs |-> ", value, "]");
                };
                self.put("[type |-> \"assignment\",\n");
                self.field(" ass  |-> ", parts, part, "]");
            }
            StmtKind::If(condition, [then, otherwise]) => {
                self.expr("[type    |-> \"if\", \n test    |-> ", condition, ",\n");
                self.field(" then |-> ", then, Self::statement, ",\n");
                self.field(" else |-> ", otherwise, Self::statement, "]");
            }
            StmtKind::Either(branches) => {
                self.put("[type |-> \"either\", \n");
                let branch = |this: &mut Self, block: &Vec<Stmt>| this.field("", block, Self::statement, "");
                self.hang(" ors  |-> << ", |this| this.joined(branches, branch));
                self.put(" >>]");
            }
            StmtKind::With(name, binding, value, body) => {
                self.put(&format!("[type   |-> \"with\", \n var    |-> \"{}\",\n", name.text));
                self.expr(&format!(" eqOrIn |-> {},\n exp    |-> ", relation(*binding)), value, ",\n");
                self.field(" do     |-> ", body, Self::statement, "]");
            }
            StmtKind::Await(expr) => self.expr("[type |-> \"when\", \n exp |-> ", expr, "]"),
            StmtKind::Print(expr) => self.expr("[type |-> \"print\", \n exp |-> ", expr, "]"),
            StmtKind::Assert(expr) => self.expr("[type |-> \"assert\", \n exp |-> ", expr, "]"),
            StmtKind::Goto(target) => self.put(&format!("[type |-> \"goto\",  to |-> \"{}\"]", target.text)),
            StmtKind::Return => self.put(&format!("[type |-> \"return\", from |-> \"{routine}\"]")),
            StmtKind::Call(Call { procedure, args, then }) => {
                let (kind, first, name) = match then {
                    Sequel::Next => ("call", "returnTo |-> \"\"".to_owned(), " args     |-> "),
                    Sequel::Goto(target) => {
                        let label = self.cutter.routine.labels().find(|label| label.name.text == target.text);
                        let written = label.map_or(&target.text, |label| &label.written);
                        ("callGoto", format!("after    |-> \"{written}\""), "args     |-> ")
                    }
                    Sequel::Return => ("callReturn", format!("from     |-> \"{routine}\""), "args     |-> "),
                };
                self.put(&format!("[type     |-> \"{kind}\",\n {first},\n to       |-> \"{}\",\n", procedure.text));
                self.field(name, args, |this, arg| this.expr("", arg, ""), "]");
                if !matches!(then, Sequel::Next) {
                    self.put(&format!("\n{:1$}", "", name.len()));
                }
            }
            StmtKind::Skip | StmtKind::While(..) | StmtKind::Macro(..) => self.put("[type |-> \"skip\"]"),
        }
    }
}

fn relation(binding: Binding) -> &'static str {
    if binding == Binding::In { r#""\\in""# } else { r#""=""# }
}

fn names(routines: Vec<&Routine>) -> Vec<&str> {
    routines.into_iter().map(|routine| &*routine.name.text).collect()
}
