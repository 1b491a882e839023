//! `Next`, `Spec` with its fairness, and `Termination`.

use super::{Emitter, applied};
use crate::ast::{Binding, Modifier, Name, Process, Routine, Strength};
use crate::fairness;
use crate::options::Fairness;
use crate::steps::quoted;

const OR: &str = " \\/ ";
const AND: &str = " /\\ ";

impl Emitter<'_> {
    pub(super) fn next(&mut self, main_steps: &[Name]) {
        let (algorithm, has_processes) = (self.algorithm, self.has_processes());
        if !self.control.has_pc && !has_processes {
            return;
        }
        let stutters = self.options.allows_done && self.control.may_finish;
        if stutters {
            self.terminating();
        }
        let (single, sets): (Vec<&Process>, Vec<_>) =
            algorithm.processes().iter().partition(|process| process.binding == Binding::Equal);
        let procedures = algorithm
            .procedures
            .iter()
            .map(|procedure| Name { text: applied(&procedure.name.text, has_processes), ..procedure.name });
        let (plain, shared): (Vec<Name>, Vec<Name>) = match has_processes {
            true => (single.iter().map(|process| process.routine.name.clone()).collect(), procedures.collect()),
            false => (procedures.chain(main_steps.iter().cloned()).collect(), Vec::new()),
        };
        self.head("Next");
        self.out.open(algorithm.name.span);
        let (indent, mut is_first) = (self.out.column + 2, true);
        let mut alternative = |this: &mut Self| {
            if !std::mem::take(&mut is_first) {
                this.out.new_line(indent);
                this.out.put(OR);
            }
        };
        for row in rows(&plain, self.options.line_width - "Next == \\/ ".len()) {
            alternative(self);
            self.row(row);
        }
        let rows = rows(&shared, self.options.line_width - "Next == \\/ (\\E self \\in ProcSet: \\/ ".len());
        if !rows.is_empty() {
            alternative(self);
            self.out.open(self.nowhere);
            self.out.put("(\\E self \\in ProcSet: ");
            let indent = self.out.column;
            for (at, row) in rows.iter().enumerate() {
                if at > 0 {
                    self.out.new_line(indent);
                }
                self.out.put(if rows.len() > 1 { OR } else { "" });
                self.row(row);
            }
            self.out.put(")");
            self.out.close();
        }
        for Process { routine, id, .. } in sets {
            alternative(self);
            self.out.open(self.nowhere);
            self.out.expr_between("(\\E self \\in ", id, ": ");
            self.out.put_for(&applied(&routine.name.text, true), routine.name.span);
            self.out.put(")");
            self.out.close();
        }
        if stutters {
            alternative(self);
            self.out.put_for("Terminating", algorithm.name.span);
        }
        self.out.close();
        self.out.end_paragraph();
    }

    fn row(&mut self, actions: &[Name]) {
        for (at, action) in actions.iter().enumerate() {
            self.out.put(if at > 0 { OR } else { "" });
            self.out.put_for(&action.text, action.span);
        }
    }

    fn terminating(&mut self) {
        self.out.put("(* Allow infinite stuttering to prevent deadlock on termination. *)");
        self.out.new_line(0);
        self.head("Terminating");
        if self.has_processes() {
            let indent = self.out.column;
            self.out.put("/\\ \\A self \\in ProcSet: pc[self] = \"Done\"");
            self.out.new_line(indent);
            self.out.put("/\\ UNCHANGED vars");
        } else {
            self.out.put("pc = \"Done\" /\\ UNCHANGED vars");
        }
        self.out.end_paragraph();
    }

    pub(super) fn specification(&mut self) {
        let (algorithm, options) = (self.algorithm, self.options);
        let is_ignored = options.effective_fairness() == Some(Fairness::Nothing);
        let strengths =
            algorithm.processes().iter().filter_map(|process| Some((process, fairness::of(process, options)?)));
        let fair: Vec<(&Process, Strength)> = strengths.filter(|_| !is_ignored).collect();
        let is_next_fair = fairness::covers_next(algorithm, options);
        self.head("Spec");
        self.out.open(algorithm.name.span);
        let indent = self.out.column;
        self.out.put(if is_next_fair || !fair.is_empty() { "/\\ " } else { "" });
        self.out.put("Init /\\ [][Next]_vars");
        if is_next_fair {
            self.out.new_line(indent);
            self.out.put("/\\ WF_vars(Next)");
        }
        for (process, strength) in fair {
            self.out.new_line(indent);
            self.out.put("/\\ ");
            self.process_fairness(process, strength);
        }
        self.out.close();
        self.out.end_paragraph();
    }

    fn process_fairness(&mut self, process: &Process, strength: Strength) {
        let Process { routine, binding, id, .. } = process;
        self.out.open(routine.name.span);
        let indent = self.out.column;
        let mut own = "self".to_owned();
        if *binding == Binding::In {
            self.out.expr_between("\\A self \\in ", id, " : ");
        } else if id.end().line > 0 {
            self.out.expr_between("LET self == ", id, "");
            self.out.new_line(indent);
            self.out.put("IN ");
        } else {
            let mut line = super::writer::Writer::default();
            line.expr(id);
            own = line.text;
        }
        let (argument, mut groups) = (format!("({own})"), Vec::new());
        groups.push(conditions(routine, strength, &own, if *binding == Binding::In { &argument } else { "" }));
        let called = fairness::procedures_reached(self.algorithm, routine);
        groups.extend(called.into_iter().map(|procedure| conditions(procedure, strength, &own, &argument)));

        let (left, width) = (self.out.column, self.options.line_width);
        let lines: Vec<String> = groups.iter().map(|group| group.join(AND)).collect();
        // The standard translator's estimate, which leaves out the quantifier and the outer conjunction signs.
        let estimate = lines.iter().map(String::len).sum::<usize>() - if groups[0].len() > 1 { AND.len() } else { 0 };
        if indent + estimate <= width || groups.concat().len() == 1 {
            self.out.put(&lines.join(AND));
        } else {
            let items = groups.iter().zip(lines).flat_map(|(group, line)| match left + line.len() + 3 <= width {
                true => vec![line],
                false => [group[0].clone(), group[1..].join(AND)].into_iter().filter(|item| !item.is_empty()).collect(),
            });
            for (at, item) in items.enumerate() {
                if at > 0 {
                    self.out.new_line(left);
                }
                self.out.put(&format!("/\\ {item}"));
            }
        }
        self.out.close();
    }

    pub(super) fn termination(&mut self) {
        if self.control.has_pc && self.control.may_finish {
            self.head("Termination");
            let pc = if self.has_processes() { "\\A self \\in ProcSet: pc[self]" } else { "pc" };
            self.out.put_for(&format!("<>({pc} = \"Done\")"), self.algorithm.name.span);
            self.out.end_paragraph();
        }
    }
}

