//! `test`: Quint's `run` definitions.

use std::fmt::Write;
use std::time::Instant;

use primed_engine::{Report, Settings, TestOptions, TestResult, Verdict};
use primed_model::{Formula, Goal, Language, Request};
use primed_text::Diagnostic;

use crate::cli::TestArgs;
use crate::load::{self, Context};
use crate::outcome::{Attempt, Outcome, codes};
use crate::output::{self, BAD, GOOD, Style, plain};

impl TestArgs {
    pub fn request(&self) -> Request {
        self.scope.request(Goal::Test, Some(&self.spec))
    }
}

pub fn test(args: &TestArgs, context: &Context) -> Attempt {
    context.within(args.samples.timeout, || run_tests(args, context))
}

fn run_tests(args: &TestArgs, context: &Context) -> Attempt {
    if load::language_of(&args.spec)? == Language::Tla {
        let diagnostic = Diagnostic::error(codes::USAGE, "`test` runs the `run` definitions of a .qnt file");
        return Err(Outcome::refusal(diagnostic.help("to evaluate the ASSUMEs of a TLA+ module, use `primed check`")));
    }
    let started = Instant::now();
    let (model, sources) = load::load(Language::Quint, &args.request())?;
    let is_chosen = |test: &&Formula| {
        let name = test.name.rsplit("::").next().unwrap_or_default();
        args.pattern.as_ref().map_or(name.ends_with("Test"), |pattern| pattern.is_match(name))
    };
    let tests: Vec<Formula> = model.tests.iter().filter(is_chosen).cloned().collect();
    let world = primed_engine::prepare(
        model,
        sources,
        Settings { seed: args.scope.seed_or_random(), ..args.scope.settings(Some(&args.spec), context) },
    );
    let options =
        TestOptions { workers: load::workers(args.samples.workers), samples: args.samples.count(&args.scope) };
    let results = primed_engine::test(&world, &tests, &options);

    let has = |verdict| move |result: &&TestResult| result.report.verdict == verdict;
    let passed: Vec<&TestResult> = results.iter().filter(has(Verdict::Ok)).collect();
    let failed: Vec<&TestResult> =
        results.iter().filter(|result| !has(Verdict::Ok)(result) && !has(Verdict::Incomplete)(result)).collect();
    let verdict = match (failed.len(), results.len() - passed.len()) {
        _ if results.is_empty() => Verdict::Failed,
        (_, 0) => Verdict::Ok,
        (0, _) => Verdict::Incomplete,
        _ => Verdict::Failed,
    };
    let mut outcome = Outcome::of(Report::new(verdict, Vec::new()), &world);
    let mut text = format!("\n  {}\n", world.model.name);
    for result in &results {
        let _ = match result.report.verdict {
            Verdict::Ok => writeln!(text, "    {GOOD}ok{GOOD:#} {} passed {} test(s)", result.name, result.samples),
            Verdict::Incomplete => writeln!(text, "    -- {} was interrupted", result.name),
            _ => writeln!(text, "    {BAD}failed{BAD:#} {} after {} test(s)", result.name, result.samples),
        };
    }
    for result in &failed {
        let failure = Outcome::new(result.report.clone(), world.sources.clone(), Language::Quint);
        let _ = write!(text, "\n{BAD}{}:{BAD:#}\n\n{}", result.name, output::text(&failure, &Style::of(&args.traces)));
        let name = result.name.rsplit("::").next().unwrap_or_default();
        let _ = writeln!(text, "Use --seed={:#x} --match={} to repeat.", result.seed, plain(name));
    }
    let _ = writeln!(text, "\n  {} passing ({}ms)", passed.len(), started.elapsed().as_millis());
    if !failed.is_empty() {
        let _ = writeln!(text, "  {} failed", failed.len());
    }
    let diagnostics = &mut outcome.report.diagnostics;
    if results.is_empty() {
        let rule = if args.pattern.is_some() { "matches `--match`" } else { "ends in `Test`" };
        let error =
            Diagnostic::error(codes::NO_TESTS, format!("nothing was tested: no definition has a name that {rule}"));
        diagnostics.push(error.help("`--match '.*'` selects every Boolean definition without parameters"));
    } else {
        outcome.summary.details = text;
    }
    // As text, those of a failed test are already under its name.
    if context.format == output::Format::Json || context.annotates || args.traces.out.is_some() {
        diagnostics.splice(..0, failed.iter().flat_map(|result| result.report.diagnostics.clone()));
    }
    for found in passed.iter().flat_map(|result| &result.report.diagnostics) {
        if !diagnostics.contains(found) {
            diagnostics.push(found.clone());
        }
    }
    for (field, results) in [("passed", &passed), ("failed", &failed)] {
        outcome.set(field, results.iter().map(|result| result.name.clone()).collect::<Vec<_>>());
    }
    for (pattern, (number, result)) in args
        .traces
        .out_itf
        .iter()
        .chain(&args.output)
        .flat_map(|pattern| results.iter().enumerate().map(move |each| (pattern, each)))
    {
        let path = output::itf::path(
            &pattern.replace("{test}", &result.name),
            number,
            results.len() > 1 && !pattern.contains("{test}"),
        );
        let trace = output::itf::trace(&result.report.trace, result.report.verdict, &world.sources, &args.traces);
        outcome.write(&path, &output::escape::json(&trace));
    }
    Ok(outcome)
}
