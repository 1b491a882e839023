//! An obligation in SMT-LIB. The script is unsatisfiable only if the obligation holds.
//!
//! Sets and choices become uninterpreted functions, with axioms that the real ones satisfy.

use std::collections::BTreeSet;
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use num_traits::Signed;

use crate::expr::BOUND;
use crate::{Binding, Expr, Head, Obligation, Op, Sort, Symbol, System, Theory, Var};

/// A quantifier over so few known values is written out, which leaves the solver nothing to guess.
const MOST_EXPANDED: usize = 64;
/// The most members that a size is the sum of.
const MOST_SUMMED: usize = 512;
/// The most terms that are written. Past that there is no script.
const LONGEST: usize = 2_000_000;

pub(crate) struct Script<'a> {
    pub system: &'a System,
    sorts: IndexSet<Sort>,
    pub symbols: BTreeSet<Symbol>,
    /// Each set or choice with its parameters.
    lifted: IndexMap<Expr, Vec<Var>>,
    /// The sorts of the sets whose size is asked for.
    pub measured: IndexSet<Sort>,
    /// Above the variables in scope.
    unused: u32,
    written: usize,
}

/// The spec's names come in as letters and digits alone.
fn tame(name: &str) -> String {
    name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(60).collect()
}

pub(crate) fn call(name: &str, args: &[String]) -> String {
    if args.is_empty() { name.to_owned() } else { format!("({name} {})", args.join(" ")) }
}

impl Obligation {
    /// `None` if it is too long to write.
    pub fn script(&self, system: &System, theory: Theory) -> Option<String> {
        let (sorts, symbols, lifted, measured) = Default::default();
        let mut script = Script { system, sorts, symbols, lifted, measured, unused: 0, written: 0 };
        let denial = self.goal.not();
        let formulas = system.axioms.iter().chain(&self.premises).chain([&denial]);
        let mut facts: Vec<String> = formulas.map(|formula| script.term(formula)).collect();
        facts.extend(script.facts_of_sets(theory));
        let mut defined = 0;
        while let Some((lifted, params)) = script.lifted.get_index(defined).map(|(a, b)| (a.clone(), b.clone())) {
            facts.push(script.definition(defined, &lifted, &params));
            defined += 1;
        }
        let mut text = format!("; {}\n(set-logic ALL)\n", self.name.split(' ').map(tame).join(" "));
        text += &script.declarations();
        text.extend(facts.iter().map(|fact| format!("(assert {fact})\n")));
        (script.written <= LONGEST).then(|| text + "(check-sat)\n")
    }
}

