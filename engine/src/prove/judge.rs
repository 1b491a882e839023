//! The one step that makes a proof: the solver says `unsat` to every obligation.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use primed_circuit::{Process, Unknown};
use primed_logic::{Claim, Obligation, System, Theory, obligations};

/// With quantifiers, a solver that is lost with one setting is often quick with another.
const Z3_SETTINGS: [&str; 3] = [
    "(set-option :smt.mbqi true)(set-option :smt.ematching true)",
    "(set-option :smt.mbqi true)(set-option :smt.ematching false)",
    "(set-option :smt.mbqi false)(set-option :smt.ematching true)",
];
const CVC5_SETTINGS: [&str; 3] =
    ["(set-option :full-saturate-quant true)", "(set-option :finite-model-find true)", "(set-option :mbqi true)"];

/// Rounds of attempts at one obligation: how long each may take, and in how many ways it is made.
pub type Effort = &'static [(Duration, usize)];

/// Each obligation's name, with the script that the solver found unsatisfiable. Only this module makes one.
pub struct Certificate(Vec<(String, String)>);

impl Certificate {
    pub fn into_scripts(self) -> Vec<(String, String)> {
        self.0
    }
}

/// An obligation that the solver did not accept.
pub struct Objection {
    pub obligation: Obligation,
    pub reason: Doubt,
}

pub enum Doubt {
    Satisfiable,
    /// A sentence about what the solver did.
    Open(String),
}

pub struct Judge {
    program: PathBuf,
    memory: usize,
    interrupt: Arc<AtomicBool>,
    /// It has answered every question so far in turn.
    process: Option<Process>,
    /// The theory and the setting that last did well.
    favourite: (Theory, usize),
    pub name: String,
}

impl Judge {
    /// The first of the programs that can be started.
    pub fn new(programs: &[&Path], memory: usize, interrupt: &Arc<AtomicBool>) -> Option<Self> {
        programs.iter().find_map(|program| {
            let (process, interrupt) = (Process::start(program, memory, interrupt.clone()).ok()?, interrupt.clone());
            let (program, name, favourite) = (program.to_path_buf(), process.name.clone(), (Theory::Majorities, 0));
            Some(Self { program, memory, interrupt, process: Some(process), favourite, name })
        })
    }

    /// `progress` is told how many are done, of how many.
    pub fn judge(
        &mut self,
        system: &System,
        claims: &[Claim],
        effort: Effort,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Certificate, Objection> {
        let all = obligations(system, claims);
        let each = all.iter().enumerate().map(|(done, obligation)| {
            progress(done, all.len());
            match self.accept(system, obligation, effort) {
                Ok(script) => Ok((obligation.name.clone(), script)),
                Err(reason) => Err(Objection { obligation: obligation.clone(), reason }),
            }
        });
        each.collect::<Result<_, _>>().map(Certificate)
    }

    /// A script for the obligation that is unsatisfiable.
    pub fn accept(&mut self, system: &System, obligation: &Obligation, effort: Effort) -> Result<String, Doubt> {
        let mut ways: Vec<_> = (0..Z3_SETTINGS.len()).flat_map(|at| Theory::ALL.map(|theory| (theory, at))).collect();
        ways.sort_by_key(|way| *way != self.favourite);
        let mut reason = Doubt::Open("the obligation is too long to write".into());
        // What was tried without running out of time would go the same way again.
        let mut settled: Vec<(String, Option<usize>)> = Vec::new();
        for (patience, most) in effort {
            let mut tried = settled.clone();
            for (theory, setting) in ways.iter().take(*most) {
                let Some(script) = obligation.script(system, *theory) else { continue };
                if tried.iter().any(|(known, own)| *known == script && own.is_none_or(|own| own == *setting)) {
                    continue;
                }
                let answer = self.ask(&script, *setting, *patience);
                let scope = Some(*setting).filter(|_| answer.as_deref() != Ok("sat"));
                settled.extend(answer.is_ok().then(|| (script.clone(), scope)));
                reason = match answer {
                    Ok(answer) if answer == "unsat" => {
                        self.favourite = (*theory, *setting);
                        return Ok(script);
                    }
                    Ok(answer) if answer == "sat" => Doubt::Satisfiable,
                    Ok(answer) => Doubt::Open(format!("{} answered `{answer}`", self.name)),
                    Err(Unknown::Failed(what)) => Doubt::Open(what),
                    Err(_) => return Err(Doubt::Open("it was interrupted".into())),
                };
                tried.push((script, scope));
            }
        }
        Err(reason)
    }

    fn ask(&mut self, script: &str, setting: usize, patience: Duration) -> Result<String, Unknown> {
        let process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.program, self.memory, self.interrupt.clone())
                .map_err(|error| Unknown::Failed(format!("{} could not be started: {}", self.name, error.kind())))?,
        };
        let is_cvc5 = Process::is_cvc5(&self.program);
        process.send(format!("(reset)\n{}\n{script}", if is_cvc5 { CVC5_SETTINGS } else { Z3_SETTINGS }[setting]));
        let answer = process.reply(Some(patience))?;
        if !["unsat", "sat", "unknown"].contains(&&*answer) {
            return Err(process.failure(&format!("answered {:?}", answer.chars().take(200).collect::<String>())));
        }
        self.process = Some(process);
        Ok(answer)
    }
}
