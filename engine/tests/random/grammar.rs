//! Draws text from a grammar. `grammars/README.md` describes the notation.

use std::collections::BTreeSet;

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

/// Each alternative under the name of its rule, in the order of the file.
pub struct Grammar(Vec<(&'static str, &'static str)>);

impl Grammar {
    pub fn read(text: &'static str) -> Self {
        let (mut alternatives, mut rule) = (Vec::new(), "");
        for mut line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if !line.starts_with(' ') {
                (rule, line) = line.split_once(':').expect("a rule has a name");
            }
            alternatives.extend(line.split(";;").map(|text| (rule, text.trim())));
        }
        Self(alternatives)
    }

    /// What follows a prefix in the names of the rules that have it.
    fn named(&self, prefix: &str) -> Vec<&'static str> {
        let mut names: Vec<&str> = self.0.iter().filter_map(|(rule, _)| rule.strip_prefix(prefix)).collect();
        names.dedup();
        names
    }

    fn alternatives(&self, rule: &str) -> Vec<&'static str> {
        self.0.iter().filter(|(own, _)| *own == rule).map(|(_, text)| *text).collect()
    }
}

/// The state of drawing one model.
pub struct Drawing {
    grammar: Grammar,
    pub rng: SmallRng,
    pub variables: Vec<&'static str>,
    /// The variables that the model lacks, and the definitions that it lacks so far.
    absent: BTreeSet<&'static str>,
    /// The variable that the present action always updates.
    focus: &'static str,
    /// Each letter that is bound, with the number that makes its name unique.
    scope: Vec<(char, usize)>,
    names: usize,
}