/// The fairness of a routine as the process `own` runs it, and then that of each label marked with `+`.
fn conditions(routine: &Routine, strength: Strength, own: &str, argument: &str) -> Vec<String> {
    let unfair: Vec<String> = routine.labels_with(Modifier::Unfair).into_iter().map(quoted).collect();
    let guard = match &unfair[..] {
        [] => String::new(),
        [only] => format!("(pc[{own}] # {only}){AND}"),
        several => format!("(pc[{own}] \\notin {{{}}}){AND}", several.join(", ")),
    };
    let (operator, stronger) = match strength {
        Strength::Weak => ("WF", routine.labels_with(Modifier::Strong)),
        Strength::Strong => ("SF", Vec::new()),
    };
    let whole = format!("{operator}_vars({guard}{}{argument})", routine.name.text);
    [whole].into_iter().chain(stronger.into_iter().map(|label| format!("SF_vars({label}{argument})"))).collect()
}

/// Alternatives, as many to a row as fit in `width`.
fn rows(actions: &[Name], width: usize) -> Vec<&[Name]> {
    let mut length = actions.first().map_or(0, |first| first.text.len());
    let fits = |_: &Name, next: &Name| {
        let fits = length + OR.len() + next.text.len() <= width;
        length = next.text.len() + if fits { length + OR.len() } else { 0 };
        fits
    };
    actions.chunk_by(fits).collect()
}
