//! A suite's results as JUnit XML, which CI services display.

use super::{Checked, Standing};

pub fn xml(suite: &str, results: &[Checked]) -> String {
    let suite = escaped(suite);
    let failures = results.iter().filter(|result| matches!(result.standing, Standing::Failed(_))).count();
    let errors = results.iter().filter(|result| result.standing == Standing::Incomplete).count();
    let seconds: f64 = results.iter().map(|result| result.time.as_secs_f64()).sum();
    let totals = format!(r#"tests="{}" failures="{failures}" errors="{errors}" time="{seconds:.3}""#, results.len());
    let cases: String = results.iter().map(|result| case(&suite, result)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites {totals}>\n  <testsuite name=\"{suite}\" {totals}>\n{cases}  </testsuite>\n</testsuites>\n"
    )
}

fn case(suite: &str, result: &Checked) -> String {
    let (name, seconds) = (escaped(&result.check.name), result.time.as_secs_f64());
    let start = format!(r#"    <testcase classname="{suite}" name="{name}" time="{seconds:.3}""#);
    let warnings = match &result.warnings[..] {
        [] => String::new(),
        all => {
            let lines: Vec<String> = all.iter().map(|warning| escaped(warning)).collect();
            format!("      <system-err>{}</system-err>\n", lines.join("\n"))
        }
    };
    let (element, message) = match &result.standing {
        Standing::Passed if warnings.is_empty() => return start + "/>\n",
        Standing::Passed => return format!("{start}>\n{warnings}    </testcase>\n"),
        Standing::Failed(mismatch) => ("failure", escaped(mismatch)),
        Standing::Incomplete => ("error", "the search stopped early".to_owned()),
    };
    let errors = result.report.diagnostics.iter().filter(|found| found.is_error());
    let details = errors.map(|error| escaped(&error.message)).collect::<Vec<_>>().join("\n");
    format!("{start}>\n      <{element} message=\"{message}\">{details}</{element}>\n{warnings}    </testcase>\n")
}

fn escaped(text: &str) -> String {
    let mut xml = String::new();
    for c in text.chars() {
        match c {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' => xml.push_str("&quot;"),
            // XML has no way to write most of these.
            _ if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') => xml.push(' '),
            _ => xml.push(c),
        }
    }
    crate::output::plain(&xml)
}