impl Drawing {
    /// For a model with so many variables, none of which is `barred`.
    pub fn new(grammar: Grammar, mut rng: SmallRng, variables: usize, barred: &[&'static str]) -> Self {
        // A variable with several initial values is that much likelier.
        let mut all: Vec<&str> = grammar.0.iter().filter_map(|(rule, _)| rule.strip_prefix("init.")).collect();
        all.shuffle(&mut rng);
        let mut seen = BTreeSet::from_iter(barred.iter().copied());
        all.retain(|variable| seen.insert(*variable));
        let absent = all
            .split_off(variables)
            .into_iter()
            .chain(grammar.named("define."))
            .chain(barred.iter().copied())
            .collect();
        Self { grammar, rng, variables: all, absent, focus: "", scope: Vec::new(), names: 0 }
    }

    /// Draws from a rule that has an alternative for every model.
    pub fn text(&mut self, rule: &str) -> String {
        self.rule(rule, 2).unwrap_or_else(|| panic!("`{rule}` has nothing for {:?}", self.variables))
    }

    /// For each variable that has a rule of this kind, a text from it.
    pub fn each(&mut self, kind: &str) -> Vec<String> {
        self.variables.clone().into_iter().filter_map(|variable| self.about(kind, variable, 2)).collect()
    }

    /// The definitions that the model's variables allow.
    pub fn definitions(&mut self) -> Vec<String> {
        let names = self.grammar.named("define.");
        let define = |name| self.about("define", name, 2).inspect(|_| _ = self.absent.remove(name));
        names.into_iter().filter_map(define).collect()
    }

    pub fn action(&mut self, focus: &'static str) -> String {
        self.focus = focus;
        let own = self.rng.random_bool(0.7).then(|| self.rule(&format!("action.{focus}"), 2)).flatten();
        own.unwrap_or_else(|| self.text("action"))
    }

    /// Draws from `kind.name`, or else from `kind.*`.
    fn about(&mut self, kind: &str, name: &str, depth: u32) -> Option<String> {
        let text = self.rule(&format!("{kind}.{name}"), depth).or_else(|| self.rule(&format!("{kind}.*"), depth));
        text.map(|text| text.replace("NAME", name))
    }

    /// Changes the focus and a few others of these variables, and keeps the rest.
    fn updates(&mut self, variables: &[&'static str]) -> Option<String> {
        let mut parts = Vec::new();
        for variable in variables {
            let changes = *variable == self.focus || self.rng.random_bool(0.22);
            let change = changes.then(|| self.about("next", variable, 2)).flatten();
            parts.push(change.or_else(|| self.about("keep", variable, 0))?);
        }
        parts.shuffle(&mut self.rng);
        let mut conjunction = parts.pop()?;
        while let Some(part) = parts.pop() {
            conjunction = [part, self.text("and"), conjunction].join(" ");
        }
        Some(conjunction)
    }

    fn rule(&mut self, name: &str, depth: u32) -> Option<String> {
        let variables = self.variables.clone();
        let (front, back) = variables.split_at(variables.len() / 2);
        match name {
            "updates" => return self.updates(&variables),
            "front" => return self.updates(front),
            "back" => return self.updates(back),
            "far" => {
                let mut parts = self.each("far");
                parts.shuffle(&mut self.rng);
                parts.truncate(self.rng.random_range(1..=2));
                return Some(parts.join(&format!(" {} ", self.text("and")))).filter(|far| !far.is_empty());
            }
            "some" => {
                let shown = variables.into_iter().filter(|_| self.rng.random_bool(0.75));
                return Some(shown.collect::<Vec<_>>().join(", ")).filter(|shown| !shown.is_empty());
            }
            _ => {}
        }
        let mut left = self.grammar.alternatives(name);
        left.retain(|text| depth > 0 || !text.starts_with('+'));
        // An alternative that uses a bound name or a variable is more telling than one that does not.
        let weight = |text: &&str| {
            let is_bound = self.scope.iter().any(|(letter, _)| text.contains(&format!("${letter}")));
            if is_bound || variables.iter().any(|variable| text.contains(variable)) { 3 } else { 1 }
        };
        let order: Vec<&str> =
            left.choose_multiple_weighted(&mut self.rng, left.len(), weight).ok()?.copied().collect();
        order.into_iter().find_map(|text| {
            let outer = self.scope.len();
            let text = match text.strip_prefix('+') {
                Some(text) => self.expand(text, depth - 1),
                None => self.expand(text, depth),
            };
            self.scope.truncate(outer);
            text
        })
    }

    /// `None` if the template needs a name that is not there.
    fn expand(&mut self, mut rest: &str, depth: u32) -> Option<String> {
        let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        if rest.split(|c| !is_word(c)).any(|word| self.absent.contains(word)) {
            return None;
        }
        // For each open bracket, `outer` has the length of the scope before it.
        let (mut text, mut pending, mut outer) = (String::new(), Vec::new(), Vec::new());
        while let Some(at) = rest.find(|c| "~$`([{}])".contains(c)) {
            let mark = &rest[at..=at];
            text += &rest[..at];
            rest = &rest[at + 1..];
            let length = if "~$".contains(mark) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { 0 };
            let word = &rest[..length];
            rest = &rest[length..];
            match mark {
                "(" | "[" | "{" => outer.push(self.scope.len()),
                ")" | "]" | "}" => self.scope.truncate(outer.pop().expect("brackets in pairs")),
                _ => {}
            }
            match (mark, word.chars().next()) {
                ("~", Some(_)) => {
                    let name = word.trim_end_matches(|c: char| c.is_ascii_digit());
                    assert!(!self.absent.contains(name), "`{name}` is both a rule and a name of the model");
                    text += &self.rule(name, word[name.len()..].parse().unwrap_or(depth))?;
                }
                ("$", Some(letter)) if letter.is_ascii_uppercase() => {
                    self.names += 1;
                    pending.push((letter.to_ascii_lowercase(), self.names));
                    text += &format!("{}_{}", letter.to_ascii_lowercase(), self.names);
                }
                ("$", Some(letter)) => {
                    let bound: Vec<_> = self.scope.iter().filter(|(own, _)| *own == letter).collect();
                    text += &format!("{letter}_{}", bound.choose(&mut self.rng)?.1);
                }
                ("`", None) => self.scope.append(&mut pending),
                _ => text += mark,
            }
        }
        Some(text + rest)
    }
}
