//! Terraform's addresses, less the outer modules that tell no two resources apart.
//!
//! What is left still names the resource to `--function` and in the configuration.

use foldhash::HashMap;
use ninefold_model::{Chain, Report};

/// One that is no longer than this stays whole.
const LONGEST: usize = 48;
/// A resource with such a name is known by its module.
const NAMELESS: [&str; 6] = ["default", "function", "lambda", "main", "queue", "this"];

/// Each ending of each known address, and that address unless there are several.
pub(super) struct Addresses(Option<HashMap<String, Option<String>>>);

impl Addresses {
    /// Shortens none.
    pub(super) const WHOLE: Self = Self(None);

    pub(super) fn among<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut endings = HashMap::<_, Option<String>>::default();
        for (address, starts) in names.into_iter().filter_map(parse) {
            for start in starts {
                let owner = endings.entry(address[start..].to_owned());
                let owner = owner.or_insert_with(|| Some(address.to_owned()));
                owner.take_if(|owner| owner != address);
            }
        }
        Self(Some(endings))
    }

    pub(super) fn of(report: &Report) -> Self {
        let subjects = report.findings.iter().flat_map(|it| &it.subjects).map(|it| it.label());
        let gaps = report.gaps.iter().map(|gap| gap.subject.as_str());
        Self::among(report.chains.iter().flat_map(names_in).chain(subjects).chain(gaps))
    }

    /// Shortens every address in a line.
    pub(super) fn shorten(&self, text: &str) -> String {
        let Some(endings) = &self.0 else { return text.to_owned() };
        let (mut short, mut rest) = (String::new(), text);
        while let Some(at) = rest.find("module.") {
            let (whole, starts) = parse(&rest[at..]).unwrap_or(("module.", Vec::new()));
            let tells = |ending: &&str| {
                let name = ending.split(['.', '[']).nth(1).filter(|_| ending.starts_with("aws_"));
                endings.get(*ending).is_none_or(|owner| owner.as_deref() == Some(whole))
                    && !name.is_some_and(|name| NAMELESS.contains(&name))
            };
            let ending = starts.iter().rev().map(|&start| &whole[start..]).find(tells);
            short.extend([&rest[..at], ending.filter(|_| whole.len() > LONGEST).unwrap_or(whole)]);
            rest = &rest[at + whole.len()..];
        }
        short + rest
    }
}

pub(super) fn names_in(chain: &Chain) -> impl Iterator<Item = &str> {
    chain.route.iter().map(|link| link.name.as_str()).chain([chain.call.caller.label()])
}

/// The address that a text starts with, and where each of its modules and its resource start.
fn parse(text: &str) -> Option<(&str, Vec<usize>)> {
    let is_in_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let (mut starts, mut rest) = (Vec::new(), text);
    loop {
        starts.push(text.len() - rest.len());
        let is_resource = rest.starts_with("aws_");
        let name = match is_resource {
            true => rest.trim_start_matches(is_in_name).strip_prefix('.')?,
            false => rest.strip_prefix("module.")?,
        };
        rest = name.trim_start_matches(is_in_name);
        if rest.starts_with('[') {
            rest = rest.split_once(']')?.1;
        }
        if is_resource {
            return Some((&text[..text.len() - rest.len()], starts));
        }
        rest = rest.strip_prefix('.')?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_keeps_the_modules_that_tell_it_from_the_others() {
        let address = |rest: &str| format!("module.production.module.application.{rest}");
        let cases = [
            ("module.mail.aws_lambda_function.send", "aws_lambda_function.send"),
            ("module.mail.aws_sqs_queue.this[0]", "module.mail.aws_sqs_queue.this[0]"),
            (
                r#"module.shop["a.b"].aws_sqs_queue.jobs"#,
                r#"module.shop["a.b"].aws_sqs_queue.jobs"#,
            ),
            (r#"module.shop["c"].aws_sqs_queue.jobs"#, r#"module.shop["c"].aws_sqs_queue.jobs"#),
            ("aws_sqs_queue.failed", "module.application.aws_sqs_queue.failed"),
        ];
        let all = cases.map(|(rest, _)| address(rest));
        let addresses =
            Addresses::among(all.iter().map(String::as_str).chain(["aws_sqs_queue.failed"]));
        for (whole, (_, short)) in all.iter().zip(cases) {
            assert_eq!(
                addresses.shorten(&format!("\"{whole}\": module.")),
                format!("\"{short}\": module.")
            );
        }
        assert_eq!(addresses.shorten("module.a.aws_sqs_queue.b"), "module.a.aws_sqs_queue.b");
    }
}
