//! Questions about a circuit, in SMT-LIB.

use std::fmt::Write as _;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use num_bigint::BigInt;
use num_traits::Signed;

use crate::circuit::Gate;
use crate::solution::Inputs;
use crate::{Bit, Circuit, Num, Process, Unknown};

pub struct Smt {
    pub process: Process,
    seen: Vec<bool>,
    inputs: Vec<usize>,
    /// After a reply that makes no sense, a later one might belong to an earlier question.
    broken: Option<Unknown>,
}

fn numeral(number: &BigInt) -> String {
    if number.is_negative() { format!("(- {})", number.magnitude()) } else { number.to_string() }
}

fn literal(bit: &Bit) -> String {
    if bit.is_negated() { format!("(not g{})", bit.gate()) } else { format!("g{}", bit.gate()) }
}

fn literals(bits: &[Bit]) -> String {
    bits.iter().map(literal).collect::<Vec<_>>().join(" ")
}

impl Smt {
    pub fn start(program: &Path, memory: usize, interrupt: Arc<AtomicBool>) -> io::Result<Self> {
        let process = Process::start(program, memory, interrupt)?;
        process.send("(set-option :produce-models true)\n(set-logic ALL)\n".into());
        Ok(Self { process, seen: Vec::new(), inputs: Vec::new(), broken: None })
    }

    /// Whether the assumptions can hold. The facts hold from now on.
    pub fn solve(&mut self, circuit: &Circuit, facts: &[Bit], assumptions: &[Bit]) -> Result<bool, Unknown> {
        self.broken.clone().map_or(Ok(()), Err)?;
        let mut text = self.define(circuit, &[facts, assumptions].concat());
        text.extend(facts.iter().map(|fact| format!("(assert {})\n", literal(fact))));
        self.process.send(match assumptions {
            [] => text + "(check-sat)\n",
            _ => format!("{text}(check-sat-assuming ({}))\n", literals(assumptions)),
        });
        let failure = match self.process.reply(None).as_deref() {
            Ok("sat") => return Ok(true),
            Ok("unsat") => return Ok(false),
            Ok("unknown") => return Err(self.process.failure("answered `unknown`")),
            Ok(other) => self.process.failure(&format!("answered {:?}", other.chars().take(200).collect::<String>())),
            Err(unknown) => unknown.clone(),
        };
        Err(self.broken.insert(failure).clone())
    }

    fn define(&mut self, circuit: &Circuit, roots: &[Bit]) -> String {
        let (cone, mut text) = (circuit.cone(roots, &mut self.seen), String::new());
        let gates = circuit.gates();
        let term = |number: &Num| match gates.get_index(number.gate()) {
            Some((Gate::Constant(number), _)) => numeral(number),
            _ => format!("g{}", number.gate()),
        };
        for (at, (gate, facts)) in cone.into_iter().filter_map(|at| Some((at, gates.get_index(at)?))) {
            let binary = |op: &str, a, b| format!("({op} {} {})", term(a), term(b));
            let sort = if facts.bounds.is_some() { "Int" } else { "Bool" };
            let meaning = match gate {
                Gate::Constant(_) => continue,
                Gate::Flag(_) | Gate::Input(_) => {
                    self.inputs.push(at);
                    _ = writeln!(text, "(declare-const g{at} {sort})");
                    let ends = facts.bounds.iter().flat_map(|bounds| [(">=", &bounds.low), ("<=", &bounds.high)]);
                    for (op, end) in ends.filter_map(|(op, end)| Some((op, numeral(end.as_ref()?)))) {
                        _ = writeln!(text, "(assert ({op} g{at} {end}))");
                    }
                    continue;
                }
                Gate::False => "false".to_owned(),
                Gate::And(bits) => format!("(and {})", literals(bits)),
                Gate::AtMost(a, b) => binary("<=", a, b),
                Gate::Equal(a, b) => binary("=", a, b),
                Gate::Sum(a, b) => binary("+", a, b),
                Gate::Product(a, b) => binary("*", a, b),
                Gate::Quotient(a, b) => binary("div", a, b),
                Gate::Remainder(a, b) => binary("mod", a, b),
                Gate::Select(bit, a, b) => binary(&format!("ite {}", literal(bit)), a, b),
            };
            _ = writeln!(text, "(declare-const g{at} {sort})(assert (= g{at} {meaning}))");
        }
        text
    }

    /// After an answer of yes.
    pub fn inputs(&self) -> Result<Inputs, Unknown> {
        if self.inputs.is_empty() {
            return Ok(Inputs::default());
        }
        let names: Vec<String> = self.inputs.iter().map(|at| format!("g{at}")).collect();
        self.process.send(format!("(get-value ({}))\n", names.join(" ")));
        let reply = self.process.reply(None)?;
        let mut words = reply.split([' ', '\t', '(', ')']).filter(|word| !word.is_empty());
        let mut read = |name: &String| match (words.next()? == name).then(|| words.next())?? {
            "true" => Some(1.into()),
            "false" => Some(0.into()),
            "-" => words.next()?.parse().ok().map(|number: BigInt| -number),
            digits => digits.parse().ok(),
        };
        let values = self.inputs.iter().zip(&names).map(|(at, name)| Some((*at, read(name)?)));
        values.collect::<Option<_>>().ok_or_else(|| self.process.failure("gave values that cannot be read"))
    }
}