impl Script<'_> {
    pub fn sort(&mut self, sort: &Sort) -> String {
        sort.parts().iter().for_each(|part| drop(self.sort(part)));
        let at = self.sorts.insert_full(sort.clone()).0;
        match sort {
            Sort::Bool => "Bool".into(),
            Sort::Int => "Int".into(),
            Sort::Finite { id, .. } => format!("Finite{id}"),
            Sort::Open(id) => format!("Open{id}"),
            Sort::Set(_) => format!("Subset{at}"),
        }
    }

    fn symbol(&self, symbol: Symbol) -> String {
        format!("s{}_{}", symbol.0, tame(&self.system.symbols[symbol.0].name))
    }

    pub fn binders(&mut self, vars: &[Var]) -> String {
        vars.iter().map(|var| format!("(x{} {})", var.id, self.sort(&var.sort))).join(" ")
    }

    pub fn terms(&mut self, exprs: &[Expr]) -> Vec<String> {
        exprs.iter().map(|expr| self.term(expr)).collect()
    }

    pub fn term(&mut self, expr: &Expr) -> String {
        self.written += 1;
        match &expr.head {
            _ if self.written > LONGEST => String::new(),
            Head::Bool(truth) => truth.to_string(),
            Head::Int(number) if number.is_negative() => format!("(- {})", number.magnitude()),
            Head::Int(number) => number.to_string(),
            Head::Element(at) => format!("{}_{at}", self.sort(&expr.sort)),
            Head::Var(id) => format!("x{id}"),
            Head::Apply(symbol) => {
                self.symbols.insert(*symbol);
                call(&self.symbol(*symbol), &self.terms(&expr.args))
            }
            Head::Op(op) => self.operation(*op, &expr.args),
            Head::Bind(Binding::Exists, _) => self.quantified(expr, false),
            Head::Bind(..) => self.lift(expr),
        }
    }

    fn operation(&mut self, op: Op, args: &[Expr]) -> String {
        let name = match op {
            Op::Not if args[0].is(Op::And) => {
                return call("or", &self.terms(&args[0].args.iter().map(Expr::not).collect_vec()));
            }
            Op::Not if matches!(args[0].head, Head::Bind(Binding::Exists, _)) => {
                return self.quantified(&args[0], true);
            }
            Op::Equal if let Sort::Set(parts) = &args[0].sort => {
                let vars = Var::numbered(parts, args[0].unused().max(args[1].unused()));
                let tuple = Var::exprs(&vars);
                return self.term(&Expr::forall(&vars, &args[0].has(&tuple).equals(&args[1].has(&tuple))));
            }
            Op::Size if let Some(tuples) = Sort::tuples(args[0].sort.parts(), MOST_SUMMED) => {
                let ones = tuples.iter().map(|tuple| Expr::count_of(&[], &args[0].has(tuple)));
                return call("+", &self.terms(&ones.chain([Expr::int(0)]).collect_vec()));
            }
            Op::Size => {
                self.measured.insert(args[0].sort.clone());
                &format!("size{}", self.sort(&args[0].sort))
            }
            Op::Member => &format!("in{}", self.sort(&args[0].sort)),
            Op::Not => "not",
            Op::And => "and",
            Op::Ite => "ite",
            Op::Equal => "=",
            Op::AtMost => "<=",
            Op::Add => "+",
            Op::Multiply => "*",
            Op::Divide => "div",
            Op::Modulo => "mod",
        };
        call(name, &self.terms(args))
    }

    fn quantified(&mut self, exists: &Expr, is_denied: bool) -> String {
        let (mut vars, body) = exists.open(self.unused);
        let listed = vars.iter().enumerate().find_map(|(at, var)| Some((at, var.sort.values(MOST_EXPANDED)?)));
        if let Some((at, values)) = listed {
            let var = [vars.remove(at)];
            let cases = Expr::any(values.into_iter().map(|value| Expr::exists(&vars, &body.with(&var, &[value]))));
            return self.term(&if is_denied { cases.not() } else { cases });
        }
        let outer = std::mem::replace(&mut self.unused, body.unused());
        let (word, body) = if is_denied { ("forall", body.not()) } else { ("exists", body) };
        let text = format!("({word} ({}) {})", self.binders(&vars), self.term(&body));
        self.unused = outer;
        text
    }

    /// A call of the function that stands for a set or a choice. What does not depend on its bound variables is an
    /// argument, so that the instances of one set are calls of one function.
    fn lift(&mut self, expr: &Expr) -> String {
        let mut args = IndexSet::new();
        let general = expr.replaced(&mut |part| {
            let is_outer = part.height == 0 && part.free.iter().all(|var| var.id < BOUND);
            let is_argument = is_outer && !part.is_literal() && (part.sort != Sort::Bool || part.as_var().is_some());
            is_argument.then(|| Var { id: args.insert_full(part.clone()).0 as u32, sort: part.sort.clone() }.expr())
        });
        let args: Vec<Expr> = args.into_iter().collect();
        let at = self.name_of(general);
        call(&format!("f{at}"), &self.terms(&args))
    }

    fn name_of(&mut self, general: Expr) -> usize {
        let params = general.free.clone();
        self.lifted.insert_full(general, params).0
    }

    fn definition(&mut self, at: usize, lifted: &Expr, params: &[Var]) -> String {
        let ((vars, body), names) = (lifted.open(0), self.terms(&Var::exprs(params)));
        let (own, all) = (call(&format!("f{at}"), &names), [params, &vars].concat());
        self.unused = all.last().map_or(0, |var| var.id + 1);
        let (binders, meaning) = (self.binders(&all), self.term(&body));
        let Head::Bind(Binding::Choice { order, .. }, bound) = &lifted.head else {
            let member =
                call(&format!("in{}", self.sort(&lifted.sort)), &[vec![own], self.terms(&Var::exprs(&vars))].concat());
            return format!("(forall ({binders}) (= {member} {meaning}))");
        };
        let part = |(part, var): (usize, &Var)| {
            let head = Head::Bind(Binding::Choice { order: *order, part }, bound.clone());
            let at = self.name_of(Expr::node(head, lifted.args.clone(), var.sort.clone()));
            format!("(x{} {})", var.id, call(&format!("f{at}"), &names))
        };
        let chosen = vars.iter().enumerate().map(part).join(" ");
        format!("(forall ({binders}) (=> {meaning} (let ({chosen}) {meaning})))")
    }

    fn declarations(&mut self) -> String {
        let symbols = self.symbols.iter().map(|symbol| {
            let declared = &self.system.symbols[symbol.0];
            (self.symbol(*symbol), declared.params.clone(), declared.sort.clone())
        });
        let lifted = self.lifted.iter().enumerate();
        let lifted = lifted.map(|(at, (expr, params))| (format!("f{at}"), Var::sorts(params), expr.sort.clone()));
        let (mut functions, mut text) = (String::new(), String::new());
        for (name, params, sort) in symbols.chain(lifted).collect_vec() {
            let params = params.iter().map(|param| self.sort(param)).join(" ");
            _ = writeln!(functions, "(declare-fun {name} ({params}) {})", self.sort(&sort));
        }
        for sort in self.sorts.clone() {
            let name = self.sort(&sort);
            match &sort {
                Sort::Bool | Sort::Int => {}
                Sort::Finite { size, .. } => {
                    let elements = (0..*size).map(|at| format!("({name}_{at})")).join(" ");
                    _ = writeln!(text, "(declare-datatypes (({name} 0)) (({elements})))");
                }
                Sort::Open(_) => _ = writeln!(text, "(declare-sort {name} 0)"),
                Sort::Set(parts) => {
                    let parts = parts.iter().map(|part| self.sort(part)).join(" ");
                    _ = writeln!(text, "(declare-sort {name} 0)\n(declare-fun in{name} ({name} {parts}) Bool)");
                    if self.measured.contains(&sort) {
                        _ = writeln!(text, "(declare-fun size{name} ({name}) Int)");
                    }
                }
            }
        }
        text + &functions
    }
}
